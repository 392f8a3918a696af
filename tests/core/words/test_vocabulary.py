import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin.words.vocabulary import Vocabulary

_words = st.text(st.characters(exclude_characters="\n", exclude_categories=["Cs"]), max_size=3)


def _vocabulary(words):
    return Vocabulary.of(words, np.ones(len(words)), np.ones(len(words)))


@given(st.lists(_words, min_size=1, unique=True), _words)
def test_agrees_with_a_plain_list(words, probe):
    vocabulary = _vocabulary(words)
    assert vocabulary.words() == words
    assert [vocabulary.find(word) for word in words] == list(range(len(words)))
    assert vocabulary.find(probe) == (words.index(probe) if probe in words else None)
    starting = [row for row, word in enumerate(words) if word.startswith(probe[:1])]
    assert vocabulary.starting_with(probe[:1], 3) == starting[:3]


def test_half_a_surrogate_pair_is_simply_unknown(model):
    assert "\ud800" not in model


@pytest.mark.parametrize("apart", [0, 1_500])
def test_close_spellings_come_closest_first_then_most_frequent(publish, tmp_path, apart):
    words = []
    for word in ("deceive", "relieve", "banana", "receive"):
        words += [word, *(f"filler{len(words) + n}" for n in range(apart))]
    model = publish(tmp_path, words, np.ones((len(words), 2)))
    assert model.close_spellings("recieve") == ["relieve", "receive", "deceive"]


@pytest.mark.parametrize("fillers", [0, 100_000])
def test_many_words_are_found_as_each_is_alone(fillers):
    """After many look-ups, the first 100,000 words are put in a dict."""
    vocabulary = _vocabulary(["b", "é", "a", *map(str, range(fillers)), "c"])
    for times in (1, 400):
        rows = vocabulary.find_all(["c", "x", "b", "é", "", "\ud83d"] * times)
        assert rows.tolist() == [fillers + 3, -1, 0, 1, -1, -1] * times
