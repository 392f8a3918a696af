"""Spellings as numbers that do not give them away, and a direction for a spelling that nothing is known of.

Stored models depend on both, so neither may ever change.
"""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Floats

Keys = NDArray[np.uint64]


def keys_of(spellings: Iterable[str]) -> Keys:
    digests = (hashlib.shake_128(spelling.encode(errors="surrogatepass")).digest(8) for spelling in spellings)
    return np.frombuffer(b"".join(digests), "<u8")


def random_directions(keys: Keys, dim: int) -> Floats:
    """A unit vector for each key, always the same one. Those of different keys are nearly at right angles."""
    size = (dim + 7) // 8
    digests = b"".join(hashlib.shake_128(key.to_bytes(8, "little")).digest(size) for key in keys.tolist())
    bits = np.unpackbits(np.frombuffer(digests, np.uint8).reshape(-1, size), axis=1, count=dim)
    return np.asarray((2 * bits.astype(np.float32) - 1) / np.float32(dim**0.5))
