"""A block of text as its distinct space-separated strings and the order in which they come.

Text repeats itself so much that tokenising each distinct string once, in Python, costs next to nothing.
"""

from typing import NamedTuple

import numpy as np

from wordkin.arrays import Bytes, Ids, Ints
from wordkin_trainer.kernels.compiling import inlined, kernel

NEWLINE = b"\n"
_LINE_FEED, _SPACE = 10, 32


class Interned(NamedTuple):
    distinct: list[bytes]
    """NEWLINE comes first, as a string of its own."""
    order: Ids


def intern_strings(block: str) -> Interned:
    text = np.frombuffer((block + " ").encode(errors="replace"), np.uint8)
    most = len(block) + 2
    slots = np.zeros(1 << most.bit_length(), np.uint32)
    spellings, ends, order = np.empty(len(text) + 2, np.uint8), np.empty(most, np.uint32), np.empty(most, np.uint32)
    size, count = _intern(text, slots, spellings, ends, order)
    return Interned(spellings[: size - 1].tobytes().split(b" "), order[:count])


@kernel
def _intern(text: Bytes, slots: Ids, spellings: Bytes, ends: Ints, order: Ids) -> tuple[int, int]:
    """Number the strings of `text`, which ends in a space, through the empty hash table `slots`.

    String i is spellings[ends[i - 1]:ends[i]], with a space after it. Gives the used lengths of `spellings`
    and `order`.
    """
    spellings[0], spellings[1], ends[0] = _LINE_FEED, _SPACE, 2
    mask = np.uint64(len(slots) - 1)
    distinct, count, start, code = 1, 0, 0, np.uint64(0)
    for at in range(len(text)):
        byte = text[at]
        if byte > _SPACE or not (byte == _SPACE or 9 <= byte <= 13):
            code = (code + np.uint64(byte)) * np.uint64(0x9E3779B97F4A7C15)
            continue
        if at > start:
            string, slot = text[start:at], (code >> np.uint64(36)) & mask
            while slots[slot] and not _same(string, spellings[ends[slots[slot] - 1] : ends[slots[slot]] - 1]):
                slot = (slot + np.uint64(1)) & mask
            if not slots[slot]:
                slots[slot] = distinct
                free = ends[distinct - 1]
                for i in range(len(string)):
                    spellings[free + i] = string[i]
                spellings[free + len(string)] = _SPACE
                ends[distinct] = free + len(string) + 1
                distinct += 1
            order[count] = slots[slot]
            count += 1
        if byte == _LINE_FEED:
            order[count] = 0
            count += 1
        start, code = at + 1, np.uint64(0)
    return ends[distinct - 1], count


@inlined
def _same(a: Bytes, b: Bytes) -> bool:
    if len(a) != len(b):
        return False
    for i in range(len(a)):  # noqa: SIM110  numba compiles no generator expressions
        if a[i] != b[i]:
            return False
    return True
