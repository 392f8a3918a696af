"""The array types that pass between modules, and small operations on them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Ids = NDArray[np.uint32]
Keys = NDArray[np.uint64]
Bytes = NDArray[np.uint8]
Bools = NDArray[np.bool_]

_BLOCK_FLOATS = 1 << 22


def lengths(vectors: Floats) -> Floats:
    """Euclidean norms along the last axis, summed in float64 so that no square overflows."""
    squares = np.einsum("...i,...i->...", vectors, vectors, dtype=np.float64)
    return np.asarray(np.sqrt(squares), np.float32)


def unit(vectors: Floats) -> Floats:
    """Scale to length 1 along the last axis. A zero vector stays zero."""
    norms = lengths(vectors)[..., None]
    return np.divide(vectors, norms, out=np.zeros(vectors.shape, np.float32), where=norms > 0)


def slices(length: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def row_blocks(rows: int, dim: int) -> Iterator[slice]:
    """Slice a matrix into blocks of about 16 MB, for work that must not copy all of it."""
    return slices(rows, max(1, _BLOCK_FLOATS // dim))


def run_starts(ordered: Ints) -> Ints:
    """Where each run of equal values begins, in sorted numbers."""
    begins = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=begins[1:])
    return np.flatnonzero(begins)


def either(first: Ints, second: Ints) -> Ints:
    """`np.union1d`, and quicker."""
    return distinct(np.sort(np.concatenate([first, second])))


def distinct(ordered: Ints) -> Ints:
    """`np.unique` for numbers that are sorted already, and quicker."""
    return ordered[run_starts(ordered)]


def rows_of(wanted: Ints, ordered: Ints) -> Ints:
    """Each wanted number's place among some sorted ones, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    places = np.minimum(ordered.searchsorted(wanted), len(ordered) - 1)
    return np.where(ordered[places] == wanted, places, -1)


def held_in(ordered: Ints, wanted: Ints) -> Bools:
    """Which of the `wanted` are among some sorted numbers."""
    return rows_of(wanted, ordered) >= 0


def starts_of(sizes: Ints | Bools) -> NDArray[np.int64]:
    """Where each of some runs begins if they are laid end to end, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def batch_slices(costs: ArrayLike, budget: int) -> Iterator[slice]:
    """Slice items into batches whose costs each add up to about the budget."""
    spent = np.cumsum(costs) // budget
    bounds = [*run_starts(spent).tolist(), len(spent)]
    return map(slice, bounds, bounds[1:])


def sums_of_rows(table: Floats, rows: Ints, counts: Ints) -> Floats:
    """For each of the `counts`, the sum of the table's next so many `rows`."""
    sums = np.zeros((len(counts), table.shape[1]), np.float32)
    firsts = np.cumsum(counts) - counts
    for count in np.unique(counts):
        alike = np.flatnonzero(counts == count)
        sums[alike] = table[rows[firsts[alike, None] + np.arange(count)]].sum(axis=1)
    return sums


def best_rows(scores: Floats, count: int) -> Ints:
    """Find the rows of the highest scores, best first."""
    rows = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
    return rows[np.lexsort((rows, -scores[rows]))]


class Growing:
    """Rows that are only ever appended, so that a thread may go on reading an earlier `array`."""

    def __init__(self, dtype: DTypeLike, *width: int, room: int = 0) -> None:
        self._room: NDArray[Any] = np.empty((room, *width), dtype)
        self.array = self._room[:0]

    def extend(self, rows: ArrayLike) -> None:
        start, rows = len(self.array), np.asarray(rows)
        end = start + len(rows)
        if end > len(self._room):
            self._room = np.empty((2 * end, *self._room.shape[1:]), self._room.dtype)
            self._room[:start] = self.array
        self._room[start:end] = rows
        self.array = self._room[:end]
