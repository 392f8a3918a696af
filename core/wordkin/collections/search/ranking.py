"""The three ways to rank a collection for a query."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from wordkin.arrays import Doubles, Floats, Ints, held_in
from wordkin.collections.backend import Derived
from wordkin.collections.search.bm25 import Keywords
from wordkin.collections.search.lookup import Lookup
from wordkin.collections.search.phrases import precedence
from wordkin.collections.search.scores import Scores
from wordkin.encoders.interface import TextEncoder

QUERY_SHARE, PRETRAINED_QUERY_SHARE = 0.15, 0.35
FEEDBACK_SHARE = 0.35
FEEDBACK_DOCUMENTS = 5
DESCRIPTIVE_TERMS = 4
"""A query with fewer terms is likely to be a name, for which keywords count for more."""
FIRST_ROUND = 40

_KEYWORD_DEPTH = 100
_DEEPER = 4
# Up to this many documents are hardly slower to read than to ask an index about.
_READ_OUTRIGHT = 1_000
# Hybrid scores lie between -1 and 1.
_HYBRID_RANGE = 2


@dataclass(frozen=True)
class Meaning:
    """A query's embedding, and the documents' embeddings from the same model."""

    encoder: TextEncoder
    vector: Floats
    stored: Derived


@dataclass(frozen=True)
class Ranking:
    """Each way gives its documents best first, in ever longer rounds, so that a caller reads only as far as it needs.

    The order never depends on how far that is. So pages neither overlap nor leave gaps.
    """

    lookup: Lookup
    keywords: Keywords
    among: Ints | None
    """What the filters let through; None for all."""
    without: int = 0
    """The number of a document to leave out."""

    def by_keyword(self) -> Iterator[Scores]:
        scores = self._lifted(self._keyword_scores, self._keyword_scores.values.max(initial=0))
        return self._rounds(lambda depth: scores, len(scores.numbers))

    def by_centroid(self, meaning: Meaning) -> Iterator[Scores]:
        whitening = self.lookup.reader.whitening(meaning.stored)

        def scored(depth: int) -> Scores:
            numbers, found = self._nearest(meaning, depth)
            cosines = whitening.directions(found) @ whitening.directions(meaning.vector)
            return Scores(numbers, cosines.clip(-1, 1).astype(np.float64))

        return self._rounds(scored, self._size)

    def by_both(self, meaning: Meaning) -> Iterator[Scores]:
        """The candidates of either way get both scores, and a third for being like the first few of them."""
        reader, encoder, whitening = self.lookup.reader, meaning.encoder, self.lookup.reader.whitening(meaning.stored)
        terms = len({word.forms[0] for word in self.keywords.words if not word.is_stop})
        trust = encoder.trust * np.clip(terms / DESCRIPTIVE_TERMS, 1 / DESCRIPTIVE_TERMS, 1) ** 0.5
        query_share = trust * (PRETRAINED_QUERY_SHARE if encoder.is_pretrained else QUERY_SHARE)
        feedback_share = trust * FEEDBACK_SHARE
        keywords = self._keyword_scores.times(1 / self._keyword_scores.values.max(initial=1e-30))
        leading, feedback = self._lifted(keywords, 1), list[Floats]()

        def scored(depth: int) -> Scores:
            near, vectors = self._nearest(meaning, depth)
            others = np.setdiff1d(leading.best(max(depth, _KEYWORD_DEPTH)).numbers, near)
            others, more = reader.vectors(meaning.stored, others)
            order = np.argsort(numbers := np.concatenate([near, others]))
            numbers, directions = numbers[order], whitening.directions(np.vstack([vectors, more])[order])
            cosines = directions @ whitening.directions(meaning.vector)
            values = (1 - query_share - feedback_share) * keywords.of(numbers) + query_share * cosines
            feedback[:] = feedback or [_like_the_best(values, directions)]
            return self._lifted(Scores(numbers, values + feedback_share * (directions @ feedback[0])), _HYBRID_RANGE)

        return self._rounds(scored, self._size)

    @property
    def _size(self) -> int:
        return self.lookup.reader.state.documents if self.among is None else len(self.among)

    @functools.cached_property
    def _keyword_scores(self) -> Scores:
        scores = self.keywords.scores()
        if self.among is not None:
            scores = scores.where(held_in(self.among, scores.numbers))
        return scores.where(scores.numbers != self.without) if self.without else scores

    @functools.cached_property
    def _precedence(self) -> Scores:
        return precedence(self.lookup, self.keywords.words)

    def _lifted(self, scores: Scores, step: float) -> Scores:
        """Put the documents that hold the query's words in order above all the others."""
        if not len(self._precedence.numbers):
            return scores
        return Scores(scores.numbers, scores.values + step * self._precedence.of(scores.numbers))

    def _rounds(self, scored: Callable[[int], Scores], size: int) -> Iterator[Scores]:
        """`scored` gives the candidates for the first so many places."""
        depth, given, least = FIRST_ROUND, np.empty(0, np.int64), np.inf
        while True:
            found = scored(depth)
            numbers, values = found.where(~held_in(given, found.numbers)).best(depth - len(given))
            if len(numbers):
                # A deeper look may find a document that an approximate index missed at first.
                yield Scores(numbers, values := values.clip(max=least))
                given, least = np.union1d(given, numbers), values[-1]
            if depth >= size:
                return
            depth *= _DEEPER

    def _nearest(self, meaning: Meaning, count: int) -> tuple[Ints, Floats]:
        reader = self.lookup.reader
        if self._size <= _READ_OUTRIGHT:
            numbers, found = reader.vectors(meaning.stored, reader.matching(None) if self.among is None else self.among)
        else:
            numbers, found = reader.nearest(meaning.stored, meaning.vector, count, self.among)
        kept = np.flatnonzero((numbers != self.without) & found.any(axis=1))
        return numbers[kept], found[kept]


def _like_the_best(values: Doubles, directions: Floats) -> Floats:
    first = np.argsort(-values, kind="stable")[:FEEDBACK_DOCUMENTS]
    # The high power lets one clear winner speak alone.
    weights = values[first].clip(1e-6) ** 8
    return np.asarray(weights @ directions[first] / (weights.sum() or 1), np.float32)
