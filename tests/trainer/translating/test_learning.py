import itertools

import numpy as np
import pytest
from fixtures.oracles import unit
from fixtures.translating import ADJECTIVES, NOUNS, VERBS, toy_pairs
from scipy.special import log_softmax

from wordkin import InputError
from wordkin.support.engine import NUMPY
from wordkin.support.progress import silent
from wordkin.translator.network import Network, search
from wordkin.translator.translator import TRANSLATOR
from wordkin.translator.words import COPIED, END, Token, Word
from wordkin_trainer.translating.dataset import Batches, Examples, prepare
from wordkin_trainer.translating.learning import first_weights, predicted, random_weights
from wordkin_trainer.translating.settings import TranslatorSettings


@pytest.fixture(scope="module")
def examples():
    return prepare(toy_pairs(300), TranslatorSettings(), silent).examples


def sentences_in(side):
    return [
        tuple(row[numbers == n])
        for row, numbers in zip(side.pieces, side.sentences, strict=True)
        for n in set(numbers) - {0}
    ]


def test_an_epoch_has_every_example_in_rows_that_are_nearly_full(examples):
    batches = Batches(examples, 600, parts=2, seed=0)
    sources = [source for source, _ in itertools.islice(batches.from_step(0), batches.steps_in_epoch)]
    wanted = np.split(examples.source[:, 0], np.cumsum(examples.lengths[:-1, 0]))
    assert {one for source in sources for one in sentences_in(source)} == set(map(tuple, wanted))
    assert np.mean([source.sentences > 0 for source in sources]) > 0.8


def test_batches_go_on_from_any_step_as_if_never_stopped(examples):
    batches = Batches(examples, 600, parts=1, seed=0)
    step = batches.steps_in_epoch + 2
    np.testing.assert_equal(next(batches.from_step(step)), next(itertools.islice(batches.from_step(0), step, None)))


def test_packed_rows_give_the_probabilities_that_the_search_gives_step_by_step(translator):
    architecture = translator.require(TRANSLATOR).network.architecture
    weights = random_weights(architecture, chance := np.random.default_rng(0))
    weights = {name: (values + chance.normal(0, 0.1, values.shape)).astype("f") for name, values in weights.items()}
    network = Network(architecture, weights, NUMPY)
    sources = [
        [Token(*chance.integers([2, 0], [30, 8])) for _ in range(length)] + [Token(COPIED, 1)] for length in (2, 4, 5)
    ]
    found = search(network, sources, 0.5)
    targets = [[(max(piece, COPIED), shape, 0) for piece, shape in one.tokens] + [(END, 0, 0)] for one in found]
    source, target = next(Batches(Examples.of(list(zip(sources, targets, strict=True))), 64, 1, 0).from_step(0))
    pieces = np.take_along_axis(log_softmax(predicted(network, source, target)[0], -1), target.pieces[..., None], -1)
    assert target.sentences[0].max() == 3
    sums = [pieces[0, target.sentences[0] == n].sum() for n in (1, 2, 3)]
    assert sorted(sums) == pytest.approx(sorted(one.log_probability for one in found), rel=1e-4)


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
