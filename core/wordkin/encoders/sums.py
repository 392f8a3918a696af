"""The definition of a text's vector: Σ weight(count) · row over its terms, scaled to length 1.

Each product is a float32, and they are added as float64. That leaves 29 bits to spare, so the order in which they are
added does not show in the float32 embedding, and `bulk/` may choose its own.
"""

from collections import Counter
from itertools import chain, compress

import numpy as np

from wordkin.arrays import Floats, Ints, run_starts, slices
from wordkin.encoders.interface import Words
from wordkin.encoders.tables import Table

_TERMS_AT_ONCE = 32_768


def embed_into(vectors: Floats, bags: list[Counter[str]], table: Table) -> tuple[list[Words], int]:
    """Gives each text's unknown words, and how many tokens there were.

    A bag holds each of a text's words once, so that memory follows the vocabulary however long the text is.
    """
    words = list(set().union(*bags))
    terms = sorted(set(of_words := table.terms(words)))
    numbers = dict(zip(terms, range(len(terms)), strict=True))
    owners, held, counts = _term_counts(bags, dict(zip(words, map(numbers.__getitem__, of_words), strict=True)))
    sums, weights = np.zeros(vectors.shape), table.weights(counts)
    # Only so many rows are in memory at once, even for a text with a million different words.
    for batch in slices(len(terms), _TERMS_AT_ONCE):
        rows, within = table.rows(terms[batch]), np.flatnonzero((held >= batch.start) & (held < batch.stop))
        sizes = np.bincount(owners[within], minlength=len(bags))
        firsts = np.cumsum(sizes) - sizes
        for size in set(sizes.tolist()):
            alike = np.flatnonzero(sizes == size)
            pairs = within[firsts[alike, None] + np.arange(size)]
            sums[alike] += (rows[held[pairs] - batch.start] * weights[pairs, None]).sum(axis=1, dtype=np.float64)
    # Unlike `sum`, this adds in the order in which a loop does.
    lengths = np.sqrt(np.cumsum(sums * sums, axis=1)[:, -1:])
    vectors[:] = np.where(lengths > 0, sums * (1 / np.where(lengths > 0, lengths, 1)), 0)
    unknown = set(compress(words, (table.lexicon.token_rows(words) < 0).tolist()))
    return [tuple(filter(unknown.__contains__, bag)) for bag in bags], int(counts.sum())


def _term_counts(bags: list[Counter[str]], numbers: dict[str, int]) -> tuple[Ints, Ints, Ints]:
    """Text, term and count, in order of text and then of term. `numbers` gives each word's term."""
    terms = np.fromiter(map(numbers.__getitem__, chain.from_iterable(bags)), np.int64)
    counts = np.fromiter(chain.from_iterable(bag.values() for bag in bags), np.int64, len(terms))
    pairs = np.repeat(np.arange(len(bags)), list(map(len, bags))) << 32 | terms
    firsts = run_starts(pairs := pairs[order := np.argsort(pairs)])
    return pairs[firsts] >> 32, pairs[firsts] & 0xFFFFFFFF, np.add.reduceat(counts[order], firsts)
