"""Choosing, building and measuring the index for a set of vectors."""

from collections.abc import Iterator, Sequence

import numpy as np

from wordkin.arrays import Floats, Ints, row_blocks, slices, unit
from wordkin.folder.manifest import EXACT, IndexInfo, Recall
from wordkin.index.search import RECALL_AT, Codes, Index, faiss, threads, widened

EXACT_UP_TO = 20_000
"""Models of at most this many words are searched exactly, which is as quick at that size."""

WANTED_RECALL = 0.997

_CANDIDATE_STEPS = (64, 96, 128, 192, 256), (384, 512, 768, 1024, 1536, 2048, 4096)
"""One search serves each group."""
_TRAINING_ROWS = 4096
_LLOYD_ROUNDS, _STEPS_IN_A_SPREAD, _ROWS_IN_CACHE = 10, 24, 2_048
_QUERIES = 200
_COMMON_WORDS = 30_000
# Fast scan adds up one byte a code in 16 bits.
_MOST_CODES = 256
# A word query finds the word itself first, and an analogy may find its own three words.
_DEPTH = RECALL_AT + 3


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
    """Each number gets the nearest of its dimension's 16 levels, by way of 256 steps. FAISS is far slower."""
    dim, means = units.shape[1], sample.mean(axis=0)
    step = (sample.std(axis=0) + np.float32(1e-9)) / _STEPS_IN_A_SPREAD
    firsts, steps = 256 * np.arange(dim, dtype=np.uint16), np.arange(256, dtype=np.float32) - 127.5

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
