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


def test_half_a_surrogate_pair_is_simply_unknown():
    assert _vocabulary(["a"]).find("\ud800") is None


def test_close_spellings_come_closest_first_then_most_frequent():
    vocabulary = _vocabulary(["deceive", "relieve", "banana", "receive"])
    assert vocabulary.close_spellings("recieve") == ["relieve", "receive", "deceive"]


def test_close_spellings_keep_their_order_across_a_large_vocabulary():
    words = [f"filler{n}" for n in range(5_000)]
    words[10], words[1_500], words[3_000], words[4_999] = "deceive", "relieve", "reprieve", "receive"
    assert _vocabulary(words).close_spellings("recieve", 3) == ["relieve", "receive", "deceive"]


@pytest.mark.parametrize("indexed", [2, 100])
def test_many_words_are_found_as_each_is_alone(monkeypatch, indexed):
    monkeypatch.setattr("wordkin.words.vocabulary._WORTH_INDEXING", 3)
    monkeypatch.setattr("wordkin.words.vocabulary._INDEXED_WORDS", indexed)
    vocabulary = Vocabulary.of(["b", "é", "a", "c"], np.ones(4), np.ones(4))
    assert vocabulary.find_all(["c", "x"]).tolist() == [3, -1]
    assert vocabulary.find_all(["c", "x", "b", "é", "", "\ud83d"]).tolist() == [3, -1, 0, 1, -1, -1]
