"""Why a hit was found: which of its words answer which words of the query, and the best stretch of it to show."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from wordkin import lazy
from wordkin.arrays import Floats
from wordkin.collections.analyzer import Analyzer, Word
from wordkin.collections.results import Match, Span
from wordkin.collections.search.phrases import SHORT_QUERY
from wordkin.collections.search.sieve import sifted
from wordkin.encoders.interface import TextEncoder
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
_Spans = list[tuple[int, int]]
_Alike = dict[str, list[tuple[str, float]]]
"""For a spelling, the query's spellings that are close to it, with their cosines."""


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
    stretches = sifted(readable, sought, directions, LEAST_COSINE, analyzer, encoder)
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
        return Span(*whole_graphemes(text, 0, len(text.rstrip())))
    first, last = _densest(matches, weights)
    spare = max(SNIPPET - (last - first), 0)
    earliest = max(first - max(spare // 2, spare - (len(text) - last)), 0)
    # The best places to cut are between sentences, or else between words.
    cut = earliest and (_SENTENCE_END.search(text, earliest, first) or _WORD_START.search(text, earliest, first))
    start = cut.end() if cut else earliest
    if (end := max(start + SNIPPET, last)) < len(text):
        # A sentence's end is not worth half of the snippet.
        soonest = max(last, end - SNIPPET // 2)
        ends = list(_SENTENCE_END.finditer(text, soonest, end))
        cut = ends[-1] if ends else _LAST_WORD_START.search(text, soonest, end)
        end = cut.end() if cut else end
    return Span(*whole_graphemes(text, start, start + len(text[start:end].rstrip())))


def whole_graphemes(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a span so that it cuts no letter from its marks, and no emoji in two."""
    if text.isascii() or text[max(start - 1, 0) : end + 1].isascii():
        return start, end
    blank = _STRING_START.search(text, max(start - _CONTEXT, 0), start)
    origin = blank.start() if blank else max(start - _CONTEXT, 0)
    bounds = [origin, *(origin + one.end() for one in _GRAPHEME.finditer(text[origin : end + _CONTEXT]))]
    return max(bound for bound in bounds if bound <= start), min(bound for bound in bounds if bound >= end)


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
    whole = [Span(*whole_graphemes(text, start, end)) for start, end in spans[:MOST_SPANS]]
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
    found, forms = defaultdict(list), [set(word.forms) for word in query]
    for first in range(len(located) - len(query) + 1):
        if all(not own.isdisjoint(located[first + at][0].terms) for at, own in enumerate(forms)):
            for query_word, (word, start, end) in zip(query, located[first : first + len(query)], strict=True):
                found[query_word, word.spelling].append((start, end))
    return found


def _densest(matches: Sequence[Match], weights: Mapping[str, float]) -> tuple[int, int]:
    """Each query word counts once in a stretch, as much as its best match there. The shortest of equals wins."""
    marks = sorted([(span.start, span.end, at) for at, match in enumerate(matches) for span in match.spans])
    worths = [(match.query_word, weights.get(match.query_word, 0.01) * match.score**2) for match in matches]
    best, first = (0.0, 0, 0, 0), 0
    within: dict[int, int] = {}
    for last, (_, end, at) in enumerate(marks):
        within[at] = within.get(at, 0) + 1
        while first < last and (end - marks[first][0] > SNIPPET or within[marks[first][2]] > 1):
            within[gone := marks[first][2]] -= 1
            if not within[gone]:
                del within[gone]
            first += 1
        # Sorted, so that each query word keeps its best.
        worth = math.fsum(dict(sorted(map(worths.__getitem__, within))).values())
        best = max(best, (worth, marks[first][0] - end, -marks[first][0], end))
    return -best[2], best[3]
