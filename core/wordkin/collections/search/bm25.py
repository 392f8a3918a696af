"""BM25 over stemmed terms, with a little more for query words that stand near each other in a document."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordkin.arrays import Bools, Doubles, Ints
from wordkin.collections.analyzer import SPELLING, Word
from wordkin.collections.index.keywords import FINGERPRINT_BITS, NUMBER_SHIFT, Postings
from wordkin.collections.search.lookup import Lookup
from wordkin.loops import Loop, lanes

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
_SECONDS_PER_POSTING = 1e-6
"""What a loop takes uncompiled."""


class Scores(NamedTuple):
    numbers: Ints
    """They are sorted, except after `best`."""
    values: Doubles

    def where(self, kept: Bools | Ints | slice) -> "Scores":
        return Scores(self.numbers[kept], self.values[kept])

    def of(self, numbers: Ints) -> Doubles:
        """The scores of some documents, with 0 for those that have none."""
        if not len(self.numbers):
            return np.zeros(len(numbers))
        places = self.numbers.searchsorted(numbers)
        return np.asarray(self.values.take(places, mode="clip") * (self.numbers.take(places, mode="clip") == numbers))

    def best(self, count: int) -> "Scores":
        """Keep the `count` highest scores, best first. Among equals, the oldest document wins."""
        kept = self
        if count < len(self.values):
            kept = self.where(np.flatnonzero(self.values >= np.partition(self.values, -count)[-count]))
        return kept.where((-kept.values).argsort(kind="stable")[:count])


NO_SCORES = Scores(np.empty(0, np.int64), np.empty(0))


class Keywords:
    """A query's words, and how well each document answers them."""

    def __init__(self, lookup: Lookup, words: Sequence[Word]) -> None:
        # A query's capitals mean nothing.
        self.words = [word._replace(fingerprint=word.fingerprint & SPELLING) for word in words]
        self._lookup, self._documents = lookup, lookup.reader.state.documents
        self._per_length = K1 * B * self._documents / max(lookup.index.total_length(), 1)
        # Stop words count only in a query that has nothing else.
        counted = [word for word in self.words if not word.is_stop] or self.words
        self._repeats, self._pairs = Counter(counted), Counter(pairwise(counted))
        self._postings = lookup.postings(self._affordable())
        self.by_word = {word: self._scored(found, word.fingerprint) for word, found in self._postings.items()}
        """The documents that hold each word, with a score from 0 to 1."""

    def weights(self, imagined: int = 0) -> dict[Word, float]:
        """Each word's IDF, as if the collection had so many more documents that hold none of them."""
        return {word: self._repeats[word] * self._idf(found, imagined) for word, found in self.by_word.items()}

    def scores(self) -> Scores:
        weighted = [(self.by_word[word], weight) for word, weight in self.weights().items()]
        for (first, second), count in self._pairs.most_common(_MOST_PAIRS):
            if first == second or first not in self._postings or second not in self._postings:
                continue
            if len((near := _together(self._postings[first], self._postings[second])).places):
                found = self._scored(near)
                weighted.append((found, PAIR_WEIGHT * count * self._idf(found)))
        return _summed(weighted)

    def of_documents(self, numbers: Ints) -> Doubles:
        """A row for each word, with its score in each of these documents."""
        return np.array([found.of(numbers) for found in self.by_word.values()]).reshape(len(self.by_word), len(numbers))

    def _affordable(self) -> list[Word]:
        """Choose the rarest words that fit the budget. A long query's commonest cost the most and say the least."""
        if len(self._repeats) <= _ALWAYS_AFFORDABLE and not any(word.is_stop for word in self._repeats):
            return list(self._repeats)
        costs = self._lookup.costs([word for word, _ in self._repeats.most_common(_MOST_WORDS)])
        words = sorted(costs, key=costs.__getitem__)
        budget = max(_POSTINGS_BUDGET, self._documents)
        return words[: max(1, int(np.searchsorted(np.cumsum([costs[word] for word in words]), budget, "right")))]

    def _idf(self, found: Scores, imagined: int = 0) -> float:
        holding, documents = len(found.numbers), self._documents + imagined
        return float(math.log(1 + (documents - holding + 0.5) / (holding + 0.5)) ** IDF_POWER)

    def _scored(self, postings: Postings, spelling: int = -1) -> Scores:
        size = len(postings.places)
        numbers, values = np.empty(size, np.int64), np.empty(size)
        count = _saturate(size * _SECONDS_PER_POSTING, *postings, spelling, self._per_length, numbers, values)
        return Scores(numbers[:count], values[:count])


def _together(first: Postings, second: Postings) -> Postings:
    """The occurrences of the rarer word that have the other near them."""
    rarer, other = (first, second) if len(first.places) <= len(second.places) else (second, first)
    kept = np.empty(len(rarer.places), np.int64)
    count = _find_near(len(other.places) * _SECONDS_PER_POSTING, rarer.places, other.places, kept)
    return rarer.where(kept[:count])


def _summed(weighted: Sequence[tuple[Scores, float]]) -> Scores:
    """The two shortest are added up, again and again, so that the long ones are gone through least often."""
    lists = enumerate([*weighted, (NO_SCORES, 1.0)])
    heap = [(len(scores.numbers), at, scores, weight) for at, (scores, weight) in lists]
    heapq.heapify(heap)
    while len(heap) > 1:
        size, at, first, first_weight = heapq.heappop(heap)
        other_size, _, second, second_weight = heap[0]
        size += other_size
        numbers, values = np.empty(size, np.int64), np.empty(size)
        count = _add(size * _SECONDS_PER_POSTING, *first, first_weight, *second, second_weight, numbers, values)
        heapq.heapreplace(heap, (count, at, Scores(numbers[:count], values[:count]), 1.0))
    return heap[0][2]


@Loop
def _saturate(places: Ints, lengths: Ints, spelling: int, per_length: float, numbers: Ints, values: Doubles) -> int:
    """Give each document count / (count + k1 · (1 - b + b · relative length)). Gives how many there are.

    If any occurrence has the query's `spelling`, the others count for less.
    """
    other = 1.0
    for place in places:
        if place & SPELLING == spelling:
            other = OTHER_SPELLING
            break
    written, last, count = -1, -1, 0.0
    for at in range(len(places)):
        number = places[at] >> NUMBER_SHIFT
        written += number != last
        count = count * (number == last) + (1.0 if places[at] & SPELLING == spelling else other)
        numbers[written] = last = number
        values[written] = count / (count + K1 * (1 - B) + per_length * lengths[at])
    return written + 1


@Loop
def _find_near(places: Ints, others: Ints, kept: Ints) -> int:
    """List the places that have one of the others near them. Gives how many there are."""
    count = other = 0
    for at in range(len(places)):
        spot = places[at] >> FINGERPRINT_BITS
        while other + 8 < len(others) and others[other + 8] >> FINGERPRINT_BITS < spot - NEAR:
            other += 8
        while other < len(others) and others[other] >> FINGERPRINT_BITS < spot - NEAR:
            other += 1
        if other < len(others) and others[other] >> FINGERPRINT_BITS <= spot + NEAR:
            kept[count] = at
            count += 1
    return count


@Loop
def _add(
    few: Ints, few_values: Doubles, few_weight: float, many: Ints, many_values: Doubles, many_weight: float,
    numbers: Ints, values: Doubles,
) -> int:  # fmt: skip
    """Merge two lists of scores, each times its weight. Gives how many documents there are."""
    written = at = other = 0
    # It has no branch, which the processor would often guess wrong.
    while at < len(few) and other < len(many):
        takes_few, takes_many = few[at] <= many[other], many[other] <= few[at]
        numbers[written] = min(few[at], many[other])
        values[written] = few_values[at] * few_weight * takes_few + many_values[other] * many_weight * takes_many
        written += 1
        at += takes_few
        other += takes_many
    rest, rest_values, weight = few[at:], few_values[at:], few_weight
    if at == len(few):
        rest, rest_values, weight = many[other:], many_values[other:], many_weight
    for left in lanes(len(rest)):
        numbers[written:][left] = rest[left]
        values[written:][left] = rest_values[left] * weight
    return written + len(rest)
