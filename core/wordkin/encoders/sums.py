"""The definition of a text's vector: Σ weight(count) · row over its terms, scaled to length 1.

Each product is a float32, and they are added as float64. That leaves 29 bits to spare, so the order in which they are
added does not show in the float32 embedding, and `compiled.py` may choose its own.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress
from typing import cast

import numpy as np

from wordkin.arrays import Floats, Ints, batch_slices, run_starts, slices
from wordkin.cores import in_order
from wordkin.encoders.compiled import CompiledSums
from wordkin.encoders.interface import Deferred, Embeddings, Text, Words
from wordkin.encoders.tables import Table
from wordkin.loops import Gate

_SECONDS_PER_CALL, _SECONDS_PER_CHARACTER = 5e-5, 1.25e-7
"""What embedding costs without the compiled loops."""
_BEYOND_ASCII = 5
"""Other scripts cost about so many times as much."""
_BATCH_CHARACTERS = 2**19
_CHARACTERS_PER_TEXT = 32
_WIDE_ROW = 128
"""Wider rows come in smaller batches, since every word of a batch may need a new one."""
_THREADS = min(os.cpu_count() or 1, 16)
_TERMS_AT_ONCE = 32_768


class Embedder:
    """Embeds by one table, a batch at a time: plainly at first, and by compiled loops once those are loaded."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._gate = Gate()
        self._compiled: CompiledSums | None = None

    def embed(self, texts: Sequence[Text], cut: Callable[[Text], Iterable[str]], joins_phrases: bool) -> Embeddings:
        """Unless it `joins_phrases`, `cut` must give a string's tokens and pairs just as the table does."""
        dim = self._table.lexicon.vectors.dim
        vectors = np.empty((len(texts), dim), np.float32)
        sizes = list(map(len, texts))
        longest = _BATCH_CHARACTERS * _WIDE_ROW // max(dim, _WIDE_ROW)
        may_compile = not joins_phrases and all(issubclass(kind, str) for kind in set(map(type, texts)))
        is_compiled = may_compile and (self._gate.is_open or self._expect(cast(list[str], texts), longest))

        def embed(batch: slice) -> tuple[Sequence[Words], int]:
            fits = is_compiled and max(sizes[batch]) <= longest
            if fits and (done := self._sums().embed_into(vectors[batch], cast(list[str], texts[batch]))):
                return done
            return embed_into(vectors[batch], [Counter(cut(text)) for text in texts[batch]], self._table)

        batches = [slice(1)] if len(texts) == 1 else list(batch_slices(np.add(sizes, _CHARACTERS_PER_TEXT), longest))
        is_shared = is_compiled and len(batches) > 2
        parts = list(in_order(embed, batches, _THREADS) if is_shared else map(embed, batches))
        unknown = Deferred(lambda: chain.from_iterable(words for words, _ in parts))
        return Embeddings(vectors, unknown, sum(tokens for _, tokens in parts))

    def _expect(self, texts: list[str], longest: int) -> bool:
        costs = (len(text) * (1 if text.isascii() else _BEYOND_ASCII) for text in texts if len(text) <= longest)
        seconds = _SECONDS_PER_CALL + _SECONDS_PER_CHARACTER * sum(costs)
        return self._gate.expect(seconds, lambda: self._sums().warm_up())

    def _sums(self) -> CompiledSums:
        if self._compiled is None or self._compiled.is_spent:
            self._compiled = CompiledSums(self._table)
        return self._compiled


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
    if table.pairs:
        unknown = {word for word in unknown if " " not in word}
        counts = counts[np.array([" " not in term for term in terms], bool)[held]]
    return [tuple(filter(unknown.__contains__, bag)) for bag in bags], int(counts.sum())


def _term_counts(bags: list[Counter[str]], numbers: dict[str, int]) -> tuple[Ints, Ints, Ints]:
    """Text, term and count, in order of text and then of term. `numbers` gives each word's term."""
    terms = np.fromiter(map(numbers.__getitem__, chain.from_iterable(bags)), np.int64)
    counts = np.fromiter(chain.from_iterable(bag.values() for bag in bags), np.int64, len(terms))
    pairs = np.repeat(np.arange(len(bags)), list(map(len, bags))) << 32 | terms
    firsts = run_starts(pairs := pairs[order := np.argsort(pairs)])
    return pairs[firsts] >> 32, pairs[firsts] & 0xFFFFFFFF, np.add.reduceat(counts[order], firsts)
