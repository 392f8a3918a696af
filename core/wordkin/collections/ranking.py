"""The three ways to rank a collection for a query."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from wordkin.arrays import Floats, Ints
from wordkin.collections.backend import Derived, Reader
from wordkin.collections.keywords import keyword_scores
from wordkin.collections.scores import Scores
from wordkin.collections.terms import Analyzer

Mode = Literal["hybrid", "keyword", "centroid"]
DEFAULT_MODE: Mode = "hybrid"

QUERY_SHARE = 0.2
FEEDBACK_SHARE = 0.18
FEEDBACK_DOCUMENTS = 5
TRUSTED_TOKENS = 100_000
"""Vectors trained on less text than this are mostly noise, and get less of their shares."""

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
        return self._keywords(query).best(self.k)

    def by_centroid(self, vectors: Derived, query: Floats) -> Scores:
        frame, (numbers, found) = self.reader.frame(vectors), self._nearest(vectors, query)
        cosines = (frame.directions(found) @ frame.directions(query)).clip(-1, 1)
        return Scores(numbers, cosines.astype(np.float64)).best(self.k)

    def by_both(self, vectors: Derived, query: str, query_vector: Floats, trained_on: int) -> Scores:
        """The candidates of either way get both scores, and a third for being like the first few of them."""
        keywords = self._keywords(query)
        candidates = np.union1d(
            keywords.best(max(self.k, _KEYWORD_DEPTH)).numbers, self._nearest(vectors, query_vector)[0]
        )
        frame, (numbers, found) = self.reader.frame(vectors), self.reader.vectors(vectors, candidates)
        directions = frame.directions(found)
        matched = np.zeros(len(numbers))
        _, here, there = np.intersect1d(numbers, keywords.numbers, assume_unique=True, return_indices=True)
        matched[here] = keywords.values[there] / keywords.values.max(initial=1e-30)
        cosines = directions @ frame.directions(query_vector)
        trust = min(1, trained_on / TRUSTED_TOKENS) ** 0.5
        values = (1 - trust * (QUERY_SHARE + FEEDBACK_SHARE)) * matched + trust * QUERY_SHARE * cosines
        first = np.argsort(-values, kind="stable")[:FEEDBACK_DOCUMENTS]
        # The fourth power lets one clear winner speak alone.
        weights = values[first].clip(1e-6) ** 4
        values += trust * FEEDBACK_SHARE * (directions @ (weights @ directions[first] / (weights.sum() or 1)))
        return Scores(numbers, values).best(self.k)

    def _keywords(self, query: str) -> Scores:
        terms = self.reader.state.terms
        scores = keyword_scores(self.reader, terms, Analyzer.from_recipe(terms.recipe).terms([query])[0])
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
