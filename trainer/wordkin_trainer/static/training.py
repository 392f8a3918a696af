"""A run of word2vec, fastText or GloVe, from its corpus to its files."""

import logging
from collections.abc import Callable
from dataclasses import replace

from wordkin.errors import TrainingError
from wordkin.folder.manifest import Description
from wordkin.progress import Progress
from wordkin.words import files
from wordkin_trainer.job import Run
from wordkin_trainer.run.interface import RunContext
from wordkin_trainer.run.outcome import learned_nothing
from wordkin_trainer.settings import Plan
from wordkin_trainer.static.continuing import Continuation
from wordkin_trainer.static.epochs import DivergenceError, Learner, run_epochs
from wordkin_trainer.static.weights import store

_log = logging.getLogger(__name__)

_LOWEST_DEFAULT_RATE = 1e-4
_FLAT = 1e-5

MakeLearner = Callable[[Plan, int], Learner]
"""Takes the plan, and the epochs in which only the output weights learn."""


def train_static(context: RunContext, make_learner: MakeLearner) -> Description:
    corpus, draft = context.corpus, context.draft
    continuation = Continuation(context.base, corpus) if context.base else None
    run, learner = _trained(context, make_learner, continuation)
    if not any(run.losses):
        raise TrainingError(f"--sample {run.plan.sample:g} thinned out every pair of words. Try --sample 0.")
    if not (run.default_rate or continuation) and _is_flat(run.losses):
        raise learned_nothing(f"With --lr {run.plan.lr:g}, the loss never changed", "Raise it, or leave it out.")

    context.report(Progress("Indexing"))
    vocabulary, info, weights, training = (
        corpus.vocabulary,
        corpus.info,
        learner.weights,
        run.choices | learner.figures(),
    )
    if continuation:
        vocabulary, info, weights = continuation.merged(weights, context.scratch)
        training |= {"from": run.base_id, "scale": continuation.scale}
    store(weights, vocabulary, run.plan, draft)
    if corpus.phrases:
        draft.add_bytes(files.PHRASES, corpus.phrases)
    files.add_words(draft, vocabulary)
    return Description(
        tokenizer=run.tokenizer, corpus=info, training=training, losses=run.losses, fingerprint=run.fingerprint
    )


def _is_flat(losses: list[float]) -> bool:
    return len(losses) > 1 and max(losses) - min(losses) < _FLAT * max(losses)


def _trained(context: RunContext, make_learner: MakeLearner, continuation: Continuation | None) -> tuple[Run, Learner]:
    """No one learning rate suits every text, so a default one that diverges is lowered and the run starts again."""
    run, resumed = context.run, context.resumed
    while True:
        learner = make_learner(run.plan, continuation.warm_up(run.plan) if continuation else 0)
        if continuation:
            continuation.start(learner.weights)
            learner = replace(learner, largest_inherited=learner.weights.largest)
        if resumed:
            resumed.restore(learner.state)
        try:
            for loss in run_epochs(learner, run.plan, len(run.losses), context.corpus.info.tokens, context.report):
                run = run.model_copy(update={"losses": [*run.losses, loss]})
                if len(run.losses) < learner.epochs and context.checkpoints.due:
                    context.checkpoints.save(run, context.corpus, learner.state)
            return run, learner
        except DivergenceError:
            if not run.default_rate or (rate := run.plan.lr / 4) < _LOWEST_DEFAULT_RATE:
                raise
        _log.info("This text needs a lower learning rate. Starting again with %g.", rate)
        run, resumed = run.model_copy(update={"plan": run.plan.model_copy(update={"lr": rate}), "losses": []}), None
