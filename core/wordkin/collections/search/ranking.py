"""The three ways to rank a collection for a query."""

from dataclasses import dataclass

import numpy as np

from wordkin.arrays import Floats, Ints
from wordkin.collections.analyzer import Analyzer, Terms
from wordkin.collections.backend import Derived, Reader
from wordkin.collections.search.bm25 import keyword_scores
from wordkin.collections.search.scores import Scores
from wordkin.encoders.interface import TextEncoder

QUERY_SHARE, PRETRAINED_QUERY_SHARE = 0.15, 0.35
FEEDBACK_SHARE = 0.35
FEEDBACK_DOCUMENTS = 5
DESCRIPTIVE_TERMS = 4
"""A query with fewer terms is likely to be a name, for which keywords count for more."""

_KEYWORD_DEPTH = 100
_VECTOR_DEPTH = 40
# Up to this many filtered documents are quicker to read than to ask an index about.
_READ_OUTRIGHT = 1_000


@dataclass(frozen=True)
class Ranking:
    """Each method gives the best `k` documents, best first."""

    reader: Reader
    k: int
    among: Ints | None
    """What the filter lets through; None for all."""
    without: int = 0
    """The number of a document to leave out."""

    def by_keyword(self, query: str) -> Scores:
        return self._keywords(self._terms(query)).best(self.k)

    def by_centroid(self, vectors: Derived, query: Floats) -> Scores:
        whitening, (numbers, found) = self.reader.whitening(vectors), self._nearest(vectors, query)
        cosines = (whitening.directions(found) @ whitening.directions(query)).clip(-1, 1)
        return Scores(numbers, cosines.astype(np.float64)).best(self.k)

    def by_both(self, vectors: Derived, query: str, query_vector: Floats, encoder: TextEncoder) -> Scores:
        """The candidates of either way get both scores, and a third for being like the first few of them."""
        keywords = self._keywords(terms := self._terms(query))
        trust = encoder.trust * np.clip(len(set(terms.content)) / DESCRIPTIVE_TERMS, 1 / DESCRIPTIVE_TERMS, 1) ** 0.5
        query_share = PRETRAINED_QUERY_SHARE if encoder.is_pretrained else QUERY_SHARE
        candidates = np.union1d(
            keywords.best(max(self.k, _KEYWORD_DEPTH)).numbers, self._nearest(vectors, query_vector)[0]
        )
        whitening, (numbers, found) = self.reader.whitening(vectors), self.reader.vectors(vectors, candidates)
        directions = whitening.directions(found)
        matched = np.zeros(len(numbers))
        _, here, there = np.intersect1d(numbers, keywords.numbers, assume_unique=True, return_indices=True)
        matched[here] = keywords.values[there] / keywords.values.max(initial=1e-30)
        cosines = directions @ whitening.directions(query_vector)
        values = (1 - trust * (query_share + FEEDBACK_SHARE)) * matched + trust * query_share * cosines
        first = np.argsort(-values, kind="stable")[:FEEDBACK_DOCUMENTS]
        # The high power lets one clear winner speak alone.
        weights = values[first].clip(1e-6) ** 8
        values += trust * FEEDBACK_SHARE * (directions @ (weights @ directions[first] / (weights.sum() or 1)))
        return Scores(numbers, values).best(self.k)

    def _terms(self, query: str) -> Terms:
        return Analyzer.from_recipe(self.reader.state.terms.recipe).terms([query])[0]

    def _keywords(self, query: Terms) -> Scores:
        scores = keyword_scores(self.reader, self.reader.state.terms, query)
        if self.among is not None:
            scores = scores.where(np.isin(scores.numbers, self.among, assume_unique=True))
        return scores.where(scores.numbers != self.without)

    def _nearest(self, vectors: Derived, query: Floats) -> tuple[Ints, Floats]:
        if self.among is not None and len(self.among) <= _READ_OUTRIGHT:
            numbers, found = self.reader.vectors(vectors, self.among)
        else:
            numbers, found = self.reader.nearest(vectors, query, max(self.k + 1, _VECTOR_DEPTH), self.among)
        kept = np.flatnonzero((numbers != self.without) & found.any(axis=1))
        return numbers[kept], found[kept]
