"""From a ranking's rounds to one page of hits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from wordkin.arrays import Doubles, Ints
from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import Reader
from wordkin.collections.fetching import in_order
from wordkin.collections.filters import fields_of
from wordkin.collections.results import Hit
from wordkin.collections.search.bm25 import Keywords
from wordkin.collections.search.highlights import find_matches
from wordkin.collections.search.scores import NO_SCORES, Scores, joined
from wordkin.collections.search.snippets import best_stretch
from wordkin.encoders.interface import TextEncoder

Rounds = Iterator[Scores]
Rate = Callable[[Ints], Doubles]
"""Gives documents' relevance."""


def relevant(rounds: Rounds, rate: Rate, least: float) -> Rounds:
    """Relevance falls with the rank, if not strictly. So after a whole round below `least`, no more are looked for."""
    for scores in rounds:
        if not (kept := rate(scores.numbers) >= least).any():
            return
        yield scores.where(kept)


def first_of_each(rounds: Rounds, reader: Reader, key: str) -> Rounds:
    """Keep the best document for each value of a metadata key. Documents that have no value all stay."""
    seen = set()
    for scores in rounds:
        documents, kept = reader.documents(np.sort(scores.numbers), 0), []
        for number in scores.numbers.tolist():
            fields = fields_of(documents[number].metadata)
            values = [(value, isinstance(value, bool)) for name, value in fields if name == key and value is not None]
            kept.append((group := frozenset(values) or number) not in seen)
            seen.add(group)
        yield scores.where(np.array(kept))


def page_of(rounds: Rounds, offset: int, k: int) -> tuple[Scores, int | None]:
    """Also gives the offset of the next page, if there is one."""
    scores, end = NO_SCORES, offset + k
    while len(scores.numbers) <= end and (more := next(rounds, None)):
        scores = joined([scores, more])
    return scores.where(slice(offset, end)), end if len(scores.numbers) > end else None


def as_hits(page: Scores, reader: Reader, rate: Rate) -> list[Hit]:
    rows = zip(in_order(reader, page.numbers), page.values.tolist(), rate(page.numbers).tolist(), strict=True)
    return [Hit(one.id, score, relevance, one.text, one.metadata, [], None) for one, score, relevance in rows]


def explained(
    hits: Sequence[Hit], keywords: Keywords, phrase: str | None, analyzer: Analyzer, encoder: TextEncoder | None
) -> list[Hit]:
    """Give each hit its matches, with those of the `phrase` that it must contain, and its snippet."""
    words = keywords.words + [word for word in analyzer.words(phrase or "") if not word.is_stop]
    weights = {word.spelling: weight for word, weight in keywords.weights().items()}
    found = zip(hits, find_matches(words, [hit.text for hit in hits], analyzer, encoder), strict=True)
    return [replace(hit, matches=why, snippet=best_stretch(hit.text, why, weights)) for hit, why in found]
