import json

import numpy as np
import pytest

from wordkin.words.pieces import Pieces, Splitter, Unspelt

VOCABULARY = ["[UNK]", "a", "new", "york", "walk", "##ed", "##s"]
TABLE = np.random.default_rng(0).normal(size=(len(VOCABULARY), 64)).astype(np.float32)


@pytest.fixture(scope="module")
def splitter():
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    model |= {"max_input_chars_per_word": 100, "vocab": {piece: at for at, piece in enumerate(VOCABULARY)}}
    return Splitter(json.dumps({"version": "1.0", "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": model}), 0)


def composed(splitter, words, unspelt=None):
    vectors = np.full((len(words), 64), np.nan, np.float32)
    for batch, rows in Pieces(splitter, TABLE, unspelt).compose(words):
        vectors[batch] = rows
    return vectors


def test_words_are_cut_into_known_pieces_and_phrases_at_their_underscores(splitter):
    pieces, counts, is_spelt = splitter.split_words(["walked", "猫", "new_york", "", "new_猫", "\ud800"])
    assert (pieces.tolist(), counts.tolist()) == ([4, 5, 2, 3, 2], [2, 0, 2, 0, 1, 0])
    assert is_spelt.tolist() == [True, False, True, False, False, False]


def test_a_word_is_the_sum_of_its_pieces_in_any_batch(splitter):
    vectors = composed(splitter, ["walks", "york"] * 2_500)
    assert np.allclose(vectors, np.tile([TABLE[4] + TABLE[6], TABLE[3]], (2_500, 1)))


def test_a_word_that_no_piece_covers_is_only_like_itself(splitter):
    cat, *_, dog, again = composed(splitter, ["猫", *["york"] * 5_000, "犬", "猫"])
    assert cat @ again == pytest.approx(1)
    assert abs(cat @ dog) < 0.4


def test_only_the_start_of_a_huge_word_counts(splitter):
    assert composed(splitter, ["new_" * 100_000])[0] == pytest.approx(250 * TABLE[2], rel=1e-4)


def test_what_is_not_spelt_adds_a_light_direction_unless_it_is_in_the_alphabet(splitter):
    words, known = ["猫", "new_猫", "zzz", "york"], np.array([0 * TABLE[2], TABLE[2], 0 * TABLE[2], TABLE[3]])
    added = composed(splitter, words, Unspelt(weight=0.25, alphabet="enwz_")) - known
    assert np.linalg.norm(added, axis=1) == pytest.approx([0.25, 0.25, 1, 0], abs=1e-5)
    assert np.linalg.norm(composed(splitter, words) - known, axis=1) == pytest.approx([1, 0, 1, 0])
