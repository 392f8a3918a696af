"""The loops that run for every word. Importing this module imports numba, which is slow.

They make several short passes where one would do, since a processor then waits for many reads from memory at once.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Bools, Bytes, Doubles, Floats, Ids, Ints
from wordkin.kernel_cache import cached_kernel

Blocks = NDArray[np.uint64]
"""Strings in blocks of 16 bytes, as two numbers each. A string's last block is filled up with at least one `END`."""

END = 0xFF
"""It is in no UTF-8."""
SLOTS = 2**20

_FILLING = np.triu(np.full((17, 16), END, np.uint8)).view(np.uint64)
"""What fills up a block that holds so many bytes."""
_SLOT_SHIFT = np.uint64(64 - (SLOTS - 1).bit_length())
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _kernel(function: _Function) -> _Function:
    """Compile on first use, with no liberty taken with floats."""
    return cast(_Function, cached_kernel(function, _OPTIONS))


def _part(function: _Function) -> _Function:
    """Compile a function that only kernels call."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


@_part
def _block(eights: NDArray[np.uint64], start: int, end: int) -> tuple[np.uint64, np.uint64]:
    """The first block of text[start:end]."""
    size = min(end - start, 16)
    return eights[start] | _FILLING[size, 0], eights[start + 8] | _FILLING[size, 1]


@_part
def _hashed(code: np.uint64, low: np.uint64, high: np.uint64, salt: np.uint64) -> np.uint64:
    code = (code ^ code >> np.uint64(29) ^ low) * salt
    return (code ^ code >> np.uint64(29) ^ high) * salt


@_part
def _place(
    eights: NDArray[np.uint64], start: int, end: int, slots: Ids, salt: np.uint64, spellings: Blocks, used: int
) -> int:
    """Where text[start:end] is in `spellings`. If it is new, it has been written at `used`."""
    blocks, code = (end - start) // 16 + 1, np.uint64(0)
    for i in range(blocks):
        spellings[used + i, 0], spellings[used + i, 1] = low, high = _block(eights, start + 16 * i, end)
        code = _hashed(code, low, high, salt)
    slot = code >> _SLOT_SHIFT
    while slots[slot]:
        place, same = slots[slot], True
        for i in range(blocks):
            same &= spellings[place + i, 0] == spellings[used + i, 0]
            same &= spellings[place + i, 1] == spellings[used + i, 1]
        if same:
            return place  # type: ignore[no-any-return]
        slot = (slot + np.uint64(1)) % np.uint64(len(slots))
    slots[slot] = used
    return used


@_kernel
def intern(
    text: Bytes, eights: NDArray[np.uint64], breaks: Ids, slots: Ids, salt: np.uint64, spellings: Blocks, used: int,
    strings: Ids, ends: Ints,
) -> int:  # fmt: skip
    """Find each string between two `breaks` in spellings[:used] through the hash table `slots`, or add it there.

    eights[i] is text[i:i + 8], and `END` ends each text. `strings` gets each string's place in `spellings`, and `ends`
    how many strings there are up to the end of each text. Gives the new `used`.
    """
    # Nearly every string fits one block, and is in the first slot that it tries.
    start = 0
    for at, end in enumerate(breaks):
        low, high = _block(eights, start, end)
        strings[at], start = slots[_hashed(np.uint64(0), low, high, salt) >> _SLOT_SHIFT], end + 1
    start = count = texts = 0
    for at, end in enumerate(breaks):
        if end > start:
            place, (low, high) = strings[at], _block(eights, start, end)
            if (spellings[place, 0] != low) | (spellings[place, 1] != high) | (end - start >= 16) | (place == 0):
                place = np.uint32(_place(eights, start, end, slots, salt, spellings, used))
                if place == used:
                    used += (end - start) // 16 + 1
            strings[count] = place
            count += 1
        if text[end] == END:
            ends[texts] = count
            texts += 1
        start = end + 1
    return used


@_kernel
def survey(strings: Ids, ends: Ints, facts: Ids, tokens: Ints, suspicions: Ints) -> None:
    """Count each text's tokens, and find the most suspicion that a run of its strings adds up to.

    facts[string] is its first token, its number of tokens and its suspicion, which is 0 if it ends a run.
    """
    start = 0
    for text, end in enumerate(ends):
        total = run = most = 0
        for at in range(start, end):
            string = strings[at]
            total += facts[string, 1]
            run = (run + facts[string, 2]) * (facts[string, 2] > 0)
            most = max(most, run)
        tokens[text], suspicions[text], start = total, most, end


@_kernel
def embed(
    strings: Ids, spans: Ints, facts: Ids, tokens: Ids, rows: Floats, weights: Floats,
    counts: Ids, terms: Ids, repeats: Ids, listed: Bools, total: Doubles,
    vectors: Floats, unknown: Ids, unknown_ends: Ints,
) -> None:  # fmt: skip
    """vectors[text] is the direction of Σ weights[count] · rows[term] over strings[spans[text, 0]:spans[text, 1]].

    tokens[token] is its term, and its number as an unknown word or else 0. Each text's unknown words go into
    `unknown`, once each. `counts`, `terms`, `repeats`, `listed` and `total` are scratch, and begin as zeros.
    """
    found = 0
    for text in range(len(spans)):
        length, first = 0, found
        for at in range(spans[text, 0], spans[text, 1]):
            string = strings[at]
            token = np.uint64(facts[string, 0])
            for _ in range(facts[string, 1]):
                terms[length], word = tokens[token, 0], tokens[token, 1]
                if word and not listed[word]:
                    listed[word], unknown[found] = True, word
                    found += 1
                length, token = length + 1, token + np.uint64(1)
        for at in range(length):
            counts[terms[at]] += 1
        for at in range(length):
            repeats[at], counts[terms[at]] = counts[terms[at]], 0
        distinct = 0
        for at in range(length):
            term, count = terms[at], repeats[at]
            terms[distinct], repeats[distinct] = term, count
            distinct += count > 0
        # Four rows are fetched in little more time than one. Term 0 is a row of zeros.
        for at in range(distinct, distinct + 3):
            terms[at] = repeats[at] = 0
        for at in range(0, distinct, 4):
            a, b, c, d = terms[at], terms[at + 1], terms[at + 2], terms[at + 3]
            wa, wb = weights[repeats[at]], weights[repeats[at + 1]]
            wc, wd = weights[repeats[at + 2]], weights[repeats[at + 3]]
            for i in range(len(total)):
                total[i] = total[i] + wa * rows[a, i] + wb * rows[b, i] + wc * rows[c, i] + wd * rows[d, i]
        squares = 0.0
        for i in range(len(total)):
            squares += total[i] * total[i]
        scale = 1 / np.sqrt(squares)
        for i in range(len(total)):
            vectors[text, i], total[i] = total[i] * scale if squares > 0 else 0, 0
        for at in range(first, found):
            listed[unknown[at]] = False
        unknown_ends[text] = found
