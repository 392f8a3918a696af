"""Why a hit was found: which of its words answer which words of the query, and where they stand."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from wordkin.collections.analyzer import Analyzer
from wordkin.collections.results import Match, Span
from wordkin.collections.search.phrases import SHORT_QUERY
from wordkin.collections.search.snippets import whole_graphemes
from wordkin.collections.word_forms import Word
from wordkin.encoders.interface import TextEncoder

LEAST_COSINE = 0.5
MOST_QUERY_WORDS = 64
MOST_SPANS = 1_000

_Located = list[tuple[Word, int, int]]
_Spans = list[tuple[int, int]]


def find_matches(
    query: Sequence[Word], texts: Sequence[str], analyzer: Analyzer, encoder: TextEncoder | None
) -> list[list[Match]]:
    """For each query word, a text's words that keywords match; failing those, its closest word by the `encoder`."""
    asked = Counter(word for word in query if not word.is_stop) or Counter(query)
    wanted = [word for word, _ in asked.most_common(MOST_QUERY_WORDS)]
    located = [list(analyzer.located(text)) for text in texts]
    content = (word.spelling for word in chain(wanted, (word for own in located for word, _, _ in own)))
    places = {spelling: place for place, spelling in enumerate(dict.fromkeys(content))}
    directions = encoder.word_directions(list(places)) if encoder else np.zeros((len(places), 1), np.float32)
    cosines = directions @ directions[[places[word.spelling] for word in wanted]].T

    def matches(text: str, own: _Located) -> list[Match]:
        def match(query_word: Word, spelling: str, at: _Spans, cosine: float | None = None) -> Match:
            whole = [Span(*whole_graphemes(text, *span)) for span in at[:MOST_SPANS]]
            return Match(query_word.spelling, spelling, "meaning" if cosine else "keyword", cosine or 1.0, whole)

        spans, by_term = defaultdict[str, _Spans](list), defaultdict[str, list[str]](list)
        for word, start, end in own:
            spans[word.spelling].append((start, end))
        distinct = dict.fromkeys(word for word, _, _ in own)
        for word in distinct:
            for term in word.terms:
                by_term[term].append(word.spelling)
        found, others = [], [word.spelling for word in distinct if not word.is_stop]
        for query_word, column in zip(wanted, cosines[[places[word] for word in others]].T, strict=True):
            terms = query_word.forms + (query_word.parts if all(map(by_term.__contains__, query_word.parts)) else ())
            if same := dict.fromkeys(one for term in terms for one in by_term.get(term, ())):
                found += [match(query_word, one, spans[one]) for one in same]
            elif others and not query_word.is_stop and column[closest := column.argmax()] >= LEAST_COSINE:
                found.append(match(query_word, others[closest], spans[others[closest]], min(float(column[closest]), 1)))
        small = _small_words_in_order(query, own).items()
        return found + [match(query_word, one, at) for (query_word, one), at in small if query_word not in asked]

    return list(map(matches, texts, located))


def _small_words_in_order(query: Sequence[Word], located: _Located) -> dict[tuple[Word, str], _Spans]:
    """A stop word is marked only where the text holds all of a short query."""
    found = defaultdict(list)
    if len(query) <= SHORT_QUERY and any(word.is_stop for word in query):
        forms = [set(word.forms) for word in query]
        for first in range(len(located) - len(query) + 1):
            if all(not own.isdisjoint(located[first + at][0].terms) for at, own in enumerate(forms)):
                for query_word, (word, start, end) in zip(query, located[first : first + len(query)], strict=True):
                    found[query_word, word.spelling].append((start, end))
    return found
