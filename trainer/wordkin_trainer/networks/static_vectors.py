"""Skip-gram learns in a minute what a network on a CPU would take days to, so networks start from its vectors."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wordkin.arrays import Floats, Ints
from wordkin.progress import Report
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.settings import WORD2VEC_DEFAULTS, Plan, Settings, fitted_word2vec_defaults
from wordkin_trainer.static.epochs import run_epochs
from wordkin_trainer.static.weights import served_vectors
from wordkin_trainer.static.word2vec.learner import word2vec_learner

_TOKENS_A_SECOND = 1e6
_COST_OF_SUBWORDS = 3


def static_vectors(
    vocabulary: Vocabulary, ids: Callable[[], Ints], settings: Settings, seconds: float, stage: str, report: Report
) -> tuple[Floats, Floats]:
    """Train for the usual epochs, or as many as fit in about `seconds`. Gives served vectors and output weights."""
    plan = Plan.of(settings, WORD2VEC_DEFAULTS | fitted_word2vec_defaults(settings, vocabulary.counts))
    tokens = int(vocabulary.counts.sum())
    affordable = seconds * _TOKENS_A_SECOND * plan.threads / tokens / (_COST_OF_SUBWORDS if plan.subwords else 1)
    plan = plan.model_copy(update={"epochs": max(int(min(plan.epochs, affordable)), 1)})
    learner = word2vec_learner(vocabulary, ids, plan)
    list(run_epochs(learner, plan, 0, tokens, lambda now: report(replace(now, stage=stage))))
    return np.vstack(list(served_vectors(learner.weights, vocabulary, plan))), learner.weights.outputs
