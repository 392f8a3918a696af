"""Nearest neighbours by cosine: FAISS proposes candidates, and the real vectors give their scores.

FAISS is imported nowhere else, so spherical k-means is here too.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wordkin.errors import ModelFolderError
from wordkin.folder.manifest import EXACT, IndexInfo, Recall
from wordkin.folder.reading import StoredModel
from wordkin.support import forks, lazy
from wordkin.support.arrays import Floats, Ints, row_blocks, slices, unit

faiss = lazy.module("faiss")
Codes = Any
"""A FAISS index."""

RECALL_AT = 10

EXACT_UP_TO = 20_000
"""Models of at most this many words are searched exactly, which is as quick at that size."""

WANTED_RECALL = 0.997

_CANDIDATE_STEPS = (64, 96, 128, 192, 256), (384, 512, 768, 1024, 1536, 2048, 4096)
"""One search serves each group."""
_TRAINING_ROWS = 4096
_LLOYD_ROUNDS = 10
_STEPS_IN_A_SPREAD = 24
_ROWS_IN_CACHE = 2_048
_QUERIES = 200
_COMMON_WORDS = 30_000
# Fast scan adds up one byte a code in 16 bits.
_MOST_CODES = 256
# A word query finds the word itself first, and an analogy may find its own three words.
_DEPTH = RECALL_AT + 3

_STARTS = 8
_STARTS_WHEN_CHOOSING = 3
_ROWS_WHEN_CHOOSING = 3_000
_CLEAR = 0.3
_USEFUL_COUNT = 6
_USEFUL_SIZE = 50


@dataclass(frozen=True)
class Index:
    units: Floats
    info: IndexInfo
    codes: Codes | None
    """None where searching means scanning `units`."""

    @classmethod
    def open(cls, stored: StoredModel, name: str, units: Floats) -> "Index":
        info = stored.manifest.index
        if name not in stored:
            return cls(units, info, None)
        path = stored.path(name)
        content = stored.bytes(name)
        try:
            # FAISS gets mapped bytes, since on Windows it cannot open a path that is not ASCII.
            codes = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(content), len(content)))
        except RuntimeError as error:
            raise ModelFolderError(f"{path} is damaged. Run `wordkin index` to rebuild it.") from error
        if codes.ntotal != len(units) or codes.d < units.shape[1]:
            raise ModelFolderError(f"{path} belongs to other vectors. Run `wordkin index` to rebuild it.")
        # The index points into them.
        codes.referenced_objects = [content]
        return cls(units, info, codes)

    def write(self, path: Path) -> None:
        # Through Python's file, so that a full disk is an OSError like any other.
        with path.open("wb") as file:
            faiss.write_index(self.codes, faiss.PyCallbackIOWriter(file.write))

    def search(
        self, queries: Floats, k: int, *, exact: bool = False, top: int | None = None
    ) -> list[tuple[Ints, Floats]]:
        """For each unit vector, the best `k` of the first `top` rows with their cosines, best first.

        One pass over the codes serves all the queries, so several cost less together than apart.
        """
        units = self.units[:top]
        candidates = max(self.info.candidates, self.info.candidates * k // (2 * RECALL_AT), k)
        with threads(1):
            if exact or self.codes is None or len(units) < len(self.units) or candidates >= len(units):
                rows = exact_rows(units, queries, k)
            else:
                rows = self.codes.search(widened(queries, self.codes.d), candidates)[1]
        rows.sort()
        scores = np.einsum("qij,qj->qi", units.take(rows, axis=0), queries)
        # FAISS pads with -1 where it finds too few.
        scores[rows < 0] = -np.inf
        best = np.argsort(-scores, kind="stable")[:, :k]
        rows = np.take_along_axis(rows, best, 1)
        scores = np.take_along_axis(scores, best, 1).clip(-1, 1)
        return [(found[found >= 0], cosines[found >= 0]) for found, cosines in zip(rows, scores, strict=True)]


def exact_rows(units: Floats, queries: Floats, k: int) -> Ints:
    rows: Ints = faiss.knn(queries, units, min(k, len(units)), metric=faiss.METRIC_INNER_PRODUCT)[1]
    return rows


def widened(vectors: Floats, dim: int) -> Floats:
    """Pad with zeros to the index's width, which is a multiple of its number of codes."""
    extra = dim - vectors.shape[1]
    return np.pad(vectors, ((0, 0), (0, extra))) if extra else vectors


@contextlib.contextmanager
def threads(count: int) -> Iterator[None]:
    """Limit OpenMP for the calling thread. Searches take one each: requests already run side by side."""
    before = faiss.omp_get_max_threads()
    # In a forked child, OpenMP would wait for ever for the threads that its parent had started.
    faiss.omp_set_num_threads(1 if forks.is_child() else count)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)


def build_index(units: Floats, cores: int) -> Index:
    """An exact index for a small model; else 4-bit codes, with as many candidates as the wanted recall needs."""
    if len(units) <= EXACT_UP_TO:
        flat = faiss.IndexFlatIP(units.shape[1])
        flat.add(units)
        return Index(units, EXACT, flat)
    random = np.random.default_rng(0)
    with threads(cores):
        codes = _fast_scan(units, random)
        # The figure on record comes from queries that played no part in the choice.
        tuning, checking = _Trial(units, random), _Trial(units, random)
        for group in _CANDIDATE_STEPS:
            for candidates, recall in zip(group, tuning.recalls(codes, group), strict=True):
                if min(recall.words, recall.analogies) >= WANTED_RECALL:
                    [recall] = checking.recalls(codes, [candidates])
                    return Index(units, IndexInfo(kind="fast-scan", candidates=candidates, recall=recall), codes)
    return Index(units, EXACT, None)


def _fast_scan(units: Floats, random: "np.random.Generator") -> Codes:
    rows, dim = units.shape
    floats_per_code = -(-dim // _MOST_CODES)
    count = -(-dim // floats_per_code)
    sample = units[np.sort(random.choice(rows, _TRAINING_ROWS, replace=False))]
    if floats_per_code == 1:
        return _scalar_codes(units, sample)
    codes = faiss.IndexPQFastScan(count * floats_per_code, count, 4, faiss.METRIC_INNER_PRODUCT)
    codes.pq.cp.niter = 10
    codes.train(widened(sample, codes.d))
    for block in row_blocks(rows, dim):
        codes.add(widened(units[block], codes.d))
    return codes


def _scalar_codes(units: Floats, sample: Floats) -> Codes:
    """Code each number as the nearest of its dimension's 16 levels, by way of 256 steps. FAISS is far slower."""
    dim, means = units.shape[1], sample.mean(axis=0)
    step = (sample.std(axis=0) + np.float32(1e-9)) / _STEPS_IN_A_SPREAD
    firsts = 256 * np.arange(dim, dtype=np.uint16)
    steps = np.arange(256, dtype=np.float32) - 127.5

    def rounded(vectors: Floats) -> Ints:
        return np.asarray(firsts + ((vectors - means) / step + 128).clip(0, 255).astype(np.uint8))

    counts = np.bincount(rounded(sample).ravel(), minlength=256 * dim).reshape(dim, 256) + 1e-6
    levels = np.tile(np.linspace(-2, 2, 16) * _STEPS_IN_A_SPREAD, (dim, 1))
    for _ in range(_LLOYD_ROUNDS):
        nearest = (steps[:, None] > (levels[:, None, 1:] + levels[:, None, :-1]) / 2).sum(axis=2, dtype=np.uint8)
        places = (nearest + 16 * np.arange(dim)[:, None]).ravel()
        sums, sizes = (np.bincount(places, weights.ravel(), 16 * dim) for weights in (counts * steps, counts))
        levels = np.where(sizes > 0, sums / sizes.clip(1e-9), levels.ravel()).reshape(dim, 16)
    codes = faiss.IndexPQ(dim, dim, 4, faiss.METRIC_INNER_PRODUCT)
    faiss.copy_array_to_vector((means[:, None] + step[:, None] * levels).astype(np.float32).ravel(), codes.pq.centroids)
    codes.is_trained = True
    for block in slices(len(units), _ROWS_IN_CACHE):
        halves = np.pad(nearest.take(rounded(units[block])), ((0, 0), (0, dim % 2)))
        codes.add_sa_codes(halves[:, ::2] | halves[:, 1::2] << 4)
    return faiss.IndexPQFastScan(codes)


class _Trial:
    """Random word queries and analogy queries, with their true answers.

    Analogies get their own figure because they lie away from the data, where an index misses more.
    """

    def __init__(self, units: Floats, random: "np.random.Generator") -> None:
        words = random.integers(len(units), size=_QUERIES)
        a, b, c = random.integers(min(len(units), _COMMON_WORDS), size=(3, _QUERIES))
        self.queries = np.concatenate([units[words], unit(units[b] - units[a] + units[c])])
        asked = [{word} for word in words] + [set(three) for three in zip(a, b, c, strict=True)]
        best = _nearest(units, self.queries).tolist()
        self.answers = [
            [row for row in rows if row not in own][:RECALL_AT] for rows, own in zip(best, asked, strict=True)
        ]

    def recalls(self, codes: Codes, candidates: Sequence[int]) -> Iterator[Recall]:
        found: Ints = codes.search(widened(self.queries, codes.d), max(candidates))[1]
        is_answer = (np.array(self.answers)[:, :, None] == found[:, None]).any(axis=1)
        for count in candidates:
            hits = is_answer[:, :count].sum(axis=1) / RECALL_AT
            yield Recall(words=round(hits[:_QUERIES].mean(), 4), analogies=round(hits[_QUERIES:].mean(), 4))


def _nearest(units: Floats, queries: Floats) -> Ints:
    """Each query's best rows, best first. For so few queries FAISS's own search multiplies no matrices, and is slow."""
    best = faiss.ResultHeap(len(queries), _DEPTH, keep_max=True)
    for block in row_blocks(len(units), len(queries)):
        scores, rows = faiss.kmax(queries @ units[block].T, _DEPTH)
        best.add_result(scores, block.start + rows)
    best.finalize()
    nearest: Ints = best.I
    return nearest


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
