"""A text's vector from a learned table: Σ (1 + ln count) · row over its terms, scaled to length 1."""

import functools
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from wordkin.arrays import Floats, Ints, batch_slices, run_starts, slices, unit
from wordkin.encoders.centroid import TEXTS_AT_ONCE, CentroidEncoder, token_runs, tokens_of
from wordkin.encoders.interface import Embeddings, Text, Weighting
from wordkin.encoders.tables import StemTable, WordTable
from wordkin.text.phrases import JOINER

_TERMS_AT_ONCE = 32_768


class LearnedEncoder(CentroidEncoder):
    def __init__(self, model_id: str, table: StemTable | WordTable) -> None:
        super().__init__(model_id, table.lexicon)
        self.table = table

    def embed(self, texts: Sequence[Text], weighting: Weighting | None = None) -> Embeddings:
        if weighting not in (None, "learned"):
            return super().embed(texts, weighting)
        sums, tokens = np.zeros((len(texts), self.dim), np.float32), 0
        unknown: list[list[str]] = []
        for batch in slices(len(texts), TEXTS_AT_ONCE):
            bags = list(map(self._bag, texts[batch]))
            words = list(set().union(*bags))
            self._sum_into(sums[batch], bags, words)
            unlisted = {word for word in words if self._lexicon.token_row(word) is None}
            of_texts = [list(filter(unlisted.__contains__, bag)) for bag in bags]
            unknown += map(self._outside_phrases, texts[batch], of_texts)
            tokens += sum(bag.total() for bag in bags)
        return Embeddings(unit(sums), unknown, tokens)

    def only_guesses(self, text: str) -> bool:
        if isinstance(self.table, WordTable) or self._lexicon.speller:
            return False
        return bool((self.table.places(self.table.terms(list(self._bag(text)))) < 0).all())

    def word_directions(self, words: Sequence[str]) -> Floats:
        return unit(self.table.rows(words)) if isinstance(self.table, WordTable) else super().word_directions(words)

    def _bag(self, text: Text) -> Counter[str]:
        """The tables were learned from single words, so phrases are not joined, and ready-made ones are taken apart."""
        if isinstance(text, str):
            return Counter(chain.from_iterable(token_runs(self._lexicon, text)))
        tokens = tokens_of(self._lexicon, text)
        return Counter(word for token in tokens for word in self._phrase_words.get(token, [token]))

    @functools.cached_property
    def _phrase_words(self) -> dict[str, list[str]]:
        words: dict[str, list[str]] = {}
        for left, right in chain.from_iterable(self._lexicon.phrases.rounds if self._lexicon.phrases else []):
            words[left + JOINER + right] = words.get(left, [left]) + words.get(right, [right])
        return words

    def _outside_phrases(self, text: Text, unlisted: list[str]) -> list[str]:
        """The vocabulary may list "los_angeles" and not "angeles", which is then not unknown in that phrase."""
        if not (unlisted and self._lexicon.phrases):
            return unlisted
        return list(filter(set(tokens_of(self._lexicon, text)).__contains__, unlisted))

    def _sum_into(self, sums: Floats, bags: list[Counter[str]], words: list[str]) -> None:
        """Each text's terms are added in alphabetical order, so its sum does not depend on the texts beside it."""
        terms = sorted(set(of_words := self.table.terms(words)))
        numbers = dict(zip(terms, range(len(terms)), strict=True))
        owners, held, counts = _term_counts(bags, dict(zip(words, map(numbers.__getitem__, of_words), strict=True)))
        weights = (1 + np.log(counts)).astype(np.float32)
        # Only so many rows are in memory at once, even for a text with a million different words.
        in_text = np.arange(len(owners)) - np.searchsorted(owners, owners)
        bounds = np.append(np.flatnonzero(in_text % _TERMS_AT_ONCE == 0), len(owners))
        for batch in batch_slices(np.diff(bounds), _TERMS_AT_ONCE):
            runs = bounds[batch.start : batch.stop + 1].tolist()
            needed, places = np.unique(held[runs[0] : runs[-1]], return_inverse=True)
            rows = self.table.rows([terms[number] for number in needed.tolist()])
            for start, end in pairwise(runs):
                sums[owners[start]] += weights[start:end] @ rows[places[start - runs[0] : end - runs[0]]]


def _term_counts(bags: list[Counter[str]], numbers: dict[str, int]) -> tuple[Ints, Ints, Ints]:
    """Text, term and count, in order of text and then of term. `numbers` gives each word's term."""
    terms = np.fromiter(map(numbers.__getitem__, chain.from_iterable(bags)), np.int64)
    counts = np.fromiter(chain.from_iterable(bag.values() for bag in bags), np.int64, len(terms))
    pairs = np.repeat(np.arange(len(bags)), list(map(len, bags))) << 32 | terms
    firsts = run_starts(pairs := pairs[order := np.argsort(pairs)])
    return pairs[firsts] >> 32, pairs[firsts] & 0xFFFFFFFF, np.add.reduceat(counts[order], firsts)
