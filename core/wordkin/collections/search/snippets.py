"""The stretch of a hit's text that is best to show."""

from collections import Counter
from collections.abc import Mapping, Sequence

import regex

from wordkin import lazy
from wordkin.collections.results import Match, Span

SNIPPET = 300
"""Characters, about."""

_SENTENCE_END = r"""(?: \p{Sentence_Terminal}++ ["'\p{Pe}\p{Pf}]*+ (?: \s++ | (?<![\x00-\x7f]) ) | \n\s*+ )"""
# For each end of a snippet, the best places to cut: between sentences, or else between words.
_STARTS = [lazy.pattern(place, regex.VERBOSE) for place in (rf"^|{_SENTENCE_END}", r"\s++")]
_ENDS = [lazy.pattern(place, regex.VERBOSE) for place in (_SENTENCE_END, r"\s++")]
_GRAPHEME = lazy.pattern(r"\X")
_STRING_START = lazy.pattern(r"(?r)[ \n]")
_CONTEXT = 256


def best_stretch(text: str, matches: Sequence[Match], weights: Mapping[str, float]) -> Span:
    """Take the stretch with the most of the query's weight, and widen it to whole sentences if they fit."""
    first, last = _densest(matches, weights)
    spare = max(SNIPPET - (last - first), 0)
    earliest = max(first - max(spare // 2, spare - (len(text) - last)), 0)
    cuts = (cut.end() for place in _STARTS for cut in place.finditer(text, earliest, first) if cut[0] or not earliest)
    start = next(cuts, earliest)
    if (end := max(start + SNIPPET, last)) < len(text):
        # A sentence's end is not worth half of the snippet.
        ends = ([cut.end() for cut in place.finditer(text, max(last, end - SNIPPET // 2), end)] for place in _ENDS)
        end = next(filter(None, ends), [end])[-1]
    return Span(*whole_graphemes(text, start, start + len(text[start:end].rstrip())))


def whole_graphemes(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a span so that it cuts no letter from its marks, and no emoji in two."""
    if text.isascii() or text[max(start - 1, 0) : end + 1].isascii():
        return start, end
    blank = _STRING_START.search(text, max(start - _CONTEXT, 0), start)
    origin = blank.start() if blank else max(start - _CONTEXT, 0)
    bounds = [origin, *(origin + one.end() for one in _GRAPHEME.finditer(text[origin : end + _CONTEXT]))]
    return max(bound for bound in bounds if bound <= start), min(bound for bound in bounds if bound >= end)


def _densest(matches: Sequence[Match], weights: Mapping[str, float]) -> tuple[int, int]:
    """Each query word counts once in a stretch, as much as its best match there. The shortest of equals wins."""
    marks = sorted((span.start, span.end, at) for at, match in enumerate(matches) for span in match.spans)
    best, within, first = (0.0, 0, 0, 0), Counter[int](), 0
    for last, (_, end, at) in enumerate(marks):
        within[at] += 1
        while first < last and (end - marks[first][0] > SNIPPET or within[marks[first][2]] > 1):
            within[gone := marks[first][2]] -= 1
            if not within[gone]:
                del within[gone]
            first += 1
        scores = {matches[one].query_word: matches[one].score for one in sorted(within, key=lambda i: matches[i].score)}
        worth = round(sum(weights.get(word, 0.01) * score**2 for word, score in scores.items()), 9)
        best = max(best, (worth, marks[first][0] - end, -marks[first][0], end))
    return -best[2], best[3]
