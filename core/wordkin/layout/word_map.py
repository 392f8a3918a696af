"""A model's map: its most frequent words in the plane, in clusters."""

import contextlib
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import platformdirs

from wordkin import lazy
from wordkin.arrays import Floats, Ints, best_rows, unit
from wordkin.errors import InputError
from wordkin.index.clusters import centres
from wordkin.layout.projection import Point, directions_of, rounded
from wordkin.layout.reduction import Method, pca, tsne
from wordkin.model import Model
from wordkin.queryable import Queryable

filelock = lazy.module("filelock")

DEFAULT_WORDS = 5_000
MOST_WORDS = 20_000

# Of middling lightness, to stand out on both white and black.
_COLOURS = "#3b82d6 #e8833a #2fa876 #d9537a #8f6bd8 #c9a21b #22a5bd #b8603e #7fa630 #cb62c4 #7d8aa3 #e0524a".split()  # noqa: SIM905
_WORDS_PER_CLUSTER = 8
_NAMING_WORDS = 3
_ANCHORS = 6
_SAME_REGION = 0.12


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
    key: str | None
    """The cache key of its t-SNE layout."""

    @classmethod
    def of(cls, model: Queryable, words: int | Sequence[str] = DEFAULT_WORDS) -> Self:
        """Lay out the listed words, or that many of the most frequent, by PCA, which is quick."""
        listed = model.vocabulary.words(words) if isinstance(words, int) else list(dict.fromkeys(words))
        if not 1 <= len(listed) <= MOST_WORDS:
            raise InputError(f"A map has 1 to {MOST_WORDS:,} words, not {len(listed):,}.", "words")
        units, key = unit(model[listed]), f"{model.id}-{len(listed)}" if isinstance(words, int) else None
        return cls(listed, units, *_clustered(listed, units), "pca", pca(units), key)

    def by_tsne(self) -> Self:
        places = _kept_layout(self.key, self.units) if self.key else tsne(self.units)
        return dataclasses.replace(self, method="tsne", places=places)

    def as_kept(self) -> Self | None:
        """The map by t-SNE, if the cache has it."""
        places = _read_layout(_layout_file(self.key), len(self.words)) if self.key else None
        return None if places is None else dataclasses.replace(self, method="tsne", places=places)

    def points(self) -> list[MapPoint]:
        rows = zip(self.words, rounded(self.places), self.groups.tolist(), strict=True)
        return [MapPoint(word, x, y, group) for word, (x, y), group in rows]

    def points_for(self, model: Model, words: Sequence[str]) -> list[MapPoint]:
        """Place the words that have a vector. One that is not on the map goes among its nearest that are."""
        points = []
        for word, direction in zip(*directions_of(model, words), strict=True):
            cosines, row = self.units @ direction, model.lexicon.row(word)
            rows = np.array([row]) if row is not None and row < len(self.words) else best_rows(cosines, _ANCHORS)
            # Between two far regions lie only unrelated words, so the nearest word's region wins.
            rows = rows[np.linalg.norm(self.places[rows] - self.places[rows[0]], axis=1) < _SAME_REGION]
            x, y = rounded(np.average(self.places[rows], axis=0, weights=np.exp(10 * cosines[rows]))[None])[0]
            points.append(MapPoint(word, x, y, int(self.groups[rows[0]])))
        return points


def _layout_file(key: str) -> Path:
    return platformdirs.user_cache_path("wordkin") / "maps" / f"{key}.f32"


def _read_layout(file: Path, words: int) -> Floats | None:
    with contextlib.suppress(OSError):
        if len(kept := np.fromfile(file, np.float32)) == 2 * words:
            return kept.reshape(-1, 2)
    return None


def _kept_layout(key: str, units: Floats) -> Floats:
    """Cache a t-SNE layout if the cache folder is writable. One process makes it while the others wait."""
    file = _layout_file(key)
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(file.with_suffix(".lock")))
        if (kept := _read_layout(file, len(units))) is not None:
            return kept
        places = tsne(units)
        with contextlib.suppress(OSError):
            places.tofile(file)
        return places


def _clustered(words: list[str], units: Floats) -> tuple[Ints, list[Cluster]]:
    """Give each word's cluster, and the clusters with the largest first."""
    centred = unit(units - units.mean(axis=0))
    cosines = centred @ centres(centred, min(max(len(words) // _WORDS_PER_CLUSTER, 1), len(_COLOURS)), starts=3).T
    nearest, fits = cosines.argmax(axis=1), cosines.max(axis=1)
    groups, clusters = np.zeros(len(words), np.int64), list[Cluster]()
    for group in np.argsort(-np.bincount(nearest), kind="stable"):
        if len(members := np.flatnonzero(nearest == group)):
            typical = np.sort(members[best_rows(fits[members], max(len(members) // 10, _NAMING_WORDS))])
            groups[members] = len(clusters)
            names = [words[row] for row in typical[:_NAMING_WORDS]]
            clusters.append(Cluster(names, len(members), _COLOURS[len(clusters)]))
    return groups, clusters
