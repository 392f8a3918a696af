"""Finding the pairs of texts that are worth comparing, without looking at all pairs.

A text's signature holds, for each of many hash functions, a byte of the least hash of its shingles, which are its runs
of a few characters. Two signatures agree in about the share of shingles that the texts have in common.
"""

from collections.abc import Sequence

import numpy as np

from wordkin.arrays import Bytes, Ints, batch_slices, row_blocks

HASHES = 128
_SHINGLE = 4
_ORDERS = 64
_KEPT = 4
_CHARACTERS_IN_CACHE = 100_000
_SPREAD = np.uint32(0x9E3779B1)


def signatures(texts: Sequence[str]) -> Bytes:
    """Give a row of `HASHES` bytes for each text."""
    least = np.empty((HASHES, len(texts)), np.uint32)
    multipliers = _mixed(np.arange(1, HASHES + 1, dtype=np.uint32)) | 1
    for batch in batch_slices([len(text) + _SHINGLE for text in texts], _CHARACTERS_IN_CACHE):
        shingles, starts = _shingles(texts[batch])
        for row, multiplier in zip(least, multipliers, strict=True):
            row[batch] = np.minimum.reduceat(shingles * multiplier, starts)
    return np.ascontiguousarray((_mixed(least) >> 24).T, np.uint8)


class Neighbours:
    """For each signature, the few that agree with it most, and any that count it among their own few."""

    def __init__(self, rows: Bytes, least: float) -> None:
        one, other = _likely_pairs(rows, least)
        owners, self._rows = np.divmod(np.union1d(one * len(rows) + other, other * len(rows) + one), len(rows))
        self._starts = np.searchsorted(owners, np.arange(len(rows) + 1))

    def __getitem__(self, row: int) -> list[int]:
        found: list[int] = self._rows[self._starts[row] : self._starts[row + 1]].tolist()
        return found


def _likely_pairs(rows: Bytes, least: float) -> tuple[Ints, Ints]:
    """Pair each row with the few that agree with it most, and in at least that share of columns.

    Alike rows tend to be neighbours when sorted by some of their columns, so the rows are sorted in many such orders.
    Unlike buckets, neighbours are no more work where thousands of texts are alike.
    """
    # Agreement in the high bits and the other row in the low ones, so that the greatest are the best.
    best = np.zeros((len(rows), _KEPT), np.int64)
    for columns in np.random.default_rng(0).random((_ORDERS, HASHES)).argsort(axis=1)[:, :8]:
        order = np.argsort(np.ascontiguousarray(rows[:, columns]).view(">u8").ravel(), kind="stable")
        for block in row_blocks(len(rows) - 1, HASHES):
            before, after = order[:-1][block], order[1:][block]
            agreeing = (rows[before] == rows[after]).sum(axis=1, dtype=np.uint8).astype(np.int64)
            near = agreeing >= max(least * HASHES, 1)
            for one, other in ((before[near], after[near]), (after[near], before[near])):
                offers = agreeing[near] << 32 | other
                better = (offers > best[one, 0]) & (offers[:, None] != best[one]).all(axis=1)
                best[one[better], 0] = offers[better]
                best[one[better]] = np.sort(best[one[better]])
    return np.nonzero(best)[0], best[best > 0] & 0xFFFFFFFF


def _shingles(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Hash the shingles of all the texts, and say where each text's begin. Even an empty text has one."""
    padded = [f" {text} ".ljust(_SHINGLE) for text in texts]
    points = np.frombuffer("".join(padded).encode("utf-32-le"), "<u4")
    hashes = np.zeros(len(points), np.uint32)
    for shift in range(_SHINGLE):
        hashes[: len(points) - shift] += points[shift:]
        hashes *= _SPREAD
    sizes = np.array([len(text) for text in padded])
    ends = np.cumsum(sizes)
    starts = ends - sizes
    # A shingle that runs into the next text is replaced by a repeat, which changes no minimum.
    hashes[ends[:, None] - np.arange(1, _SHINGLE)] = hashes[starts, None]
    return _mixed(hashes), starts


def _mixed(values: Ints) -> Ints:
    for _ in range(2):
        values = (values ^ values >> 15) * _SPREAD
    return values ^ values >> 15
