"""Training on a Dask cluster of local processes, beside one machine: accuracy, time and bytes."""

import contextlib
import logging
import time
from pathlib import Path

import distributed

from measuring import Row, arguments, report, wikipedia
from scoring import word_scores
from wordkin_trainer.job import Job
from wordkin_trainer.training import train


def measured(data: Path, work: Path, workers: int) -> Row:
    """Each worker has one thread. The clock starts once they are up."""
    with contextlib.ExitStack() as stack:
        cluster = None
        if workers:
            local = distributed.LocalCluster(
                n_workers=workers, threads_per_worker=1, dashboard_address="127.0.0.1:0", silence_logs=logging.CRITICAL
            )
            cluster = stack.enter_context(local)
        job = Job([wikipedia(data, work)], cluster=cluster and cluster.scheduler_address)
        began = time.perf_counter()
        made = train(job, work / "cluster")
    row: Row = {"workers": workers, "seconds": round(time.perf_counter() - began, 1)}
    if workers:
        row |= {"rounds": made.training["rounds"], "MB a round": round(made.training["bytes_per_round"] / 1e6)}
    return row | word_scores(work / "cluster", data)


if __name__ == "__main__":
    given = arguments(__doc__).parse_args()
    report("cluster", [measured(given.data, given.work, workers) for workers in (0, 2)])
