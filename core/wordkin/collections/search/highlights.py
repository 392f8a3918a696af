"""Why a hit was found: which of its words answer which words of the query, and the best stretch of it to show."""

import math
import threading
import weakref
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise

import numpy as np

from wordkin.collections.analyzer import Analyzer, Word
from wordkin.collections.index.keywords import hashed
from wordkin.collections.results import Match, Span
from wordkin.collections.search.bm25 import SHORT_QUERY
from wordkin.encoders.interface import TextEncoder
from wordkin.support import forks, lazy
from wordkin.support.arrays import Bools, Bytes, Floats, Ids, Ints
from wordkin.support.loops import Gate, Loop
from wordkin.text.interning import END, Interner, encoded
from wordkin.text.markup import masked

LEAST_COSINE = 0.5
MOST_QUERY_WORDS = 64
MOST_SPANS = 1_000
SNIPPET = 300
"""Characters, about."""

_SENTENCE_END = lazy.pattern(
    r"""(?x) (?: \p{Sentence_Terminal}++ ["'\p{Pe}\p{Pf}]*+ (?: \s++ | (?<![\x00-\x7f]) ) | \n\s*+ )"""
)
_WORD_START, _LAST_WORD_START = lazy.pattern(r"\s++"), lazy.pattern(r"(?r)\s")
_GRAPHEME = lazy.pattern(r"\X")
_STRING_START = lazy.pattern(r"(?r)[ \n]")
_CONTEXT = 256

_Located = list[tuple[Word, int, int]]
_Spans = list[Sequence[int]]
"""Each is a start and an end."""
_Alike = dict[str, list[tuple[str, float]]]
"""For a spelling, the query's spellings that are close to it, with their cosines."""

_SECONDS_PER_CHARACTER = 2e-7
"""What it takes to look at every string."""
_MOST_STRINGS, _MOST_CHARACTERS = 500_000, 2**22
_ROW = 2**22 - 1
"""The bits of a value that hold a row. A stop word has 0 there, and a word that the model does not list has 1."""

_gate = Gate()
_sieves = weakref.WeakKeyDictionary[object, dict[Analyzer, "_Sieve"]]()


def find_matches(
    query: Sequence[Word], texts: Sequence[str], analyzer: Analyzer, encoder: TextEncoder | None, by_meaning: bool
) -> list[list[Match]]:
    """For each query word, a text's words that keywords match; failing those, its closest word `by_meaning`."""
    asked = Counter(word for word in query if not word.is_stop) or Counter(query)
    wanted = [word for word, _ in asked.most_common(MOST_QUERY_WORDS)]
    sought = {term for word in wanted for term in word.sought}
    spellings = list({word.spelling: None for word in wanted if not word.is_stop})
    directions = encoder.word_directions(spellings) if encoder and by_meaning and spellings else None
    readable = list(map(masked, texts))
    stretches = _sifted(readable, sought, directions, analyzer, encoder)
    located = list(map(analyzer.located, readable, stretches))
    alike = _alike(spellings, directions, located, encoder) if encoder and directions is not None else {}
    has_small_words = len(query) <= SHORT_QUERY and any(word.is_stop for word in query)
    found = []
    for text, own in zip(texts, located, strict=True):
        matches = _matches(text, wanted, own, alike)
        if has_small_words and len({one.query_word for one in matches}) == len({word.spelling for word in wanted}):
            small = _in_order(query, analyzer.located(text)).items()
            matches += [_match(text, word, spelling, spans) for (word, spelling), spans in small if word not in asked]
        found.append(matches)
    return found


def best_stretch(text: str, matches: Sequence[Match], weights: Mapping[str, float]) -> Span:
    """Take the stretch with the most of the query's weight, and widen it to whole sentences if they fit."""
    if len(text) <= SNIPPET:
        return _whole_graphemes(text, 0, len(text.rstrip()))
    first, last = _densest(matches, weights)
    spare = max(SNIPPET - (last - first), 0)
    earliest = max(first - max(spare // 2, spare - (len(text) - last)), 0)
    # The best places to cut are between sentences, or else between words.
    cut = earliest and (_SENTENCE_END.search(text, earliest, first) or _WORD_START.search(text, earliest, first))
    start = cut.end() if cut else earliest
    end = max(start + SNIPPET, last)
    if end < len(text):
        # A sentence's end is not worth half of the snippet.
        soonest = max(last, end - SNIPPET // 2)
        ends = list(_SENTENCE_END.finditer(text, soonest, end))
        cut = ends[-1] if ends else _LAST_WORD_START.search(text, soonest, end)
        end = cut.end() if cut else end
    return _whole_graphemes(text, start, start + len(text[start:end].rstrip()))


def _whole_graphemes(text: str, start: int, end: int) -> Span:
    """Widen a span so that it cuts no letter from its marks, and no emoji in two."""
    if text.isascii() or text[max(start - 1, 0) : end + 1].isascii():
        return Span(start, end)
    blank = _STRING_START.search(text, max(start - _CONTEXT, 0), start)
    origin = blank.start() if blank else max(start - _CONTEXT, 0)
    bounds = [origin, *(origin + one.end() for one in _GRAPHEME.finditer(text[origin : end + _CONTEXT]))]
    return Span(max(bound for bound in bounds if bound <= start), min(bound for bound in bounds if bound >= end))


def _matches(text: str, wanted: Sequence[Word], located: _Located, alike: _Alike) -> list[Match]:
    spans: dict[str, _Spans] = {}
    by_term: dict[str, dict[str, None]] = {}
    for word, start, end in located:
        spans.setdefault(word.spelling, []).append((start, end))
        for term in word.terms:
            by_term.setdefault(term, {})[word.spelling] = None
    closest: dict[str, tuple[str, float]] = {}
    for spelling in spans if alike else ():
        for asked, cosine in alike.get(spelling, ()):
            if asked not in closest or cosine > closest[asked][1]:
                closest[asked] = spelling, cosine
    matches = []
    for word in wanted:
        parts = word.parts or word.halves
        terms = word.forms + parts if parts and all(map(by_term.get, parts)) else word.forms
        if not by_term.keys().isdisjoint(terms):
            for spelling in dict.fromkeys(chain.from_iterable([by_term.get(term, ()) for term in terms])):
                matches.append(_match(text, word, spelling, spans[spelling]))
        elif word.spelling in closest:
            spelling, cosine = closest[word.spelling]
            matches.append(_match(text, word, spelling, spans[spelling], cosine))
    return matches


def _match(text: str, query_word: Word, spelling: str, spans: _Spans, cosine: float | None = None) -> Match:
    whole = [_whole_graphemes(text, start, end) for start, end in spans[:MOST_SPANS]]
    return Match(query_word.spelling, spelling, "meaning" if cosine else "keyword", cosine or 1.0, whole)


def _alike(asked: list[str], directions: Floats, located: list[_Located], encoder: TextEncoder) -> _Alike:
    held = list({word.spelling for own in located for word, _, _ in own if not word.is_stop})
    # Unlike a matrix product, this does not round a row differently for the rows beside it.
    cosines = np.einsum("hi,ai->ha", encoder.word_directions(held), directions)
    rows, columns = np.nonzero(cosines >= LEAST_COSINE)
    alike: _Alike = {}
    for row, column, cosine in zip(rows.tolist(), columns.tolist(), cosines[rows, columns].tolist(), strict=True):
        alike.setdefault(held[row], []).append((asked[column], min(cosine, 1.0)))
    return alike


def _in_order(query: Sequence[Word], located: _Located) -> dict[tuple[Word, str], _Spans]:
    """Find all of a short query in a text. Only there are its stop words marked."""
    found = defaultdict[tuple[Word, str], _Spans](list)
    forms = [set(word.forms) for word in query]
    for first in range(len(located) - len(query) + 1):
        if all(not own.isdisjoint(located[first + at][0].terms) for at, own in enumerate(forms)):
            for query_word, (word, start, end) in zip(query, located[first : first + len(query)], strict=True):
                found[query_word, word.spelling].append((start, end))
    return found


def _densest(matches: Sequence[Match], weights: Mapping[str, float]) -> tuple[int, int]:
    """Find the stretch worth most, or the shortest of equals. Each query word counts once, by its best match there."""
    marks = sorted([(span.start, span.end, at) for at, match in enumerate(matches) for span in match.spans])
    worths = [(match.query_word, weights.get(match.query_word, 0.01) * match.score**2) for match in matches]
    best = 0.0, 0, 0, 0
    first = 0
    within: dict[int, int] = {}
    for last, (_, end, at) in enumerate(marks):
        within[at] = within.get(at, 0) + 1
        while first < last and (end - marks[first][0] > SNIPPET or within[marks[first][2]] > 1):
            gone = marks[first][2]
            within[gone] -= 1
            if not within[gone]:
                del within[gone]
            first += 1
        # Sorted, so that each query word keeps its best.
        worth = math.fsum(dict(sorted(map(worths.__getitem__, within))).values())
        best = max(best, (worth, marks[first][0] - end, -marks[first][0], end))
    return -best[2], best[3]


def _sifted(
    texts: list[str], terms: set[str], directions: Floats | None, analyzer: Analyzer, encoder: TextEncoder | None
) -> list[_Spans]:
    """For each text, spans that take in every word that has one of the terms, or is close to one of the directions."""
    characters = sum(map(len, texts))
    if characters <= _MOST_CHARACTERS and _gate.expect(characters * _SECONDS_PER_CHARACTER, lambda: _warm_up(analyzer)):
        own = _sieves.setdefault(encoder or analyzer, {})
        if analyzer not in own or own[analyzer].is_spent:
            own[analyzer] = _Sieve(analyzer, encoder)
        if (spans := own[analyzer].spans(texts, terms, directions)) is not None:
            return spans
    return [[[0, len(text)]] for text in texts]


def _warm_up(analyzer: Analyzer) -> None:
    _Sieve(analyzer, None).spans(["a"], {"a"}, None)


class _Sieve:
    """Picks out the few strings of a text that may match, by compiled loops.

    A string's values are its terms: most of each one's hash, and its word's row in the model plus 2.
    """

    def __init__(self, analyzer: Analyzer, encoder: TextEncoder | None) -> None:
        self.is_spent = False
        self._analyzer = analyzer
        self._encoder = weakref.proxy(encoder) if encoder else None
        self._interner = Interner(self._cut, dtype=np.int64)
        self._learning = threading.Lock()
        self._is_broken = False

    def spans(self, texts: list[str], terms: set[str], directions: Floats | None) -> list[_Spans] | None:
        strings = self._interner.look_up(encoded(texts))
        if len(strings.missing):
            with forks.held_off(), self._learning:
                if self._is_broken:
                    self.is_spent = True
                    return None
                # It stays so if anything interrupts the learning.
                self._is_broken = True
                self._interner.learn(strings)
                self._is_broken = False
                self.is_spent = len(self._interner) + len(self._interner.terms.array) // 4 > _MOST_STRINGS
        values, firsts = self._interner.terms_of(strings.numbers, slice(None))
        is_close = np.zeros(len(values), bool)
        if directions is not None and self._encoder:
            rows = values & _ROW
            # Only a model with word pieces has a direction for a word that it does not list.
            is_close = (rows == _ROW) | (rows == 1) & self._encoder.is_pretrained
            listed = np.flatnonzero(rows > 1)
            cosines = directions @ self._encoder.word_units.take(rows[listed] - 2, axis=0).T
            is_close[listed] |= cosines.max(axis=0) >= LEAST_COSINE - 1e-4
        wanted = np.array([hashed(term) | _ROW for term in terms], np.int64)
        spans = np.empty((len(strings.spans), 2), np.int64)
        ends = np.zeros(len(texts) + 1, np.int64)
        _choose.compiled(strings.text, strings.spans, strings.starts, values, firsts, wanted, is_close, spans, ends)
        chosen = spans[: ends[-1]].tolist()
        return [chosen[start:end] for start, end in pairwise(ends.tolist())]

    def _cut(self, strings: list[str]) -> tuple[list[int], list[int]]:
        words: list[Word] = []
        sizes = []
        for string in strings:
            own = [word for part in string.split() for word in self._analyzer.cut(part).words]
            words += own
            sizes.append(sum([len(word.terms) for word in own]))
        spellings = [word.spelling for word in words]
        rows = (self._encoder.word_rows(spellings) + 2).tolist() if self._encoder else [1] * len(words)
        marks = [0 if word.is_stop else min(row, _ROW) for word, row in zip(words, rows, strict=True)]
        values = [hashed(term) & ~_ROW | mark for word, mark in zip(words, marks, strict=True) for term in word.terms]
        return values, sizes


@Loop
def _choose(
    text: Bytes, strings: Ids, starts: Ints, values: Ints, firsts: Ints, wanted: Ints, is_close: Bools, spans: Ints,
    ends: Ints,
) -> None:  # fmt: skip
    """Give the spans, in characters of its own text, of each string with a value that is wanted or close."""
    count = byte = 0
    for own in range(len(starts) - 1):
        characters = 0
        for string in range(starts[own], starts[own + 1]):
            is_chosen = False
            for at in range(firsts[string], firsts[string + 1]):
                is_chosen |= is_close[at]
                for value in wanted:
                    is_chosen |= values[at] | _ROW == value
            if not is_chosen:
                continue
            for side in range(2):
                while byte < strings[string, side]:
                    characters += text[byte] & 0xC0 != 0x80
                    byte += 1
                spans[count, side] = characters
            count += 1
        while text[byte] != END:
            byte += 1
        byte += 1
        ends[own + 1] = count
