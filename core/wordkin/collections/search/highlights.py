"""Why a hit was found: which of its words answer which words of the query."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from wordkin.collections.analyzer import Analyzer
from wordkin.collections.results import Match
from wordkin.encoders.interface import TextEncoder

LEAST_COSINE = 0.5
_MOST_QUERY_WORDS = 64


def find_matches(
    query: str, texts: Sequence[str], analyzer: Analyzer, encoder: TextEncoder | None
) -> list[list[Match]]:
    """For each query word, a text's words with the same stem; failing those, its closest word by the `encoder`."""
    asked = Counter(analyzer.words(query))
    held = [list(dict.fromkeys(analyzer.words(text))) for text in texts]
    stems = analyzer.stems(chain(asked, *held))
    if not asked.keys() & stems.keys():
        return [[Match(word, word, "keyword", 1.0) for word in asked if word in words] for words in map(set, held)]
    wanted = [word for word, _ in asked.most_common() if word in stems][:_MOST_QUERY_WORDS]
    places = {word: place for place, word in enumerate(stems)}
    directions = encoder.word_directions(list(stems)) if encoder else np.zeros((len(stems), 1), np.float32)
    cosines = directions @ directions[[places[word] for word in wanted]].T

    def matches(words: list[str]) -> list[Match]:
        by_stem = defaultdict(list)
        for word in words:
            by_stem[stems[word]].append(word)
        found, own = [], cosines[[places[word] for word in words]]
        for query_word, column in zip(wanted, own.T, strict=True):
            if same := by_stem.get(stems[query_word]):
                found += [Match(query_word, word, "keyword", 1.0) for word in same]
            elif words and column[closest := column.argmax()] >= LEAST_COSINE:
                found.append(Match(query_word, words[closest], "meaning", min(float(column[closest]), 1.0)))
        return found

    return [matches([word for word in words if word in stems]) for words in held]
