"""Choosing, building and measuring the index for a set of vectors."""

import numpy as np

from wordkin.arrays import Floats, Ints, row_blocks, unit
from wordkin.folder.manifest import EXACT, IndexInfo, Recall
from wordkin.index.search import RECALL_AT, Codes, Index, faiss, threads, widened

EXACT_UP_TO = 20_000
"""Models of at most this many words are searched exactly, which is as quick at that size."""

WANTED_RECALL = 0.997

_CANDIDATE_STEPS = (64, 128, 256, 512, 1024, 2048, 4096)
_TRAINING_ROWS = 4096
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
        tuning = _Trial(units, random)
        for candidates in _CANDIDATE_STEPS:
            recall = tuning.recall(codes, candidates)
            if min(recall.words, recall.analogies) >= WANTED_RECALL:
                # The figure on record comes from queries that played no part in the choice.
                recall = _Trial(units, random).recall(codes, candidates)
                return Index(units, IndexInfo(kind="fast-scan", candidates=candidates, recall=recall), codes)
    return Index(units, EXACT, None)


def _fast_scan(units: Floats, random: "np.random.Generator") -> Codes:
    rows, dim = units.shape
    floats_per_code = -(-dim // _MOST_CODES)
    count = -(-dim // floats_per_code)
    codes = faiss.IndexPQFastScan(count * floats_per_code, count, 4, faiss.METRIC_INNER_PRODUCT)
    codes.pq.cp.niter = 10
    codes.train(widened(units[np.sort(random.choice(rows, _TRAINING_ROWS, replace=False))], codes.d))
    for block in row_blocks(rows, dim):
        codes.add(widened(units[block], codes.d))
    return codes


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

    def recall(self, codes: Codes, candidates: int) -> Recall:
        found: Ints = codes.search(widened(self.queries, codes.d), candidates)[1]
        hits = (np.array(self.answers)[:, :, None] == found[:, None]).any(axis=2).mean(axis=1)
        return Recall(words=round(hits[:_QUERIES].mean(), 4), analogies=round(hits[_QUERIES:].mean(), 4))


def _nearest(units: Floats, queries: Floats) -> Ints:
    """Each query's best rows, best first. For so few queries FAISS's own search multiplies no matrices, and is slow."""
    best = faiss.ResultHeap(len(queries), _DEPTH, keep_max=True)
    for block in row_blocks(len(units), len(queries)):
        scores, rows = faiss.kmax(queries @ units[block].T, _DEPTH)
        best.add_result(scores, block.start + rows)
    best.finalize()
    nearest: Ints = best.I
    return nearest
