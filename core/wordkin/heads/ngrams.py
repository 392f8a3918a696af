"""The n-grams that a classifier reads in a text: words, pairs of words, and runs of characters."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from wordkin.arrays import Floats, Ints, batch_slices, rows_of
from wordkin.text.features import RAW_TOKEN, Hashes, hashed, plain
from wordkin.words.subwords import ngram_hashes

CHARACTERS_READ = 100_000
_CHARACTERS_AT_ONCE = 200_000
_PAIR_FACTOR, _SKIP_FACTOR = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B)
_EDGE = " "
"""Stands before a text's first token and after its last. No token is spelt like it."""


class NgramCounts(NamedTuple):
    """One entry for each distinct n-gram of each text, in order of text. A hash is odd if it is of characters."""

    texts: Ints
    hashes: Hashes
    counts: Ints

    def weighted(self, known: Hashes, idf: Floats) -> tuple[Ints, Ints, Floats]:
        """Give the text, feature and TF-IDF of each known n-gram. Word and character n-grams are normalised apart."""
        rows = rows_of(self.hashes, known)
        texts, hashes, counts, rows = (column[rows >= 0] for column in (*self, rows))
        values, halves = (1 + np.log(counts)) * idf[rows], 2 * texts + (hashes & 1)
        return texts, rows, (values / np.sqrt(np.bincount(halves, values**2))[halves]).astype(np.float32)


def count_ngrams(texts: Sequence[str], wide_pairs: bool) -> Iterator[tuple[slice, NgramCounts]]:
    """Count n-grams a batch at a time. Texts are numbered from their batch's start.

    With `wide_pairs`, a word also pairs with the next but one, and with the text's start and end.
    """
    for batch in batch_slices([min(len(text), CHARACTERS_READ) + 100 for text in texts], _CHARACTERS_AT_ONCE):
        yield batch, _counted(texts[batch], wide_pairs)


def _counted(texts: Sequence[str], wide_pairs: bool) -> NgramCounts:
    split = [RAW_TOKEN.findall(text[:CHARACTERS_READ], concurrent=False) for text in texts]
    if wide_pairs:
        split = [[_EDGE, *own, _EDGE] for own in split]
    numbers: dict[str, int] = {}
    tokens = np.array([numbers.setdefault(token, len(numbers)) for token in chain.from_iterable(split)], np.int64)
    if not numbers:
        return NgramCounts(tokens, hashed([]), tokens)
    owners, spellings = np.repeat(np.arange(len(texts)), list(map(len, split))), list(map(plain, numbers))
    words = hashed(spellings)[tokens]
    parts, sizes = ngram_hashes([spelling.encode(errors="replace") for spelling in spellings], 3, 5)
    starts, sizes = (np.cumsum(sizes) - sizes)[tokens], sizes[tokens]
    characters = parts[np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())]
    keys = [owners << 32 | words << 1, np.repeat(owners, sizes) << 32 | (characters << 1 | 1)]
    for gap, factor in enumerate([_PAIR_FACTOR, _SKIP_FACTOR] if wide_pairs else [_PAIR_FACTOR], 1):
        pairs = owners[gap:] << 32 | (words[:-gap] * factor + words[gap:]) << 1
        keys.append(pairs[owners[gap:] == owners[:-gap]])
    distinct, counts = np.unique(np.concatenate(keys), return_counts=True)
    return NgramCounts(distinct >> 32, distinct.astype(np.uint32), counts)
