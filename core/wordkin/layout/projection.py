"""Laying out any list of words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wordkin.arguments import typed
from wordkin.arrays import Floats, unit
from wordkin.layout.reduction import Method, pca, tsne
from wordkin.queryable import Queryable


@dataclass(frozen=True)
class Point:
    word: str
    x: float
    y: float


@dataclass(frozen=True)
class Projection:
    points: list[Point]
    unknown: list[str]
    """Words that have no vector, and so no point."""

    def __iter__(self) -> Iterator[Point]:
        return iter(self.points)


@typed
def project(model: Queryable, words: Iterable[str], method: Method = "pca") -> Projection:
    """Lay out the words that have a vector, in order."""
    known, units = directions_of(model, list(dict.fromkeys(words)))
    places = dict(zip(known, rounded((pca if method == "pca" else tsne)(units)), strict=True))
    points = [Point(word, *places[word]) for word in words if word in places]
    return Projection(points, [word for word in dict.fromkeys(words) if word not in places])


def directions_of(model: Queryable, words: Sequence[str]) -> tuple[list[str], Floats]:
    """Give the words that have a vector, and their vectors at length 1."""
    found = [(word, vector) for word, vector in zip(words, model.vectors(words), strict=True) if vector is not None]
    vectors = np.array([vector for _, vector in found], np.float32).reshape(-1, model.dim)
    return [word for word, _ in found], unit(vectors)


def rounded(places: Floats) -> list[list[float]]:
    listed: list[list[float]] = places.astype(np.float64).round(5).tolist()
    return listed
