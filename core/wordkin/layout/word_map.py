"""Laying out words in the plane by PCA or t-SNE: any list of them, or a model's most frequent ones, in clusters.

The points lie between -1 and 1, and are the same every time.
"""

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
import platformdirs

from wordkin.errors import InputError, WordkinError
from wordkin.index import centres
from wordkin.model import Model
from wordkin.queryable import Queryable
from wordkin.support import lazy
from wordkin.support.arguments import typed
from wordkin.support.arrays import Floats, Ints, best_rows, unit
from wordkin.support.cores import start_module

Method = Literal["pca", "tsne"]

_FEWEST_FOR_TSNE = 5
# With more, all distances are much alike, and the map is one even ball.
_TSNE_DIMENSIONS = 50

filelock = lazy.module("filelock")

DEFAULT_WORDS = 5_000
MOST_WORDS = 20_000

# Of middling lightness, to stand out on both white and black.
_COLOURS = "#3b82d6 #e8833a #2fa876 #d9537a #8f6bd8 #c9a21b #22a5bd #b8603e #7fa630 #cb62c4 #7d8aa3 #e0524a".split()  # noqa: SIM905
_WORDS_PER_CLUSTER = 8
_NAMING_WORDS = 3
_ANCHORS = 6
_SAME_REGION = 0.12


def pca(rows: Floats) -> Floats:
    """Lay rows out by PCA. It is linear, so parallel differences stay parallel."""
    return _fitted(_components(rows, 2))


def tsne(rows: Floats) -> Floats:
    """Lay rows out by t-SNE, which keeps neighbours together. It takes a second or two for every thousand rows.

    It runs in a process of its own, which keeps scikit-learn's memory and its second OpenMP out of a server.
    """
    if len(np.unique(rows, axis=0)) < _FEWEST_FOR_TSNE:
        return pca(rows)
    reduced = unit(_components(rows, _TSNE_DIMENSIONS))
    with start_module("wordkin.layout.tsne", *reduced.shape, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1") as process:
        assert process.stdin
        assert process.stdout
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(reduced.tobytes())
            process.stdin.flush()
        # Its input stays open meanwhile: that is how it knows that this process is still here.
        found = process.stdout.read()
    if len(found) != 8 * len(rows):
        raise WordkinError(f"t-SNE stopped with status {process.returncode}, perhaps for lack of memory. Try PCA.")
    return _fitted(np.frombuffer(found, np.float32).reshape(-1, 2))


def _components(rows: Floats, count: int) -> Floats:
    found = np.zeros((len(rows), count), np.float32)
    if len(rows):
        left, sizes, _ = np.linalg.svd(rows - rows.mean(axis=0, dtype=np.float64), full_matrices=False)
        scores = left[:, :count] * sizes[:count]
        # An axis's sign is arbitrary, so the first row settles it.
        found[:, : scores.shape[1]] = scores * np.where(scores[0] > 0, -1, 1)
    return found


def _fitted(points: Floats) -> Floats:
    if not len(points):
        return points
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    return np.asarray(centred / max(np.abs(centred).max(), 1e-6), np.float32)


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
    known, units = _directions_of(model, list(dict.fromkeys(words)))
    places = dict(zip(known, _rounded((pca if method == "pca" else tsne)(units)), strict=True))
    points = [Point(word, *places[word]) for word in words if word in places]
    return Projection(points, [word for word in dict.fromkeys(words) if word not in places])


def _directions_of(model: Queryable, words: Sequence[str]) -> tuple[list[str], Floats]:
    """Give the words that have a vector, and their vectors at length 1."""
    found = [(word, vector) for word, vector in zip(words, model.vectors(words), strict=True) if vector is not None]
    vectors = np.array([vector for _, vector in found], np.float32).reshape(-1, model.dim)
    return [word for word, _ in found], unit(vectors)


def _rounded(places: Floats) -> list[list[float]]:
    listed: list[list[float]] = places.astype(np.float64).round(5).tolist()
    return listed


@dataclass(frozen=True)
class MapPoint(Point):
    cluster: int


@dataclass(frozen=True)
class Cluster:
    words: list[str]
    """A few frequent and typical words, which name the cluster."""
    size: int
    colour: str


@dataclass(frozen=True)
class WordMap:
    words: list[str]
    units: Floats
    groups: Ints
    clusters: list[Cluster]
    method: Method
    places: Floats
    cache: Path | None
    """Where its t-SNE layout is kept, if it is of the most frequent words."""

    @classmethod
    def of(cls, model: Queryable, words: int | Sequence[str] = DEFAULT_WORDS) -> Self:
        """Lay out the listed words, or that many of the most frequent, by PCA, which is quick."""
        listed = model.vocabulary.words(words) if isinstance(words, int) else list(dict.fromkeys(words))
        if not 1 <= len(listed) <= MOST_WORDS:
            raise InputError(f"A map has 1 to {MOST_WORDS:,} words, not {len(listed):,}.", "words")
        units = unit(model[listed])
        cache = platformdirs.user_cache_path("wordkin") / "maps" / f"{model.id}-{len(listed)}.f32"
        groups, clusters = _clustered(listed, units)
        return cls(listed, units, groups, clusters, "pca", pca(units), cache if isinstance(words, int) else None)

    def by_tsne(self) -> Self:
        """Lay it out by t-SNE. Where the cache is writable, one process does that while the others wait for it."""
        if self.cache is None:
            return self._at(tsne(self.units))
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):
                self.cache.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(filelock.FileLock(self.cache.with_suffix(".lock")))
            if kept := self.as_kept():
                return kept
            places = tsne(self.units)
            with contextlib.suppress(OSError):
                places.tofile(self.cache)
            return self._at(places)

    def as_kept(self) -> Self | None:
        """The map by t-SNE, if the cache has it."""
        with contextlib.suppress(OSError):
            if self.cache and len(kept := np.fromfile(self.cache, np.float32)) == 2 * len(self.words):
                return self._at(kept.reshape(-1, 2))
        return None

    def _at(self, places: Floats) -> Self:
        return dataclasses.replace(self, method="tsne", places=places)

    def points(self) -> list[MapPoint]:
        rows = zip(self.words, _rounded(self.places), self.groups.tolist(), strict=True)
        return [MapPoint(word, x, y, group) for word, (x, y), group in rows]

    def points_for(self, model: Model, words: Sequence[str]) -> list[MapPoint]:
        """Place the words that have a vector. One that is not on the map goes among its nearest that are."""
        points = []
        for word, direction in zip(*_directions_of(model, words), strict=True):
            cosines = self.units @ direction
            row = model.lexicon.row(word)
            rows = np.array([row]) if row is not None and row < len(self.words) else best_rows(cosines, _ANCHORS)
            # Between two far regions lie only unrelated words, so the nearest word's region wins.
            rows = rows[np.linalg.norm(self.places[rows] - self.places[rows[0]], axis=1) < _SAME_REGION]
            x, y = _rounded(np.average(self.places[rows], axis=0, weights=np.exp(10 * cosines[rows]))[None])[0]
            points.append(MapPoint(word, x, y, int(self.groups[rows[0]])))
        return points


def _clustered(words: list[str], units: Floats) -> tuple[Ints, list[Cluster]]:
    """Give each word's cluster, and the clusters with the largest first."""
    centred = unit(units - units.mean(axis=0))
    cosines = centred @ centres(centred, min(max(len(words) // _WORDS_PER_CLUSTER, 1), len(_COLOURS)), starts=3).T
    nearest, fits = cosines.argmax(axis=1), cosines.max(axis=1)
    groups = np.zeros(len(words), np.int64)
    clusters: list[Cluster] = []
    for group in np.argsort(-np.bincount(nearest), kind="stable"):
        if len(members := np.flatnonzero(nearest == group)):
            typical = np.sort(members[best_rows(fits[members], max(len(members) // 10, _NAMING_WORDS))])
            groups[members] = len(clusters)
            names = [words[row] for row in typical[:_NAMING_WORDS]]
            clusters.append(Cluster(names, len(members), _COLOURS[len(clusters)]))
    return groups, clusters
