"""The training algorithms, each with its options and defaults. A new one is declared here.

Each imports its code only when it runs, since the compiler and JAX are slow to load.
"""

import dataclasses
import math
from functools import partial

from wordkin.errors import InputError
from wordkin.folder.manifest import Description
from wordkin.formats.hub import is_cache_failure
from wordkin.support.arrays import Ints
from wordkin.support.lazy import require
from wordkin.support.progress import Progress
from wordkin_trainer.context import Algorithm, RunContext
from wordkin_trainer.elmo.presets import MOST_EPOCHS, PRESETS
from wordkin_trainer.networks.runtime import give_jax
from wordkin_trainer.settings import (
    OWN_TEACHER,
    SUBWORD_RATE,
    TAUGHT_DIM,
    TEACHING_MINUTES,
    WORD2VEC_DEFAULTS,
    Settings,
    epochs_for,
    fitted_word2vec_defaults,
)

_ELMO_TOKENS_TO_READ = 20e6
_PHRASE_OPTIONS = {"phrases", "phrase_threshold"}

TUNING_NAME = "tuned pieces"


def _run_word2vec(context: RunContext) -> Description:
    from wordkin_trainer.static.training import train_static
    from wordkin_trainer.static.word2vec import word2vec_learner

    return train_static(context, partial(word2vec_learner, context.corpus.vocabulary, context.corpus.ids))


WORD2VEC = Algorithm(
    run=_run_word2vec,
    options={"window", "negative", "sample", "served", "subwords", "min_n", "max_n", "buckets", *_PHRASE_OPTIONS},
    defaults=WORD2VEC_DEFAULTS,
    fitted_defaults=fitted_word2vec_defaults,
)
FASTTEXT = dataclasses.replace(WORD2VEC, defaults=WORD2VEC_DEFAULTS | {"lr": SUBWORD_RATE})


def _run_glove(context: RunContext) -> Description:
    from wordkin_trainer.corpus.cooccurrence import count_pairs
    from wordkin_trainer.static.glove import glove_learner
    from wordkin_trainer.static.training import train_static

    corpus, plan = context.corpus, context.run.plan
    context.report(Progress("Counting pairs"))
    pairs = count_pairs(corpus.ids, len(corpus.vocabulary), plan.window, True, plan, context.scratch)
    return train_static(context, lambda plan, _: glove_learner(pairs.starts, pairs.cells, plan))


GLOVE = Algorithm(
    run=_run_glove,
    options={"window", "x_max", "served", *_PHRASE_OPTIONS},
    defaults={"dim": 100, "window": 15, "lr": 0.1},
    fitted_defaults=lambda settings, counts: {"epochs": epochs_for(counts, at_17m_words=15)},
    refuses={"base": "GloVe cannot go on from a model, whose counts are gone. Leave out --algorithm or --from."},
)


def _fitted_elmo_defaults(settings: Settings, counts: Ints) -> dict[str, float]:
    preset = PRESETS[settings.size]
    epochs = min(math.ceil(_ELMO_TOKENS_TO_READ / counts.sum()), MOST_EPOCHS)
    return {"dim": preset.architecture.projection, "lr": preset.lr, "epochs": epochs}


def _set_up_elmo(settings: Settings) -> None:
    give_jax(settings.cores)
    require("optax", "Training ELMo")


def _run_elmo(context: RunContext) -> Description:
    from wordkin_trainer.elmo.training import ElmoTraining

    return ElmoTraining(context).run()


ELMO = Algorithm(
    run=_run_elmo,
    options={"size", "max_minutes"},
    defaults={},
    fitted_defaults=_fitted_elmo_defaults,
    refuses={
        "base": "ELMo cannot go on from a model, whose softmax is gone. Leave out --algorithm or --from.",
        "cluster": "ELMo trains on one machine, and its GPU if it has one. Leave out --cluster.",
        "phrases": "ELMo gives each word a vector of its own, so leave out --phrases.",
    },
    reads_rare_words=True,
    set_up=_set_up_elmo,
)


def _set_up_teaching(settings: Settings) -> None:
    from wordkin_trainer.teaching.teacher import open_teacher

    if settings.teacher == OWN_TEACHER:
        return
    try:
        with open_teacher(settings):
            pass
    except InputError as error:
        # The run will download it beside the model.
        if not is_cache_failure(error):
            raise


def _run_teaching(context: RunContext) -> Description:
    from wordkin_trainer.teaching.training import teach

    return teach(context)


TEACHING = Algorithm(
    run=_run_teaching,
    options={"teacher", "teacher_model", "teacher_prefix", "teacher_pooling", "max_minutes", *_PHRASE_OPTIONS},
    ignores={"algorithm", "epochs", "lr", "served"},
    defaults={"dim": TAUGHT_DIM, "max_minutes": TEACHING_MINUTES, "epochs": 1, "lr": 1},
    refuses={
        "base": "A taught model starts from its teacher. Leave out --from, and name all the text.",
        "cluster": "A teacher reads a sample of the text on this machine. Leave out --cluster.",
    },
    set_up=_set_up_teaching,
)


def _run_tuning(context: RunContext) -> Description:
    from wordkin_trainer.texts.word_table import tune_pieces

    return tune_pieces(context)


TUNING = Algorithm(
    run=_run_tuning,
    options=_PHRASE_OPTIONS,
    ignores={"epochs", "lr", "served"},
    defaults={"epochs": 1, "lr": 1},
    refuses={"cluster": "A model with word pieces is tuned on one machine. Leave out --cluster."},
)


ALGORITHMS: dict[str, Algorithm] = {
    "skipgram": WORD2VEC,
    "cbow": WORD2VEC,
    "fasttext": FASTTEXT,
    "glove": GLOVE,
    "elmo": ELMO,
}


def algorithm_of(settings: Settings) -> Algorithm:
    if settings.teacher:
        return TEACHING
    if settings.algorithm == TUNING_NAME:
        return TUNING
    if settings.algorithm not in ALGORITHMS:
        raise InputError(f"There is no --algorithm {settings.algorithm!r}. Choose from {', '.join(ALGORITHMS)}.")
    return ALGORITHMS[settings.algorithm]
