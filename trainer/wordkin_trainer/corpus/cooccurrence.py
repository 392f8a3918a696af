"""Counting which words occur near which, in bounded memory.

The corpus is taken a segment at a time. Its places are grouped by word, so that each word's partners can be added
up in one dense row that stays in cache: no hashing and no sorting. Each segment's counts go to disk and are merged.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.support.arrays import Doubles, Ids, Ints, batch_slices, starts_of
from wordkin.support.cores import in_order
from wordkin_trainer.corpus.word_ids import LINE_END, Scratch, mapped
from wordkin_trainer.kernels import inlined, kernel
from wordkin_trainer.settings import Settings

CELL = np.dtype([("word", np.uint32), ("count", np.float32)], align=True)

# A segment's token takes 4 bytes mapped and 4 in its word's list. The rest is for the threads' buffers.
_BYTES_PER_TOKEN = 12
_LONGEST_SEGMENT = 1 << 27
_LARGEST_JOB = 1 << 21

Cells = NDArray[np.void]


@dataclass(frozen=True)
class Pairs:
    """A sparse matrix: row i is cells()[starts[i]:starts[i + 1]], in order of first appearance."""

    file: IO[bytes]
    starts: Ints

    def cells(self) -> Cells:
        return mapped(self.file, CELL)


class _Row(NamedTuple):
    sums: Doubles
    touched: Ids


_Fill = Callable[[slice, _Row, Cells, Ints], int]


def count_pairs(
    corpus: Callable[[], Ids], words: int, window: int, symmetric: bool, settings: Settings, scratch: Scratch
) -> Pairs:
    """Count the pairs in the ids that `corpus` maps. Two words d apart on a line add 1 / d.

    Row i holds the words that follow i. If `symmetric`, it holds the words on either side whose numbers are not above
    i, which is the whole of a symmetric matrix.
    """
    threads = settings.cores
    job_size = min(settings.memory // (64 * threads), _LARGEST_JOB)
    reach = np.arange(1, words + 1) if symmetric else np.full(words, words)
    weights = 1 / np.arange(window + 1).clip(1)

    def written(fill: _Fill, costs: Ints) -> Pairs:
        def work(rows: slice) -> tuple[Cells, Ints]:
            cells = np.empty(np.minimum(costs[rows], reach[rows]).sum() + 1, CELL)
            sizes = np.empty(rows.stop - rows.start, np.int64)
            used = fill(rows, _Row(np.zeros(words), np.empty(words + 1, np.uint32)), cells, sizes)
            return cells[:used], sizes

        file = scratch.file()
        sizes = []
        for cells, part in in_order(work, batch_slices(costs, job_size), threads):
            file.write(cells.view(np.uint8).data)
            sizes.append(part)
        file.flush()
        return Pairs(file, starts_of(np.concatenate(sizes)))

    def counted(start: int, stop: int) -> Pairs:
        ids = corpus()
        firsts, places = np.zeros(words + 2, np.int64), np.empty(stop - start, np.uint32)
        _group(ids[start:stop], firsts, places)

        def fill(rows: slice, row: _Row, cells: Cells, sizes: Ints) -> int:
            return _count(ids, start, firsts, places, weights, symmetric, rows.start, row, cells, sizes)

        return written(fill, np.diff(firsts[:-1]) * window * (1 + symmetric))

    def merged(a: Pairs, b: Pairs) -> Pairs:
        def fill(rows: slice, row: _Row, cells: Cells, sizes: Ints) -> int:
            return _merge(a.cells(), a.starts, b.cells(), b.starts, rows.start, row, cells, sizes)

        with a.file, b.file:
            return written(fill, np.diff(a.starts) + np.diff(b.starts))

    def halving(start: int, stop: int) -> Pairs:
        if stop - start <= min(settings.memory // _BYTES_PER_TOKEN, _LONGEST_SEGMENT):
            return counted(start, stop)
        middle = (start + stop) // 2
        return merged(halving(start, middle), halving(middle, stop))

    return halving(0, len(corpus()))


@kernel
def _group(ids: Ints, firsts: Ints, places: Ints) -> None:
    """A counting sort: afterwards word w occurs at places[firsts[w]:firsts[w + 1]]."""
    for word in ids:
        if word != LINE_END:
            firsts[word + 2] += 1
    for word in range(2, len(firsts)):
        firsts[word] += firsts[word - 1]
    for place, word in enumerate(ids):
        if word != LINE_END:
            places[firsts[word + 1]] = place
            firsts[word + 1] += 1


@kernel
def _count(
    ids: Ints,
    offset: int,
    firsts: Ints,
    places: Ints,
    weights: Doubles,
    symmetric: bool,
    first_word: int,
    row: _Row,
    cells: Cells,
    sizes: Ints,
) -> int:
    used = 0
    for word in range(first_word, first_word + len(sizes)):
        touched = 0
        for place in places[firsts[word] : firsts[word + 1]]:
            for step in range(-1 if symmetric else 1, 2, 2):
                for distance in range(1, len(weights)):
                    at = offset + place + step * distance
                    if at < 0 or ids[at] == LINE_END:
                        break
                    touched = _add(row, touched, ids[at], weights[distance])
        sizes[word - first_word] = _emit(row, touched, word if symmetric else len(row.sums), cells[used:])
        used += sizes[word - first_word]
    return used


@kernel
def _merge(
    a: Cells, a_starts: Ints, b: Cells, b_starts: Ints, first_word: int, row: _Row, cells: Cells, sizes: Ints
) -> int:
    used = 0
    for word in range(first_word, first_word + len(sizes)):
        touched = 0
        for part in (a[a_starts[word] : a_starts[word + 1]], b[b_starts[word] : b_starts[word + 1]]):
            for cell in part:
                touched = _add(row, touched, cell["word"], cell["count"])
        sizes[word - first_word] = _emit(row, touched, len(row.sums), cells[used:])
        used += sizes[word - first_word]
    return used


@inlined
def _add(row: _Row, touched: int, word: np.uint32, count: float) -> int:
    """Add to a partner's sum, with no branch: whether it is new is all but random, and a wrong guess is costly."""
    before: float = row.sums[word]
    row.touched[touched] = word
    row.sums[word] = before + count
    return touched + (before == 0)


@inlined
def _emit(row: _Row, touched: int, highest: int, cells: Cells) -> int:
    """Move the row's sums for words up to `highest` into `cells`, leaving it empty. Gives their number."""
    size = 0
    for word in row.touched[:touched]:
        cells[size]["word"], cells[size]["count"] = word, row.sums[word]
        row.sums[word] = 0
        size += word <= highest
    return size
