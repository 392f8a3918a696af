"""From text to a published model folder."""

import contextlib
import dataclasses
import logging
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from wordkin import Model, load
from wordkin.encoders.files import ENCODER, add_tuned
from wordkin.encoders.tuned import TunedInfo
from wordkin.errors import InputError, ModelFolderError
from wordkin.extras import require
from wordkin.folder.draft import Draft
from wordkin.folder.manifest import Description, Manifest
from wordkin.folder.writing import writing
from wordkin.kinds import publish
from wordkin.progress import Report, silent
from wordkin.words.files import indexing
from wordkin_trainer.algorithms import algorithm_of
from wordkin_trainer.corpus.scratch import Scratch
from wordkin_trainer.corpus.word_ids import Corpus
from wordkin_trainer.job import Job, Run
from wordkin_trainer.prepare import Read, prepare, read_here
from wordkin_trainer.run.checkpoints import Checkpoint, Checkpoints
from wordkin_trainer.run.interface import RunContext

_Train = Callable[[RunContext], Description]

_log = logging.getLogger(__name__)


def train(job: Job, out: str | os.PathLike[str], report: Report = silent, resume: bool = False) -> Manifest:
    """Train, and publish the model in `out`. Whatever goes wrong, a model already there stays whole.

    With `resume`, an interrupted run goes on from its checkpoint. On one machine, the job then needs no inputs.
    """
    began = time.monotonic()
    algorithm_of(job.settings).require_fit(job)
    algorithm_of(job.settings).set_up(job.settings)
    with writing(Path(out)) as writer, Scratch(job.work_dir or writer.folder) as scratch, _site(job) as (read, learn):
        checkpoints, draft = Checkpoints(writer.folder, job.work_dir), Draft(writer)
        resumed = checkpoints.to_resume(job, resume)
        run, corpus, base = (
            _resume(job, resumed, scratch, report, read) if resumed else prepare(job, scratch, report, read)
        )
        context = RunContext(run, corpus, base, draft, checkpoints, resumed, scratch, began, report, job.teacher)
        with checkpoints.dropped_on_failure():
            description = learn(context)
        with indexing(draft, run.plan.threads):
            if corpus.passages and "encoder" not in draft.sections:
                from wordkin_trainer.texts.stems import learn_stem_table

                learn_stem_table(context, corpus.passages, description)
        _mind_examples(context, writer.current)
        manifest = publish(draft, description)
        checkpoints.clear()
        return manifest


def is_up_to_date(job: Job, out: Path) -> bool:
    """Whether `out` holds a model that opens and was made from the same files, options and base model."""
    try:
        made = load(out).manifest
    except ModelFolderError:
        return False
    same_base = not job.base or load(job.base).id in (made.training.get("from"), made.model_id)
    return same_base and made.fingerprint is not None and made.fingerprint == job.fingerprint(job.sources())


def _mind_examples(context: RunContext, current: Manifest | None) -> None:
    """A table that goes on from a tuned one has seen its examples. Any other has lost what they taught."""
    if context.base and (inherited := context.base.require(ENCODER).tuned):
        add_tuned(context.draft, inherited)
    elif current and (tuned := current.section("tuned", TunedInfo)):
        _log.warning(
            "The version that this replaces was tuned on %s examples. Give them to `wordkin tune` again.",
            f"{tuned.examples:,}",
        )


@contextlib.contextmanager
def _site(job: Job) -> Iterator[tuple[Read, _Train]]:
    """Where the text is read and the model is trained: on this machine, or on a cluster."""
    if job.cluster is None:
        yield read_here, lambda context: algorithm_of(context.run.plan).run(context)
        return
    require("distributed", "Training on a cluster")
    from wordkin_trainer.cluster.connection import connected
    from wordkin_trainer.cluster.corpus import ShardedText
    from wordkin_trainer.cluster.training import train_on_cluster

    with connected(job.cluster) as cluster:
        yield partial(ShardedText, cluster), train_on_cluster


def _resume(
    job: Job, checkpoint: Checkpoint, scratch: Scratch, report: Report, read: Read
) -> tuple[Run, Corpus, Model | None]:
    run = checkpoint.run
    algorithm_of(run.plan).require_fit(job)
    algorithm_of(run.plan).set_up(run.plan)
    base = load(run.base) if run.base else None
    if base and base.id != run.base_id:
        raise InputError(f"{run.base} has changed since this run began. Train again without --resume.")
    if checkpoint.holds_text and not job.cluster:
        return run, checkpoint.corpus(scratch), base
    if not job.has_text:
        raise InputError("A cluster reads the text again. Repeat the whole command, with --resume.")
    return run, *prepare(dataclasses.replace(job, tokenizer=run.tokenizer), scratch, report, read)[1:]
