import numpy as np
import pytest
from fixtures.oracles import unit
from fixtures.translating import ADJECTIVES, NOUNS, VERBS, toy_pairs

from wordkin import InputError
from wordkin.support.progress import silent
from wordkin.translator.words import Word
from wordkin_trainer.translating.dataset import prepare
from wordkin_trainer.translating.learning import first_weights
from wordkin_trainer.translating.settings import TranslatorSettings

SETTINGS = TranslatorSettings(threads=1)


@pytest.fixture(scope="module")
def dataset():
    return prepare(toy_pairs(600), SETTINGS, silent)


@pytest.fixture(scope="module")
def french(publish, tmp_path_factory):
    """Cased, and wider than the network. All nouns point one way, all verbs another and all adjectives a third."""
    groups = [[noun.title() for noun in NOUNS], VERBS, ADJECTIVES, ["le", "un", "de"]]
    vectors = [np.eye(300)[number] for number, group in enumerate(groups) for _ in group]
    return publish(
        tmp_path_factory.mktemp("french"), [word for group in groups for word in group], vectors, case="keep"
    )


def closeness(weights, side, pieces, words):
    rows = unit(weights[f"{side} pieces"][[pieces.cut(Word(word, False))[0].piece for word in words]])
    return (rows @ rows.T)[np.triu_indices(len(rows), 1)].mean()


def test_each_side_starts_from_its_model_or_from_fasttext(dataset, french):
    weights = first_weights(dataset, (french, None), SETTINGS, silent)
    assert closeness(weights, "source", dataset.source.pieces, NOUNS) == pytest.approx(0.7, abs=0.1)
    assert closeness(weights, "source", dataset.source.pieces, ["chat", "voit", "rouge"]) < 0
    assert closeness(weights, "target", dataset.target, VERBS.values()) > 0.15


def test_without_vectors_no_word_is_like_another(dataset):
    weights = first_weights(dataset, (None, None), TranslatorSettings(vectors=False), silent)
    assert abs(closeness(weights, "target", dataset.target, VERBS.values())) < 0.07


def test_a_model_of_the_other_side_is_refused(dataset, french):
    with pytest.raises(InputError, match=r"given to --target, knows 0% .* Swap"):
        first_weights(dataset, (None, french), SETTINGS, silent)
