"""From text to a published model folder."""

import itertools
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import JsonValue

from wordkin import storage
from wordkin.errors import InputError, ModelFolderError, TrainingError
from wordkin.folder.manifest import Description, Manifest
from wordkin.folder.writing import FolderWriter, writing
from wordkin.model import Model
from wordkin.phrases import Phrases
from wordkin.progress import Progress, Report, silent
from wordkin.records.reader import read_text
from wordkin.records.sources import find_sources
from wordkin_trainer.checkpoints import Checkpoint, Checkpoints, Run
from wordkin_trainer.continuing import Continuation, inheriting
from wordkin_trainer.corpus.encoded import Corpus
from wordkin_trainer.corpus.encoding import encode
from wordkin_trainer.epochs import run_epochs
from wordkin_trainer.glove.learner import glove_learner
from wordkin_trainer.job import Job, Preview
from wordkin_trainer.scratch import Scratch
from wordkin_trainer.weights import store
from wordkin_trainer.word2vec.learner import word2vec_learner

_log = logging.getLogger(__name__)

_SAMPLE_LINES = 5
_SAMPLE_CHARACTERS = 2_000


def train(job: Job, out: str | os.PathLike[str], report: Report = silent, resume: bool = False) -> Manifest:
    """Train, and publish the model in `out`. Whatever goes wrong, a model already there stays whole.

    With `resume`, an interrupted run goes on from its checkpoint, and the job needs no inputs.
    """
    with writing(Path(out)) as writer, Scratch(job.work_dir or writer.folder) as scratch:
        checkpoints = Checkpoints(writer.folder, job.work_dir)
        if checkpoint := _to_resume(job, checkpoints, resume):
            plan = checkpoint.run.plan.model_copy(update={"threads": job.settings.cores})
            run, corpus = checkpoint.run.model_copy(update={"plan": plan}), checkpoint.corpus(scratch)
            base = storage.load(run.base) if run.base else None
            if base and base.id != run.base_id:
                raise InputError(f"{run.base} has changed since this run began. Train again without --resume.")
        else:
            fingerprint = job.fingerprint()
            job, base = _settled(job)
            corpus = encode(_text(job), job.tokenizer, job.settings, base, scratch, report)
            run = Run(
                fingerprint=fingerprint,
                tokenizer=job.tokenizer,
                reading=job.reading,
                plan=job.settings.plan(corpus.vocabulary.counts),
                corpus=corpus.info,
                base=job.base and job.base.resolve(),
                base_id=base.id if base else None,
            )
        manifest = _finish(run, corpus, base, checkpoint, checkpoints, writer, scratch, report)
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


def preview(job: Job, report: Report = silent) -> Preview:
    """Read and count as `train` would, and stop there."""
    job, base = _settled(job)
    sample: list[list[str]] = []

    def sampled(texts: Iterable[str]) -> Iterator[str]:
        for text in texts:
            if len(sample) < _SAMPLE_LINES:
                lines = (job.tokenizer.tokenize(line[:_SAMPLE_CHARACTERS]) for line in text.split("\n"))
                sample.extend(itertools.islice(filter(None, lines), _SAMPLE_LINES - len(sample)))
            yield text

    with Scratch(job.work_dir) as scratch:
        corpus = encode(sampled(_text(job)), job.tokenizer, job.settings, base, scratch, report)
    if corpus.phrases:
        sample = list(map(Phrases(corpus.phrases).join, sample))
    return Preview(sample, corpus.vocabulary, corpus.info, job.settings.plan(corpus.vocabulary.counts))


def _text(job: Job) -> Iterator[str]:
    return read_text(find_sources(job.inputs), job.reading, job.settings.cores)


def _settled(job: Job) -> tuple[Job, Model | None]:
    if not job.inputs:
        raise InputError("Name the text to train on: files, folders, or - for standard input.")
    base = storage.load(job.base) if job.base else None
    chosen = job.settings.model_dump(exclude_defaults=True)
    job = inheriting(job, base) if base else job
    for name in sorted(job.settings.unused & chosen.keys()):
        _log.warning("--%s has no effect beside the other options.", name.replace("_", "-"))
    return job, base


def _to_resume(job: Job, checkpoints: Checkpoints, resume: bool) -> Checkpoint | None:
    if not resume:
        if checkpoints.exist():
            _log.warning("An interrupted run is saved here. To finish it instead, stop this one and add --resume.")
        return None
    if (checkpoint := checkpoints.latest()) is None:
        if not job.inputs:
            raise InputError("There is no checkpoint to resume. Give the run's --work-dir, or its text to start over.")
        _log.info("There is no checkpoint, so this run starts from the beginning.")
        return None
    chosen = {*job.settings.model_fields_set, *job.tokenizer.model_fields_set} - {"threads", "memory"}
    if job.fingerprint() != checkpoint.run.fingerprint if job.inputs else chosen:
        raise InputError(
            "The interrupted run had other text or options. Finish it with --resume and --out alone, "
            "or start over without --resume."
        )
    _log.info("Resuming after epoch %d.", len(checkpoint.run.losses))
    return checkpoint


def _finish(
    run: Run,
    corpus: Corpus,
    base: Model | None,
    checkpoint: Checkpoint | None,
    checkpoints: Checkpoints,
    writer: FolderWriter,
    scratch: Scratch,
    report: Report,
) -> Manifest:
    plan, continuation = run.plan, Continuation(base, corpus) if base else None
    if plan.algorithm == "glove":
        report(Progress("Counting pairs"))
        learner = glove_learner(corpus, plan, scratch)
    else:
        learner = word2vec_learner(corpus, plan, continuation.warm_up(plan) if continuation else 0)
    if checkpoint:
        checkpoint.restore(learner.state)
    elif continuation:
        continuation.start(learner.weights)
    for loss in run_epochs(learner, plan, len(run.losses), corpus.info.tokens, report):
        run = run.model_copy(update={"losses": [*run.losses, loss]})
        if len(run.losses) < learner.epochs:
            checkpoints.save_if_due(run, corpus, learner.state)
    if not any(run.losses):
        raise TrainingError(f"--sample {plan.sample:g} thinned out every pair of words. Raise it, or use --sample 0.")

    report(Progress("Indexing"))
    vocabulary, info, weights = corpus.vocabulary, corpus.info, learner.weights
    training: dict[str, JsonValue] = plan.model_dump(exclude=plan.unused | {"memory"}) | run.reading.model_dump()
    if continuation:
        vocabulary, info, weights = continuation.merged(weights, scratch)
        training |= {"from": run.base_id, "scale": continuation.scale}
    draft = storage.Draft(writer)
    store(weights, vocabulary, plan, draft)
    if corpus.phrases:
        draft.add_bytes(storage.PHRASES, corpus.phrases)
    description = Description(
        tokenizer=run.tokenizer,
        corpus=info,
        subwords=weights.subwords and weights.subwords.info,
        training=training,
        losses=run.losses,
        fingerprint=run.fingerprint,
    )
    del learner, weights
    return draft.publish(vocabulary, description, plan.threads)
