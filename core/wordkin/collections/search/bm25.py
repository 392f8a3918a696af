"""BM25 over stemmed terms, with a little more for query terms that stand side by side in a document."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np

from wordkin.arrays import run_starts
from wordkin.collections.analyzer import Terms
from wordkin.collections.backend import Derived, Postings, Reader, TermIndex
from wordkin.collections.inverted_index import hash64
from wordkin.collections.search.scores import NO_SCORES, Scores

K1 = 1.8
B = 0.75
# A little above BM25's 1, which also does some of a stop list's work in languages that have none.
IDF_POWER = 1.25
PAIR_WEIGHT = 0.1

_MOST_TERMS = 1_000
_MOST_PAIRS = 256
_POSTINGS_BUDGET = 250_000
_PLACE_BITS = 24


def keyword_scores(reader: Reader, derived: Derived, query: Terms) -> Scores:
    terms, index = list(map(hash64, query.content or query.stops)), reader.inverted_index(derived)
    repeats = Counter(terms)
    postings = {term: index.postings(term) for term in _affordable(index, derived, repeats)}
    pairs = Counter(pair for pair in pairwise(terms) if pair[0] in postings and pair[1] in postings)
    scored = [_scored(derived, found, repeats[term]) for term, found in postings.items()]
    scored += [
        _scored(derived, _adjacent(postings[first], postings[second]), PAIR_WEIGHT * count)
        for (first, second), count in pairs.most_common(_MOST_PAIRS)
    ]
    numbers, values = map(np.concatenate, zip(NO_SCORES, *scored, strict=True))
    order = np.argsort(numbers, kind="stable")
    starts = run_starts(numbers := numbers[order])
    return Scores(numbers[starts], np.add.reduceat(values[order], starts))


def _affordable(index: TermIndex, derived: Derived, repeats: Counter[int]) -> list[int]:
    """Choose the rarest terms that fit the budget. A long query's commonest cost the most and say the least."""
    wanted = [term for term, _ in repeats.most_common(_MOST_TERMS)]
    frequencies = index.frequencies(np.array(wanted, np.int64))
    terms = sorted(filter(frequencies.get, wanted), key=frequencies.__getitem__)
    spent = np.cumsum([frequencies[term] for term in terms])
    return terms[: np.searchsorted(spent, max(_POSTINGS_BUDGET, derived.documents), "right")]


def _scored(derived: Derived, postings: Postings, weight: float) -> Scores:
    starts = run_starts(postings.numbers)
    counts = np.diff(starts, append=len(postings.numbers))
    idf = math.log(1 + (derived.documents - len(starts) + 0.5) / (len(starts) + 0.5))
    relative_lengths = postings.lengths[starts] * (derived.documents / max(derived.terms, 1))
    saturated = counts / (counts + K1 * (1 - B + B * relative_lengths))
    return Scores(postings.numbers[starts], weight * idf**IDF_POWER * saturated)


def _adjacent(first: Postings, second: Postings) -> Postings:
    wanted, held = (first.numbers << _PLACE_BITS) + first.places + 1, (second.numbers << _PLACE_BITS) + second.places
    followed = held[np.searchsorted(held, wanted).clip(max=len(held) - 1)] == wanted
    return Postings(*(column[followed] for column in first))
