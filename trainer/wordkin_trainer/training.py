"""From text to a published model folder."""

import os
import time
from pathlib import Path

from wordkin import storage
from wordkin.errors import InputError, ModelFolderError, TrainingError
from wordkin.extras import require
from wordkin.folder.manifest import Description, Manifest
from wordkin.folder.writing import writing
from wordkin.model import Model
from wordkin.progress import Progress, Report, silent
from wordkin.vocabulary import Vocabulary
from wordkin_trainer.checkpoints import Checkpoint, Checkpoints
from wordkin_trainer.continuing import Continuation
from wordkin_trainer.corpus.encoded import Corpus
from wordkin_trainer.epochs import Learner, run_epochs
from wordkin_trainer.glove.learner import glove_learner
from wordkin_trainer.job import Job, Run
from wordkin_trainer.preparing import prepare
from wordkin_trainer.scratch import Scratch
from wordkin_trainer.weights import Weights, store
from wordkin_trainer.word2vec.learner import word2vec_learner


def train(job: Job, out: str | os.PathLike[str], report: Report = silent, resume: bool = False) -> Manifest:
    """Train, and publish the model in `out`. Whatever goes wrong, a model already there stays whole.

    With `resume`, an interrupted run goes on from its checkpoint, and the job needs no inputs.
    """
    began = time.monotonic()
    if job.settings.algorithm == "elmo":
        _require_jax(job.settings.cores)
    with writing(Path(out)) as writer, Scratch(job.work_dir or writer.folder) as scratch:
        checkpoints = Checkpoints(writer.folder, job.work_dir)
        if checkpoint := checkpoints.to_resume(job, resume):
            run, corpus, base = checkpoint.run, checkpoint.corpus(scratch), _unchanged_base(checkpoint.run)
        else:
            run, corpus, base = prepare(job, scratch, report)
        draft = storage.Draft(writer)
        try:
            if run.plan.algorithm == "elmo":
                _require_jax(run.plan.threads)
                from wordkin_trainer.elmo.learning import Learning

                learning = Learning(run, corpus, checkpoints, began, report)
                vocabulary, description = corpus.vocabulary, learning.into(draft, checkpoint, scratch)
            else:
                vocabulary, description = _words_into(
                    draft, run, corpus, base, checkpoint, checkpoints, scratch, report
                )
        except TrainingError:
            checkpoints.abandon()
            raise
        report(Progress("Indexing"))
        manifest = draft.publish(vocabulary, description, run.plan.threads)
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


def _require_jax(threads: int) -> None:
    # XLA reads this once, as it starts.
    os.environ.setdefault("PJRT_NPROC", str(threads))
    require("optax", "Training ELMo")


def _words_into(
    draft: storage.Draft,
    run: Run,
    corpus: Corpus,
    base: Model | None,
    checkpoint: Checkpoint | None,
    checkpoints: Checkpoints,
    scratch: Scratch,
    report: Report,
) -> tuple[Vocabulary, Description]:
    """A function of its own, so that the weights are freed before the index takes its memory."""
    continuation = Continuation(base, corpus) if base else None
    learner = _learner(run, corpus, continuation, scratch, report)
    if checkpoint:
        checkpoint.restore(learner.state)
    for loss in run_epochs(learner, run.plan, len(run.losses), corpus.info.tokens, report):
        run = run.model_copy(update={"losses": [*run.losses, loss]})
        if len(run.losses) < learner.epochs and checkpoints.due:
            checkpoints.save(run, corpus, learner.state)
    if not any(run.losses):
        raise TrainingError(f"--sample {run.plan.sample:g} thinned out every pair of words. Try --sample 0.")
    report(Progress("Indexing"))
    return _fill(draft, run, corpus, learner.weights, continuation, scratch)


def _unchanged_base(run: Run) -> Model | None:
    base = storage.load(run.base) if run.base else None
    if base and base.id != run.base_id:
        raise InputError(f"{run.base} has changed since this run began. Train again without --resume.")
    return base


def _learner(run: Run, corpus: Corpus, continuation: Continuation | None, scratch: Scratch, report: Report) -> Learner:
    if run.plan.algorithm == "glove":
        report(Progress("Counting pairs"))
        return glove_learner(corpus, run.plan, scratch)
    if continuation is None:
        return word2vec_learner(corpus, run.plan)
    learner = word2vec_learner(corpus, run.plan, continuation.warm_up(run.plan))
    continuation.start(learner.weights)
    return learner


def _fill(
    draft: storage.Draft,
    run: Run,
    corpus: Corpus,
    weights: Weights,
    continuation: Continuation | None,
    scratch: Scratch,
) -> tuple[Vocabulary, Description]:
    """Store the weights and the phrases, and give what is left to publish."""
    plan, vocabulary, info, training = run.plan, corpus.vocabulary, corpus.info, run.choices
    if continuation:
        vocabulary, info, weights = continuation.merged(weights, scratch)
        training |= {"from": run.base_id, "scale": continuation.scale}
    store(weights, vocabulary, plan, draft)
    if corpus.phrases:
        draft.add_bytes(storage.PHRASES, corpus.phrases)
    return vocabulary, Description(
        tokenizer=run.tokenizer,
        corpus=info,
        subwords=weights.subwords and weights.subwords.info,
        training=training,
        losses=run.losses,
        fingerprint=run.fingerprint,
    )
