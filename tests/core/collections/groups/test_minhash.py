import numpy as np
import pytest

from wordkin.collections.groups.minhash import HASHES, Neighbours, signatures


def test_signatures_agree_in_about_the_share_of_common_shingles():
    chance = np.random.default_rng(0)
    texts = ["".join(map(chr, chance.integers(0x4E00, 0x9000, 450))) for _ in range(50)]
    starts, ends = signatures([text[:300] for text in texts]), signatures([text[150:] for text in texts])
    assert (starts == ends).mean() == pytest.approx(1 / 3, abs=0.02)


def test_a_signature_does_not_depend_on_the_texts_beside_it():
    texts = ["", "a", "sea", "the open sea"]
    assert (signatures(texts) == np.concatenate([signatures([text]) for text in texts])).all()


def test_rows_that_half_agree_find_each_other_among_many():
    chance = np.random.default_rng(0)
    rows = chance.integers(0, 256, (5_000, HASHES), np.uint8)
    rows[-100:] = np.where(chance.random((100, HASHES)) < 0.55, rows[:100], rows[-100:])
    neighbours = Neighbours(rows, 0.3)
    assert [neighbours[row] for row in range(200)] == [[4_900 + row] for row in range(100)] + [[]] * 100
