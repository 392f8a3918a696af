"""The options and defaults of skip-gram, CBOW and fastText. docs/benchmarks.md has the measurements behind them."""

import dataclasses

from wordkin.folder.manifest import Description
from wordkin_trainer.run.interface import Algorithm, RunContext
from wordkin_trainer.settings import SUBWORD_RATE, WORD2VEC_DEFAULTS, fitted_word2vec_defaults


def _run(context: RunContext) -> Description:
    from wordkin_trainer.static.training import train_static
    from wordkin_trainer.static.word2vec.learner import word2vec_learner

    corpus = context.corpus
    return train_static(context, lambda plan, warm_up: word2vec_learner(corpus.vocabulary, corpus.ids, plan, warm_up))


WORD2VEC = Algorithm(
    run=_run,
    options={"window", "negative", "sample", "served", "phrases", "phrase_threshold"}
    | {"subwords", "min_n", "max_n", "buckets"},
    defaults=WORD2VEC_DEFAULTS,
    fitted_defaults=fitted_word2vec_defaults,
)
FASTTEXT = dataclasses.replace(WORD2VEC, defaults=WORD2VEC_DEFAULTS | {"lr": SUBWORD_RATE}, implies={"subwords": True})
