"""Hashing spellings and their character n-grams, by which a fastText model gives any spelling a vector.

Stored models depend on both, so neither may ever change.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordkin.folder.manifest import SubwordInfo
from wordkin.support.arrays import Floats, Ints, Keys, batch_slices, sums_of_rows

_SIGNS = 2 * np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32) - 1
"""Each byte's bits, as -1 and 1."""

_NO_NGRAMS = b"</s>"
_FNV_OFFSET, _FNV_PRIME = np.uint32(2166136261), np.uint32(16777619)
_LONGEST_COMPOSED = 1_000
_GATHERED_FLOATS = 1 << 22


def keys_of(spellings: Iterable[str]) -> Keys:
    digests = [hashlib.shake_128(spelling.encode("utf-8", "surrogatepass")).digest(8) for spelling in spellings]
    return np.frombuffer(b"".join(digests), "<u8")


def random_directions(keys: Keys, dim: int) -> Floats:
    """A unit vector for each key, always the same one. Those of different keys are nearly at right angles."""
    size = (dim + 7) // 8
    digests = b"".join([hashlib.shake_128(key).digest(size) for key in keys.astype("<u8").view("V8").tolist()])
    signs = (_SIGNS / np.float32(dim**0.5)).take(np.frombuffer(digests, np.uint8), axis=0)
    return signs.reshape(len(keys), 8 * size)[:, :dim]


def ngram_hashes(words: Sequence[bytes], shortest: int, longest: int) -> tuple[NDArray[np.uint32], Ints]:
    """The hashes of all the words' n-grams, word after word, and how many each word has.

    This is fastText's scheme and can never change, or its models and ours would stop understanding each other:
    32-bit FNV-1a over the UTF-8 bytes, each sign-extended, of every run of `shortest` to `longest` characters
    in "<word>", but for a lone "<" or ">".
    """
    wrapped = [b"" if word == _NO_NGRAMS else b"<%s>" % word for word in words]
    text = np.frombuffer(b"".join(wrapped), np.int8)
    codes = text.astype(np.uint32)
    starts = np.flatnonzero(text >= -64)
    sizes = np.diff(starts, append=len(text))
    ends = np.cumsum([len(word) for word in wrapped], dtype=np.int64)
    owner = np.searchsorted(ends, starts, "right")
    # For each character, how many its word has left, itself included.
    left = np.searchsorted(starts, ends)[owner] - np.arange(len(starts))

    hashes = np.empty((len(starts), longest), np.uint32)
    running = np.full(len(starts), _FNV_OFFSET)
    for n in range(min(longest, len(starts))):
        running = (running[: len(starts) - n] ^ codes[starts[n:]]) * _FNV_PRIME
        for byte in range(1, sizes.max()):
            wide = np.flatnonzero(sizes[n:] > byte)
            running[wide] = (running[wide] ^ codes[starts[n:][wide] + byte]) * _FNV_PRIME
        hashes[: len(running), n] = running
    lengths = np.arange(1, longest + 1)
    wanted = (lengths >= shortest) & (lengths <= left[:, None])
    wanted[:, 0] &= (left > 1) & (np.diff(owner, prepend=-1) == 0)
    return hashes[wanted], np.bincount(owner, wanted.sum(axis=1), len(words)).astype(np.int64)


@dataclass(frozen=True)
class Subwords:
    info: SubwordInfo
    table: Floats
    bucket_rows: Ints | None
    """Each bucket's row in `table`, where only the buckets in use have one. None: a row for every bucket."""

    def rows_of(self, buckets: Ints) -> Ints:
        return buckets if self.bucket_rows is None else self.bucket_rows[buckets]

    def sums(self, words: Sequence[bytes]) -> Iterator[tuple[slice, Floats, Ints]]:
        """Yield, a batch at a time, the sum of each word's n-gram rows and their number."""
        dim = self.table.shape[1]
        for batch in batch_slices([(len(word) + 2) * self.info.longest * dim for word in words], _GATHERED_FLOATS):
            hashes, counts = ngram_hashes(words[batch], self.info.shortest, self.info.longest)
            yield batch, sums_of_rows(self.table, self.rows_of(hashes % self.info.buckets), counts), counts

    def compose_known(self, words: Sequence[bytes], own: Floats) -> Iterator[Floats]:
        """Vectors for words that have rows of their own: the mean of that row and their n-grams' rows."""
        for batch, sums, counts in self.sums(words):
            yield (own[batch] + sums) / (1 + counts).astype(np.float32)[:, None]

    def compose(self, words: Sequence[str]) -> Iterator[tuple[slice, Floats]]:
        """Vectors for words outside the vocabulary: the mean of their n-grams' rows, or zeros with none."""
        spellings = [word.encode(errors="replace") if len(word) <= _LONGEST_COMPOSED else _NO_NGRAMS for word in words]
        for batch, sums, counts in self.sums(spellings):
            yield batch, sums / np.maximum(counts, 1).astype(np.float32)[:, None]
