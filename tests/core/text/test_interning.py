import os
import subprocess
import sys

import numpy as np
import pytest
from fixtures.odd_texts import odd_texts

from wordkin.text.interning import Interner, encoded, hashes_of

TEXTS = odd_texts(300)


def code_points(strings):
    """A string's terms are its characters, but for white space."""
    kept = ["".join(string.split()) for string in strings]
    return list(map(ord, "".join(kept))), list(map(len, kept))


def as_texts(terms):
    return ["".join(map(chr, own)) for own in np.split(terms.terms, terms.starts[1:-1])]


def test_the_hash_is_siphash_as_python_has_it():
    words = ["a" * size for size in (1, 7, 8, 15, 16, 31, 32)] + ["Москва", "a\0"]
    filled = [word.encode().ljust(len(word.encode()) | 15, b"\xff") for word in words]
    command = [sys.executable, "-c", f"print(*map(hash, {filled}))"]
    expected = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "0"}).split()
    assert hashes_of(words).view(np.int64).tolist() == list(map(int, expected))


@pytest.mark.parametrize("way", [Interner.cut, Interner.cut_plainly])
@pytest.mark.parametrize("salt", [0, 12345678901234567891])
def test_texts_give_their_terms_and_each_string_is_cut_once(way, salt):
    seen = []
    interner = Interner(lambda strings: code_points(seen.extend(strings) or strings))
    interner._salt = np.uint64(salt)
    for batch in (TEXTS[:50], [""], TEXTS):
        assert as_texts(way(interner, batch)) == ["".join(text.split()) for text in batch]
    assert len(seen) == len(set(seen))


def test_strings_are_numbered_in_the_order_in_which_batches_are_learnt():
    interner = Interner(code_points)
    first, second = (interner.look_up(encoded([text])) for text in ("b a b", "c a"))
    interner.learn(first)
    interner.learn(second)
    assert (first.numbers.tolist(), second.numbers.tolist()) == ([1, 2, 1], [3, 2])
