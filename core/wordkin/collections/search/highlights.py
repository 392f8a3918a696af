"""Why a hit was found: which of its words answer which words of the query, and where they stand."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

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
    content = [list({word.spelling: None for word, _, _ in own if not word.is_stop}) for own in located]
    closest = _closest_words(wanted, content, encoder) if encoder else [{} for _ in texts]
    found = []
    for text, own, alike in zip(texts, located, closest, strict=True):
        spans, same = defaultdict[str, _Spans](list), _same_words(wanted, own)
        for word, start, end in own:
            spans[word.spelling].append((start, end))
        matches: list[Match] = []
        for word in wanted:
            matches += (_match(text, word, spelling, spans[spelling]) for spelling in same[word])
            if not same[word] and word in alike:
                matches.append(_match(text, word, alike[word][0], spans[alike[word][0]], alike[word][1]))
        small = _small_words_in_order(query, own).items()
        found.append(matches + [_match(text, word, one, at) for (word, one), at in small if word not in asked])
    return found


def _match(text: str, query_word: Word, spelling: str, spans: _Spans, cosine: float | None = None) -> Match:
    whole = [Span(*whole_graphemes(text, start, end)) for start, end in spans[:MOST_SPANS]]
    return Match(query_word.spelling, spelling, "meaning" if cosine else "keyword", cosine or 1.0, whole)


def _same_words(wanted: Sequence[Word], located: _Located) -> dict[Word, list[str]]:
    """For each query word, the spellings in a text that keyword search takes for it."""
    sought, by_term = {term for word in wanted for term in word.forms + word.parts}, defaultdict[str, list[str]](list)
    for word in dict.fromkeys([word for word, _, _ in located if not sought.isdisjoint(word.terms)]):
        for term in word.terms:
            by_term[term].append(word.spelling)
    held = ((word, word.forms + (word.parts if all(map(by_term.get, word.parts)) else ())) for word in wanted)
    return {word: list({one: None for term in terms for one in by_term.get(term, ())}) for word, terms in held}


def _closest_words(
    wanted: Sequence[Word], content: list[list[str]], encoder: TextEncoder
) -> list[dict[Word, tuple[str, float]]]:
    """For each text's words, the closest to each query word and their cosine, if it is close enough."""
    wanted = [word for word in wanted if not word.is_stop]
    spellings = list(dict.fromkeys(chain((word.spelling for word in wanted), *content)))
    places, directions = {one: place for place, one in enumerate(spellings)}, encoder.word_directions(spellings)
    cosines = (directions @ directions[[places[word.spelling] for word in wanted]].T).clip(max=1)

    def closest(words: list[str]) -> dict[Word, tuple[str, float]]:
        own = cosines[[places[word] for word in words]]
        best = zip(wanted, own.argmax(axis=0).tolist(), own.max(axis=0).tolist(), strict=True)
        return {word: (words[at], cosine) for word, at, cosine in best if cosine >= LEAST_COSINE}

    return [closest(words) if words else {} for words in content]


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
