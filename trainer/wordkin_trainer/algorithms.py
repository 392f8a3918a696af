"""The algorithms that `--algorithm` offers. A new one is a line here."""

from wordkin.errors import InputError
from wordkin_trainer.elmo.algorithm import ELMO
from wordkin_trainer.run.interface import Algorithm
from wordkin_trainer.settings import Settings
from wordkin_trainer.static.glove.algorithm import GLOVE
from wordkin_trainer.static.word2vec.algorithm import FASTTEXT, WORD2VEC
from wordkin_trainer.teaching.algorithm import TEACHING
from wordkin_trainer.texts.algorithm import TUNING, TUNING_NAME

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
