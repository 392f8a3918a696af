"""The options and defaults of skip-gram, CBOW and fastText. docs/benchmarks.md has the measurements behind them."""

import dataclasses

import numpy as np

from wordkin.arrays import Ints
from wordkin.folder.manifest import Description
from wordkin_trainer.run.interface import Algorithm, RunContext
from wordkin_trainer.settings import SAMPLES, SUBWORD_SAMPLE, Settings, epochs_for, keep_chances

_SUBWORD_RATE = 0.05


def _fitted_defaults(settings: Settings, counts: Ints) -> dict[str, float]:
    subwords = settings.subwords or settings.algorithm == "fasttext"
    samples = (SUBWORD_SAMPLE, *SAMPLES) if subwords else SAMPLES
    sample = next(rate for rate in samples if np.average(keep_chances(counts, rate), weights=counts) >= 1 / 3)
    fitted = {"epochs": epochs_for(counts, at_17m_words=10), "sample": sample}
    return fitted | {"lr": _SUBWORD_RATE} if subwords else fitted


def _run(context: RunContext) -> Description:
    from wordkin_trainer.static.training import train_static
    from wordkin_trainer.static.word2vec.learner import word2vec_learner

    corpus = context.corpus
    return train_static(context, lambda plan, warm_up: word2vec_learner(corpus.vocabulary, corpus.ids, plan, warm_up))


WORD2VEC = Algorithm(
    run=_run,
    options={"window", "negative", "sample", "served", "phrases", "phrase_threshold"}
    | {"subwords", "min_n", "max_n", "buckets"},
    defaults={"dim": 100, "window": 5, "lr": 0.03},
    fitted_defaults=_fitted_defaults,
)
FASTTEXT = dataclasses.replace(
    WORD2VEC, defaults={**WORD2VEC.defaults, "lr": _SUBWORD_RATE}, implies={"subwords": True}
)
