"""Grouping directions by spherical k-means."""

import numpy as np

from wordkin.arrays import Floats
from wordkin.index.search import faiss, threads

_STARTS = 8
_STARTS_WHEN_CHOOSING = 3
_ROWS_WHEN_CHOOSING = 3_000
_CLEAR = 0.3
_USEFUL_COUNT = 6
_USEFUL_SIZE = 50


def centres(units: Floats, count: int, starts: int = _STARTS) -> Floats:
    """Find unit centres, keeping the best of several seeded starts."""
    means = faiss.Kmeans(
        units.shape[1],
        count,
        spherical=True,
        nredo=starts,
        min_points_per_centroid=1,
        max_points_per_centroid=len(units),
        init_method=faiss.ClusteringInitMethod_KMEANS_PLUS_PLUS,
    )
    with threads(1):
        means.train(units)
    found: Floats = means.centroids
    return found


def natural_count(units: Floats, counts: range) -> int:
    """The one of `counts` whose groups stand furthest apart.

    Where none gives clear groups, two halves tend to win, and tell a reader little. Finer ones are then preferred.
    """
    units = np.ascontiguousarray(units[:: -(-len(units) // _ROWS_WHEN_CHOOSING)])
    apart = {count: _silhouette(units, centres(units, count, _STARTS_WHEN_CHOOSING)) for count in counts}
    least = 0 if max(apart.values()) >= _CLEAR else min(_USEFUL_COUNT, len(units) // _USEFUL_SIZE, counts[-1])
    return max((count for count in counts if count >= least), key=apart.__getitem__)


def _silhouette(units: Floats, found: Floats) -> float:
    """The silhouette score by cosine distance: a mean cosine to a group is one product with the group's sum."""
    groups = np.unique((units @ found.T).argmax(axis=1), return_inverse=True)[1]
    own = groups[:, None] == np.arange(groups.max() + 1)
    if own.shape[1] < 2:
        return -1.0
    others = own.sum(axis=0) - own
    distances = 1 - (units @ (units.T @ own) - own) / np.maximum(others, 1)
    within, between = distances[own], np.where(own, np.inf, distances).min(axis=1)
    return float(np.mean((between - within) / np.maximum(within, between).clip(1e-6) * (others[own] > 0)))
