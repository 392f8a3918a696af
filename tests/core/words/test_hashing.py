"""Stored models depend on these values, so they are never updated."""

import numpy as np
import pytest

from wordkin.words.subwords import keys_of, random_directions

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
