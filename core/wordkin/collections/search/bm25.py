"""Keyword search: looking up a query's words and phrases in the inverted index, and scoring documents by BM25.

Query words that stand near each other in a document count a little more.
"""

import functools
import heapq
import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
import regex

from wordkin.collections.analyzer import CAPITAL, SPELLING, Analyzer, Word
from wordkin.collections.backend import Reader
from wordkin.collections.filters import parse_filter
from wordkin.collections.index.cache import Indexes
from wordkin.collections.index.keywords import FINGERPRINT_BITS, NUMBER_SHIFT, Postings
from wordkin.collections.search.options import Where
from wordkin.encoders.interface import TextEncoder
from wordkin.errors import InputError
from wordkin.support import lazy
from wordkin.support.arrays import Bools, Doubles, Ints, distinct, held_in, run_starts
from wordkin.support.loops import Loop, lanes
from wordkin.text.folding import folded
from wordkin.text.language import negations
from wordkin.text.markup import without_markup
from wordkin.text.scripts import UNSPACED, UNSPACED_CHARACTER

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

SHORT_QUERY = 10
"""Words in a query whose order counts."""
LONGEST_PHRASE = 1_000
"""Characters in `contains`."""

_MIDDLE_NAMES = 2
# Finding a word's postings within one document takes as long as reading about this many.
_COST_OF_A_DOCUMENT = 30
_LETTER = rf"[[\p{{L}}\p{{M}}]--{UNSPACED}]"
_FIRST_LETTER = lazy.pattern(_LETTER, regex.VERSION1)
# In Korean, a particle may follow.
_LAST_LETTER = lazy.pattern(rf"[{_LETTER}--\p{{Hangul}}]", regex.VERSION1)
_NEEDLESS_SPACE = lazy.pattern(rf"(?<={UNSPACED}) | (?={UNSPACED})")

_Found = TypeVar("_Found", Postings, "Scores")


class Lookup:
    """One query's access to a collection and its index. It reads each term's postings once."""

    def __init__(self, reader: Reader, indexes: Indexes, encoder: TextEncoder | None, filter: Where) -> None:
        self.reader = reader
        self.indexes = indexes
        self.encoder = encoder
        condition = parse_filter(filter)
        self.among = None if condition is None else reader.matching(condition)
        """The documents that the search may give; None for all."""
        self.analyzer = Analyzer.named(reader.state.tokenizer)
        self.index = indexes.keywords(reader, self.analyzer)
        self._of_terms: dict[str, Postings] = {}
        self._of_words: dict[Word, Postings] = {}

    @property
    def size(self) -> int:
        return self.reader.state.documents if self.among is None else len(self.among)

    def allowed(self, found: _Found) -> _Found:
        return found if self.among is None else found.where(held_in(self.among, found.numbers))

    def costs(self, words: Sequence[Word]) -> dict[Word, int]:
        """For each word, about how many postings it has."""
        if not (terms := _terms_of(words)):
            return {}
        counts = dict(zip(terms, self.index.costs(terms), strict=True))
        return {word: sum(counts[term] for term in word.sought) for word in words}

    def postings(self, words: Sequence[Word]) -> dict[Word, Postings]:
        """Where each word stands in any of its forms, or by its parts."""
        if new := [word for word in words if word not in self._of_words]:
            self.of_terms(_terms_of(new))
            self._of_words.update((word, _united(word, self._of_terms)) for word in new)
        return {word: self._of_words[word] for word in words}

    def of_terms(self, terms: Sequence[str]) -> list[Postings]:
        if new := [term for term in terms if term not in self._of_terms]:
            self._of_terms.update(zip(new, self.index.postings(new), strict=True))
        return [self._of_terms[term] for term in terms]

    def postings_of(self, word: Word, within: Ints | None = None) -> Postings:
        """Read a word's postings: all of them, or those `within` a few documents."""
        if within is None:
            return self.postings([word])[word]
        terms = _terms_of([word])
        return _united(word, dict(zip(terms, self.index.postings(terms, within), strict=True)))

    def has_spelling(self, word: Word) -> bool:
        """Whether any document has this very word, and not just another with the same stem."""
        return bool(spelt_as(word, self.postings_of(word)).any())


def spelt_as(word: Word, postings: Postings) -> Bools:
    """Which occurrences are of this very word, and not of another with the same stem."""
    exact: Bools = postings.places & SPELLING == word.fingerprint & SPELLING
    return exact


def _terms_of(words: Sequence[Word]) -> list[str]:
    return list({term: None for word in words for term in word.sought})


def _united(word: Word, of_terms: dict[str, Postings]) -> Postings:
    """A word's postings: those of its forms, and where a document has all its parts or its two halves in a row."""
    found = [of_terms[term] for term in word.forms]
    if word.parts:
        rarest, *others = sorted((of_terms[term] for term in word.parts), key=lambda part: len(part.places))
        found.append(functools.reduce(lambda a, b: a.where(held_in(b.numbers, a.numbers)), others, rarest))
    if word.halves:
        first, second = (of_terms[term] for term in word.halves)
        found.append(first.where(held_in(second.places >> FINGERPRINT_BITS, (first.places >> FINGERPRINT_BITS) + 1)))
    if len(found) == 1:
        return found[0]
    united = Postings(*map(np.concatenate, zip(*found, strict=True)))
    order = np.argsort(united.places, kind="stable")
    return united.where(order[run_starts(united.places[order] >> FINGERPRINT_BITS)])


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
        self._lookup = lookup
        self._documents = lookup.reader.state.documents
        self._per_length = K1 * B * self._documents / max(lookup.index.total_length(), 1)
        # Stop words count only in a query that has nothing else.
        counted = [word for word in self.words if not word.is_stop] or self.words
        self._repeats = Counter(counted)
        self._pairs = Counter(pairwise(counted))
        self._postings = lookup.postings(self._affordable())
        self.by_word = {word: self._scored(found, word.fingerprint) for word, found in self._postings.items()}
        """The documents that hold each word, with a score from 0 to 1."""

    def weights(self, imagined: int = 0) -> dict[Word, float]:
        """Each word's IDF, as if the collection had so many more documents that hold none of them."""
        return {word: self._repeats[word] * self._idf(found, imagined) for word, found in self.by_word.items()}

    def scores(self, without: int = 0) -> Scores:
        """Score the documents that hold any of the words and that the search may give, but for one number."""
        weighted = [(self.by_word[word], weight) for word, weight in self.weights().items()]
        for (first, second), count in self._pairs.most_common(_MOST_PAIRS):
            if first == second or first not in self._postings or second not in self._postings:
                continue
            near = _together(self._postings[first], self._postings[second])
            if len(near.places):
                found = self._scored(near)
                weighted.append((found, PAIR_WEIGHT * count * self._idf(found)))
        scores = self._lookup.allowed(_summed(weighted))
        return scores.where(scores.numbers != without) if without else scores

    def _affordable(self) -> list[Word]:
        """Choose the rarest words that fit the budget. A long query's commonest cost the most and say the least."""
        if len(self._repeats) <= _ALWAYS_AFFORDABLE and not any(word.is_stop for word in self._repeats):
            return list(self._repeats)
        costs = self._lookup.costs([word for word, _ in self._repeats.most_common(_MOST_WORDS)])
        words = sorted(costs, key=costs.__getitem__)
        budget = max(_POSTINGS_BUDGET, self._documents)
        return words[: max(1, int(np.searchsorted(np.cumsum([costs[word] for word in words]), budget, "right")))]

    def _idf(self, found: Scores, imagined: int = 0) -> float:
        holding = len(found.numbers)
        return float(math.log(1 + (self._documents + imagined - holding + 0.5) / (holding + 0.5)) ** IDF_POWER)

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
    """Add up weighted scores: always the two shortest lists, so that the long ones are gone through least often."""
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


def precedence(lookup: Lookup, words: Sequence[Word]) -> Scores:
    """Find a short query's words in order. A document gets 2 if they are spelt alike, and else 1."""
    if not 0 < len(words) <= SHORT_QUERY:
        return NO_SCORES
    found = [occurrences(lookup, list(enumerate(words)))]
    small = negations(lookup.analyzer.tokenizer.language)
    if len(words) == 2 and not any(word.is_stop or word.spelling in small for word in words):
        found += [_with_middle_names(lookup, words[0], words[1], count) for count in range(1, _MIDDLE_NAMES + 1)]
    if not any(len(numbers) for numbers, _ in found):
        return NO_SCORES
    numbers, exact = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(numbers, kind="stable")
    starts = run_starts(numbers[order])
    return Scores(numbers[order[starts]], 1.0 + np.logical_or.reduceat(exact[order], starts))


def containing(lookup: Lookup, phrase: str) -> Ints:
    """The documents that hold a phrase's whole words, whatever their case, accents and the punctuation between."""
    if len(phrase) > LONGEST_PHRASE:
        raise InputError(f"contains takes a phrase of up to {LONGEST_PHRASE:,} characters. Shorten it.", "contains")
    if not (words := lookup.analyzer.words(phrase)):
        raise InputError(f"contains takes a phrase with at least one word, not {phrase!r:.60}.", "contains")
    # Where words end in an unspaced script depends on those around them, so only the text itself can tell.
    indexed = [word for word in words if not UNSPACED_CHARACTER.match(word.spelling)]
    pattern = _pattern(_spelt_out(words))
    numbers = lookup.among
    for word in [word for word in indexed if not word.is_stop] or indexed[:1]:
        holding = lookup.postings_of(word).numbers
        numbers = distinct(holding) if numbers is None else numbers[held_in(holding, numbers)]
    documents = lookup.reader.streamed(lookup.reader.matching(None) if numbers is None else numbers)
    texts = ((number, document.text) for number, document in documents)
    first = folded(words[0].spelling)
    if not indexed and UNSPACED_CHARACTER.match(first):
        texts = ((number, text) for number, text in texts if first in folded(without_markup(text)))
    holding_all = (number for number, text in texts if pattern.search(_spelt_out(lookup.analyzer.words(text))))
    return np.fromiter(holding_all, np.int64)


def _spelt_out(words: Sequence[Word]) -> str:
    """The words, folded, with a space between them unless their script has none."""
    text = folded(" ".join([word.spelling for word in words]))
    return text if text.isascii() else _NEEDLESS_SPACE.sub("", text)


def _pattern(phrase: str) -> regex.Pattern[str]:
    """Match a phrase as whole words. Either end may lie at a joint within a word, as that of 2.10 does in v2.10."""
    before = after = ""
    if phrase[:1].isdigit() or _FIRST_LETTER.match(phrase):
        before = r"(?<!\d[.,]?)" if phrase[0].isdigit() else rf"(?<!{_LETTER})"
    if phrase[-1:].isdigit() or _LAST_LETTER.match(phrase[-1:]):
        after = r"(?![.,]?\d)" if phrase[-1].isdigit() else rf"(?!{_LETTER})"
    return regex.compile(before + regex.escape(phrase) + after, regex.VERSION1, cache_pattern=False)


def occurrences(lookup: Lookup, words: list[tuple[int, Word]]) -> tuple[Ints, Bools]:
    """Find words at their relative positions. Gives each occurrence's document, and whether it is spelt exactly."""
    read = lookup.postings([word for _, word in words if not word.is_stop])
    costs = {word: len(found.places) for word, found in read.items()}
    if not read:
        costs = lookup.costs([word for _, word in words])
    # The rarest words go first, and leave few.
    (first, word), *others = sorted(words, key=lambda one: costs.get(one[1], math.inf))
    left = lookup.postings_of(word)
    exact = spelt_as(word, left)
    for at, word in others:
        if not len(left.places):
            break
        is_narrowed = word.is_stop and _COST_OF_A_DOCUMENT * len(left.places) < lookup.costs([word])[word]
        found = read.get(word) or lookup.postings_of(word, np.unique(left.numbers) if is_narrowed else None)
        left, exact = _followed(left, exact, word, found, at - first)
    return left.numbers, exact


def _with_middle_names(lookup: Lookup, first: Word, last: Word, count: int) -> tuple[Ints, Bools]:
    """Find two capitalised words with `count` others between: Charles John Huffam Dickens is Charles Dickens."""
    left, right = (found.where(found.places & CAPITAL > 0) for found in map(lookup.postings_of, (first, last)))
    left, exact = _followed(left, spelt_as(first, left), last, right, count + 1)
    return left.numbers, exact


def _followed(left: Postings, exact: Bools, word: Word, found: Postings, gap: int) -> tuple[Postings, Bools]:
    """Keep the occurrences that have the `word` so many positions later."""
    if not len(found.places):
        return found, exact[:0]
    wanted = (left.places >> FINGERPRINT_BITS) + gap
    rows = found.places.searchsorted(wanted << FINGERPRINT_BITS)
    kept = np.flatnonzero(found.places.take(rows, mode="clip") >> FINGERPRINT_BITS == wanted)
    return left.where(kept), exact[kept] & spelt_as(word, found.where(rows[kept]))
