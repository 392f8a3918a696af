"""From text to a published model folder."""

import contextlib
import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from wordkin import storage
from wordkin.errors import InputError, ModelFolderError, TrainingError
from wordkin.extras import require
from wordkin.folder.manifest import Manifest
from wordkin.folder.writing import writing
from wordkin.model import Model
from wordkin.progress import Progress, Report, silent
from wordkin_trainer.checkpoints import Checkpoint, Checkpoints
from wordkin_trainer.corpus.encoded import Corpus
from wordkin_trainer.job import Job, Run
from wordkin_trainer.preparing import Encode, encode_here, prepare
from wordkin_trainer.scratch import Scratch
from wordkin_trainer.static import StaticLearning


def train(job: Job, out: str | os.PathLike[str], report: Report = silent, resume: bool = False) -> Manifest:
    """Train, and publish the model in `out`. Whatever goes wrong, a model already there stays whole.

    With `resume`, an interrupted run goes on from its checkpoint. On one machine, the job then needs no inputs.
    """
    began = time.monotonic()
    if job.settings.algorithm == "elmo":
        _require_jax(job)
    with writing(Path(out)) as writer, Scratch(job.work_dir or writer.folder) as scratch, _encoder(job) as encode:
        checkpoints, draft = Checkpoints(writer.folder, job.work_dir), storage.Draft(writer)
        checkpoint = checkpoints.to_resume(job, resume)
        run, corpus, base = _prepared(job, checkpoint, scratch, report, encode)
        try:
            if run.plan.algorithm == "elmo":
                _require_jax(job)
                from wordkin_trainer.elmo.learning import Learning

                made = (
                    corpus.vocabulary,
                    Learning(run, corpus, checkpoints, began, report).into(draft, checkpoint, scratch),
                )
            else:
                made = StaticLearning(run, corpus, base, checkpoints, report).into(draft, checkpoint, scratch)
        except TrainingError:
            checkpoints.abandon()
            raise
        report(Progress("Indexing"))
        manifest = draft.publish(*made, job.settings.cores)
        checkpoints.clear()
        return manifest


def is_up_to_date(job: Job, out: Path) -> bool:
    """Whether `out` holds a model that opens and was made from the same files, options and base model."""
    try:
        made = storage.load(out).manifest
    except ModelFolderError:
        return False
    same_base = not job.base or storage.load(job.base).id in (made.training.get("from"), made.model_id)
    return same_base and made.fingerprint is not None and made.fingerprint == job.fingerprint()


def _require_jax(job: Job) -> None:
    if job.cluster:
        raise InputError("ELMo trains on one machine, and its GPU if it has one. Leave out --cluster.")
    # XLA reads this once, as it starts.
    os.environ.setdefault("PJRT_NPROC", str(job.settings.cores))
    require("optax", "Training ELMo")


@contextlib.contextmanager
def _encoder(job: Job) -> Iterator[Encode]:
    if job.cluster is None:
        yield encode_here
        return
    require("distributed", "Training on a cluster")
    from wordkin_trainer.cluster import connection, encoding

    with connection.connected(job.cluster) as cluster:
        yield partial(encoding.encode, cluster)


def _prepared(
    job: Job, checkpoint: Checkpoint | None, scratch: Scratch, report: Report, encode: Encode
) -> tuple[Run, Corpus, Model | None]:
    if checkpoint is None:
        return prepare(job, scratch, report, encode)
    run = checkpoint.run
    base = storage.load(run.base) if run.base else None
    if base and base.id != run.base_id:
        raise InputError(f"{run.base} has changed since this run began. Train again without --resume.")
    if checkpoint.holds_text and not job.cluster:
        return run, checkpoint.corpus(scratch), base
    if not job.inputs:
        raise InputError("A cluster reads the text again. Repeat the whole command, with --resume.")
    again, corpus, _ = prepare(job, scratch, report, encode)
    return again.model_copy(update={"plan": run.plan, "losses": run.losses}), corpus, base
