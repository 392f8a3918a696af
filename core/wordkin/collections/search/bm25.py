"""BM25 over stemmed terms, with a little more for query words that stand near each other in a document."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from wordkin.arrays import Doubles, Ints, run_starts
from wordkin.collections.backend import Postings
from wordkin.collections.search.lookup import Lookup, spelt_as, spots
from wordkin.collections.search.scores import Scores, summed
from wordkin.collections.word_forms import SPELLING, Word

K1 = 1.8
B = 0.75
# A little above BM25's 1, which also does some of a stop list's work in languages that have none.
IDF_POWER = 1.25
PAIR_WEIGHT = 0.2
NEAR = 8
"""How many positions apart two words may be and still count as a pair."""
OTHER_SPELLING = 0.8
"""What an occurrence counts for if it has other accents or another ending than the query's word."""

_MOST_WORDS = 1_000
_MOST_PAIRS = 256
_POSTINGS_BUDGET = 250_000
_ALWAYS_AFFORDABLE = 10


class Keywords:
    """A query's words, and how well each document answers them."""

    def __init__(self, lookup: Lookup, words: Sequence[Word]) -> None:
        # A query's capitals mean nothing.
        words = [word._replace(fingerprint=word.fingerprint & SPELLING) for word in words]
        self._lookup, self.words = lookup, words
        # Stop words count only in a query that has nothing else.
        counted = [word for word in words if not word.is_stop] or words
        self._repeats, self._pairs = Counter(counted), Counter(pairwise(counted))
        self._postings = {word: lookup.postings(word) for word in self._affordable()}
        self.by_word = {word: self._scored(found, word) for word, found in self._postings.items()}
        """The documents that hold each word, with a score from 0 to 1."""

    def weights(self, imagined: int = 0) -> dict[Word, float]:
        """Each word's IDF, as if the collection had so many more documents that hold none of them."""
        return {word: self._repeats[word] * self._idf(found, imagined) for word, found in self.by_word.items()}

    def scores(self) -> Scores:
        scored = [self.by_word[word].times(weight) for word, weight in self.weights().items()]
        for (first, second), count in self._pairs.most_common(_MOST_PAIRS):
            if first != second and first in self._postings and second in self._postings:
                found = self._scored(_together(self._postings[first], self._postings[second]))
                scored.append(found.times(PAIR_WEIGHT * count * self._idf(found)))
        return summed(scored)

    def of_documents(self, numbers: Ints) -> Doubles:
        """A row for each word, with its score in each of these documents."""
        return np.array([found.of(numbers) for found in self.by_word.values()]).reshape(len(self.by_word), len(numbers))

    def _affordable(self) -> list[Word]:
        """Choose the rarest words that fit the budget. A long query's commonest cost the most and say the least."""
        if len(self._repeats) <= _ALWAYS_AFFORDABLE and not any(word.is_stop for word in self._repeats):
            return list(self._repeats)
        costs = self._lookup.costs(word for word, _ in self._repeats.most_common(_MOST_WORDS))
        words = sorted(costs, key=costs.__getitem__)
        budget = max(_POSTINGS_BUDGET, self._lookup.derived.documents)
        return words[: max(1, int(np.searchsorted(np.cumsum([costs[word] for word in words]), budget, "right")))]

    def _idf(self, found: Scores, imagined: int = 0) -> float:
        holding, documents = len(found.numbers), self._lookup.derived.documents + imagined
        return float(math.log(1 + (documents - holding + 0.5) / (holding + 0.5)) ** IDF_POWER)

    def _scored(self, postings: Postings, word: Word | None = None) -> Scores:
        starts, derived = run_starts(postings.numbers), self._lookup.derived
        counts = np.diff(starts, append=len(postings.numbers)).astype(np.float64)
        if word and (exact := spelt_as(word, postings)).any():
            counts = OTHER_SPELLING * counts + (1 - OTHER_SPELLING) * np.add.reduceat(exact, starts, dtype=np.int32)
        relative_lengths = postings.lengths[starts] * (derived.documents / max(derived.terms, 1))
        return Scores(postings.numbers[starts], counts / (counts + K1 * (1 - B + B * relative_lengths)))


def _together(first: Postings, second: Postings) -> Postings:
    """The occurrences of the rarer word that have the other near them."""
    rarer, other = sorted((first, second), key=lambda found: len(found.numbers))
    if not len(rarer.numbers):
        return rarer
    here, there = spots(rarer), spots(other)
    nearest = there[np.searchsorted(there, here - NEAR).clip(max=len(there) - 1)]
    return rarer.where(np.abs(nearest - here) <= NEAR)
