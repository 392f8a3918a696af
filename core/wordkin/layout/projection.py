"""Laying out any list of words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from wordkin.arrays import Floats, unit
from wordkin.errors import require_one_of
from wordkin.layout.reduction import Method, pca, tsne
from wordkin.model import Model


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


def project(model: Model, words: Iterable[str], method: Method = "pca") -> Projection:
    """Lay out the words that have a vector, in order."""
    require_one_of(Method, method=method)
    asked = [words] if isinstance(words, str) else list(words)
    known, units = directions_of(model, list(dict.fromkeys(asked)))
    places = dict(zip(known, rounded((pca if method == "pca" else tsne)(units)), strict=True))
    points = [Point(word, *places[word]) for word in asked if word in places]
    return Projection(points, [word for word in dict.fromkeys(asked) if word not in places])


def directions_of(model: Model, words: Sequence[str]) -> tuple[list[str], Floats]:
    """Give the words that have a vector, and their vectors at length 1."""
    found = [(word, entry) for word, entry in zip(words, model.lexicon.entries(words), strict=True) if entry]
    vectors = np.array([entry.vector for _, entry in found], np.float32).reshape(-1, model.dim)
    return [word for word, _ in found], unit(vectors)


def rounded(places: Floats) -> list[list[float]]:
    listed: list[list[float]] = places.astype(np.float64).round(5).tolist()
    return listed
