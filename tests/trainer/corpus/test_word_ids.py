import numpy as np
import pytest

from wordkin_trainer.corpus.word_ids import Passages


@pytest.fixture
def passages():
    return Passages(["sea", "seas", "rice"], np.array([2, 0, 1, 0, 2, 1, 1], np.uint32), np.array([0, 4, 5, 7]))


def test_bags_damp_repeats_of_a_word_or_of_its_term_and_leave_the_text_alone(passages):
    twice, thrice = 1 + np.log([2, 3])
    assert passages.bags().toarray() == pytest.approx(np.array([[twice, 1, 1], [0, 0, 1], [0, twice, 0]]))
    terms = np.array([0, 0, 1])[passages.ids]
    assert passages.bags(terms).toarray() == pytest.approx(np.array([[thrice, 1], [0, 1], [twice, 0]]))
    assert passages.text(0) == "rice sea seas sea"


def test_only_the_chosen_passages_are_kept(passages):
    kept = passages.only(np.array([False, True, True]))
    assert list(map(kept.text, range(len(kept)))) == ["rice", "seas seas"]
