"""Neighbours, analogies and the other queries over word vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from wordkin.arrays import Floats, Ints, best_rows, row_blocks, unit
from wordkin.errors import InputError, require_at_least
from wordkin.words.lexicon import Entry, Lexicon

AnalogyMethod = Literal["3cosadd", "3cosmul"]
DEFAULT_METHOD: AnalogyMethod = "3cosadd"
DEFAULT_K = 10

_COSMUL_EPSILON = 1e-6
# Unit vectors that cancel leave rounding noise about this long, which has no meaningful direction.
_CANCELLED = 1e-5


@dataclass(frozen=True)
class WordVector:
    word: str
    vector: Floats
    known: bool
    count: int | None
    """How often the word occurred in training, or None if an imported file did not say."""


@dataclass(frozen=True)
class WordCount:
    word: str
    count: int | None


@dataclass(frozen=True)
class Neighbor:
    word: str
    score: float


@dataclass(frozen=True)
class Similarity:
    cosine: float
    euclidean: float
    unknown: list[str]
    """Words outside the vocabulary, whose vectors were composed from subwords."""


@dataclass(frozen=True)
class OddOneOut:
    word: str
    ranking: list[Neighbor]
    """Every word with its cosine to the mean of all, the best fit first."""
    unknown: list[str]


@dataclass(frozen=True)
class NeighborQuery:
    """A query that has been checked, and can be searched for together with others."""

    direction: Floats
    excluded: set[int | None]
    """The rows of its own words."""
    k: int

    @property
    def depth(self) -> int:
        return self.k + len(self.excluded)


def neighbor_query(
    lexicon: Lexicon,
    k: int,
    positive: Sequence[str] = (),
    negative: Sequence[str] = (),
    vector: ArrayLike | None = None,
) -> NeighborQuery:
    require_at_least(1, k=k)
    entries = lexicon.require([*positive, *negative])
    if (vector is None) == (not entries):
        raise InputError("Give either words (positive, negative) or a vector.", "positive")
    if vector is None:
        query = np.array([1] * len(positive) + [-1] * len(negative), np.float32) @ _directions(entries)
    else:
        query = _direction_of(vector, lexicon.vectors.dim)
    if (length := np.sqrt(query @ query)) < _CANCELLED:
        raise InputError("The query adds up to a zero vector, which has no neighbours. Change a word or value.")
    return NeighborQuery(query / length, {entry.row for entry in entries}, k)


def nearest(
    lexicon: Lexicon, queries: Sequence[NeighborQuery], exact: bool = False, top_words: int | None = None
) -> list[list[Neighbor]]:
    """Find each query's neighbours. Several queries take less time together than apart."""
    require_at_least(1, top_words=top_words)
    directions, depth = np.array([query.direction for query in queries]), max(query.depth for query in queries)
    found = lexicon.index.search(directions, depth, exact=exact, top=top_words)
    return [_ranked(lexicon, *best, query.excluded, query.k) for best, query in zip(found, queries, strict=True)]


def cosmul(lexicon: Lexicon, words: Sequence[str], k: int, top_words: int | None) -> list[Neighbor]:
    """An analogy's answers by 3CosMul (Levy and Goldberg 2014), which no index can help with."""
    require_at_least(1, k=k, top_words=top_words)
    units, asked = lexicon.vectors.units[:top_words], _directions(entries := lexicon.require(words))
    scores = np.empty(len(units), np.float32)
    for block in row_blocks(*units.shape):
        to_a, to_b, to_c = ((1 + units[block] @ asked.T) / 2).clip(0, 1).T
        scores[block] = to_b * to_c / (to_a + _COSMUL_EPSILON)
    rows = best_rows(scores, k + len(entries))
    return _ranked(lexicon, rows, scores[rows], {entry.row for entry in entries}, k)


def by_fit(lexicon: Lexicon, words: Sequence[str]) -> list[Neighbor]:
    """The words in order of their cosines to the mean of all."""
    if len(entries := lexicon.require(words)) < 3:
        raise InputError(f"An odd one out needs at least 3 words, not {len(entries)}.", "words")
    directions = _directions(entries)
    scores = (directions @ unit(directions.mean(axis=0))).clip(-1, 1)
    return [Neighbor(entries[i].word, float(scores[i])) for i in np.argsort(-scores, kind="stable")]


def _directions(entries: Sequence[Entry]) -> Floats:
    return unit(np.array([entry.vector for entry in entries], np.float32))


def _direction_of(vector: ArrayLike, dim: int) -> Floats:
    values = np.asarray(vector, np.float64)
    if values.shape != (dim,):
        raise InputError(f"The vector has {values.size} values, and the model's have {dim}.", "vector")
    if not np.isfinite(values).all():
        raise InputError("The vector holds NaN or infinity. Send finite numbers.", "vector")
    # Scaled first, since any finite float64 is fair input and few of them fit a float32.
    return unit((values / (np.abs(values).max() or 1)).astype(np.float32))


def _ranked(lexicon: Lexicon, rows: Ints, scores: Floats, excluded: set[int | None], k: int) -> list[Neighbor]:
    pairs = zip(rows.tolist(), scores.tolist(), strict=True)
    return [Neighbor(lexicon.vocabulary[row], score) for row, score in pairs if row not in excluded][:k]
