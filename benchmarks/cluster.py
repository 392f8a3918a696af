"""Training on a Dask cluster of local processes, beside one machine: accuracy, time and bytes, by merge rule."""

import contextlib
import logging
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import distributed
import numpy as np

import wordkin
from measuring import Row, arguments, report, wikipedia
from scoring import word_scores
from wordkin.support.progress import Progress
from wordkin_trainer.cluster import training
from wordkin_trainer.job import Job
from wordkin_trainer.settings import Settings
from wordkin_trainer.training import train

RUNS = {
    "speed": [{"threads": 1}, {}, {"workers": 1}, {"workers": 2}, {"workers": 4}, {"workers": 2, "killed": True}],
    "rules": [{"workers": 4, "rule": "mean"}, {"workers": 4, "rule": "sum"}],
    "algorithms": [
        {"algorithm": algorithm} | cluster
        for algorithm in ("cbow", "fasttext", "glove")
        for cluster in ({}, {"workers": 2}, {"workers": 4})
    ],
}


def measured(data: Path, work: Path, workers: int = 0, rule: str = "", killed: bool = False, **options: object) -> Row:
    """Each worker has one thread. The clock starts once they are up."""
    with contextlib.ExitStack() as stack:
        cluster = None
        if workers:
            local = distributed.LocalCluster(
                n_workers=workers, threads_per_worker=1, dashboard_address="127.0.0.1:0", silence_logs=logging.CRITICAL
            )
            cluster = stack.enter_context(local)
        if rule:
            share = 1 / workers if rule == "mean" else 1
            stack.enter_context(mock.patch.object(training, "share", lambda squares, _: np.full_like(squares, share)))
        doomed = [cluster.workers[0]] if killed else []

        def watch(progress: Progress) -> None:
            if doomed and progress.epoch and 2 * progress.words > progress.total:
                doomed.pop().process.process._process.kill()

        job = Job([wikipedia(data, work)], Settings(**options), cluster=cluster and cluster.scheduler_address)
        began = time.perf_counter()
        try:
            made = train(job, work / "cluster", watch)
        except wordkin.WordkinError as error:
            return {"failure": str(error).partition(":")[0]}
    row: Row = {"seconds": round(time.perf_counter() - began, 1)}
    if workers:
        row |= {"rounds": made.training["rounds"], "MB a round": round(made.training["bytes_per_round"] / 1e6)}
    return row | word_scores(work / "cluster", data)


def rows(data: Path, work: Path, part: str) -> Iterator[Row]:
    for run in RUNS[part]:
        yield run | measured(data, work, **run)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", default=list(RUNS))
    given = parser.parse_args()
    for part in given.parts:
        report(f"cluster-{part}", list(rows(given.data, given.work, part)))
