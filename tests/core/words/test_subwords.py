import numpy as np
import pytest
from fixtures.oracles import unit
from gensim.models.fasttext import compute_ngrams_bytes, ft_hash_bytes
from hypothesis import given
from hypothesis import strategies as st

import wordkin
from wordkin.words.subwords import keys_of, ngram_hashes, random_directions


@given(st.lists(st.text("aé北😀<>", max_size=8), max_size=5), st.integers(1, 4), st.integers(0, 3))
def test_hashes_are_fasttexts(words, shortest, more):
    expected = [[ft_hash_bytes(n) for n in compute_ngrams_bytes(word, shortest, shortest + more)] for word in words]
    hashes, counts = ngram_hashes([word.encode() for word in words], shortest, shortest + more)
    assert counts.tolist() == [len(each) for each in expected]
    assert hashes.tolist() == [code for each in expected for code in each]


def test_the_end_of_line_token_has_no_ngrams():
    assert ngram_hashes([b"ab", b"</s>", b"c"], 3, 6)[1].tolist() == [3, 0, 1]


def test_many_unknown_words_get_the_vectors_that_a_few_do(subword_folder):
    """So many are composed in several batches."""
    model, words = wordkin.load(subword_folder), [f"unseen{n:050}" for n in range(1_500)]
    in_parts = np.vstack([model[words[start : start + 100]] for start in range(0, len(words), 100)])
    assert np.array_equal(model[words], in_parts)
    embedded = model.embed([words], "mean").vectors[0]
    assert np.allclose(embedded, unit(in_parts.sum(axis=0)), atol=1e-5)


def test_an_empty_or_endless_word_has_no_vector(subword_folder):
    assert wordkin.load(subword_folder).vectors(["", " ", "x" * 1_001]) == [None] * 3


def test_unknown_words_count_in_a_centroid(subword_folder):
    model = wordkin.load(subword_folder)
    expected = model.vector("sea") + 2 * model.vector("rivers")
    embedded = model.embed(["rivers, sea, rivers"], "mean")
    assert np.allclose(embedded.vectors[0], expected / np.linalg.norm(expected), atol=1e-6)
    assert embedded.unknown == [["rivers"]]


# Stored models depend on these values, so they are never updated.
PINNED = {
    "": (0x7D828FE8A42B9C7F, "+++--+--+-+++--+----"),
    "sea": (0x25C3F402D3ED6F39, "-++--++++-++-+-+-+++"),
    "café": (0xBBBF22C74C0B7F98, "--+++---+-++---++-+-"),
    "语言": (0x150C432888E0940D, "---++-----+------+-+"),
    "\ud83d": (0xCF7134AC14ABE2A2, "-++--++-+-+------+++"),
}


def test_keys_are_as_they_always_were():
    assert keys_of(PINNED).tolist() == [key for key, _ in PINNED.values()]


@pytest.mark.parametrize("dim", [1, 8, 20])
def test_directions_are_as_they_always_were(dim):
    signs = np.array([[1 if sign == "+" else -1 for sign in signs[:dim]] for _, signs in PINNED.values()])
    assert random_directions(keys_of(PINNED), dim) == pytest.approx(signs / dim**0.5)


def test_directions_of_like_spellings_are_nearly_at_right_angles():
    directions = random_directions(keys_of(f"item{n}" for n in range(100)), 400)
    assert np.abs(directions @ directions.T - np.eye(100)).max() < 0.25


def test_no_spellings_give_no_rows():
    assert random_directions(keys_of([]), 12).shape == (0, 12)
