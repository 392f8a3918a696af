"""Spellings as numbers that do not give them away, and a direction for a spelling that nothing is known of.

Stored models depend on both, so neither may ever change.
"""

import hashlib
from collections.abc import Iterable

import numpy as np

from wordkin.arrays import Floats, Keys

_SIGNS = 2 * np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32) - 1
"""Each byte's bits, as -1 and 1."""


def keys_of(spellings: Iterable[str]) -> Keys:
    digests = [hashlib.shake_128(spelling.encode("utf-8", "surrogatepass")).digest(8) for spelling in spellings]
    return np.frombuffer(b"".join(digests), "<u8")


def random_directions(keys: Keys, dim: int) -> Floats:
    """A unit vector for each key, always the same one. Those of different keys are nearly at right angles."""
    size = (dim + 7) // 8
    digests = b"".join([hashlib.shake_128(key).digest(size) for key in keys.astype("<u8").view("V8").tolist()])
    signs = (_SIGNS / np.float32(dim**0.5)).take(np.frombuffer(digests, np.uint8), axis=0)
    return signs.reshape(len(keys), 8 * size)[:, :dim]
