"""Finding the documents whose embeddings are nearest to a query's, by scanning codes of four bits a number.

The codes only propose candidates, which are scored on their stored embeddings. FAISS's own scan of such codes is no
quicker, and copies them into each process.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.collections.backend import FEW_DOCUMENTS, Embedded, Listing, Reader, State
from wordkin.collections.index.segments import Arrays, Segment
from wordkin.support.arrays import Bytes, Floats, Ints, lengths, slices, starts_of
from wordkin.support.loops import Loop, lanes

_NUMBERS = 2**23
"""The most in a segment."""
_BLOCK_ROWS = 4_096
_MIDDLE = 7.5
_COLUMNS = 1_024
_SECONDS_PER_STEP = 8e-6


@dataclass(frozen=True)
class Coded(Arrays):
    """A document's embedding is about centre + (codes - 7.5) · step, and has some length once it is whitened."""

    centre: Floats
    reach: Floats
    """The length of the longest codes - 7.5."""
    codes: Bytes
    """By block, pair of dimensions, and document."""
    scales: Floats
    """By block and document: step / length, and 1 / length."""
    empty: Ints
    """The rows of the documents that have a zero vector."""
    copies: NDArray[np.float16]
    """The stored embeddings, where asking the database for them would be slow. Otherwise it has no rows."""


class Read(NamedTuple):
    """Some documents' embeddings, as they are stored and whitened."""

    numbers: Ints
    vectors: Floats
    directions: Floats

    def of(self, numbers: Ints) -> "Read":
        rows = self.numbers.searchsorted(numbers)
        return Read(numbers, self.vectors.take(rows, axis=0), self.directions.take(rows, axis=0))


class VectorIndex:
    """One model version's embeddings of the documents that a transaction sees. It serves until the next write."""

    def __init__(self, reader: Reader, embedded: Embedded) -> None:
        self.state = reader.state
        self.embedded = embedded
        self.whitening = reader.whitening(embedded)
        self.few: Read | None = None
        """All the embeddings, if they are few."""
        if embedded.documents <= FEW_DOCUMENTS:
            self.few = self.read(reader, reader.listing(0, embedded.through).numbers)

    def read(self, reader: Reader, numbers: Ints, segments: Sequence[Segment[Coded]] = ()) -> Read:
        if self.few:
            return self.few if len(numbers) == len(self.few.numbers) else self.few.of(numbers)
        if segments and reader.is_remote:
            own = ((one.arrays, _within(one, numbers)) for one in segments)
            vectors = np.concatenate([coded.copies.take(rows, axis=0) for coded, rows in own], dtype=np.float32)
        else:
            vectors = reader.vectors(self.embedded, numbers)
        return Read(numbers, vectors, self.whitening.directions(vectors))

    def nearest(self, segments: Sequence[Segment[Coded]], direction: Floats, count: int, among: Ints | None) -> Ints:
        """About the `count` nearest documents to a whitened query. Those with a zero vector are near to nothing."""
        # The whitened cosine is (vector - mean) · this, over the vector's whitened length.
        weights = self.whitening.axes @ direction
        firsts = starts_of(np.array([segment.arrays.scales[0].size for segment in segments], np.int64)).tolist()
        scores = np.empty(firsts[-1] + -firsts[-1] % _COLUMNS, np.float32)
        scores[firsts[-1] :] = -np.inf
        # The sums are of 16 bits, which is twice as quick.
        reach = max((float(segment.arrays.reach[0]) for segment in segments), default=1)
        unit = max(float(np.linalg.norm(weights)), 1e-30) * reach / 24_000
        whole = np.rint(np.append(weights, [0] * (len(weights) % 2)) / unit).astype(np.int16)
        start = np.int64(round(-_MIDDLE * int(whole.sum()))).astype(np.int16)
        for segment, first, end in zip(segments, firsts, firsts[1:], strict=False):
            coded = segment.arrays
            own = scores[first:end]
            offset = np.float32((coded.centre - self.whitening.mean) @ weights)
            seconds = len(coded.codes) * coded.codes.shape[1] * _SECONDS_PER_STEP
            totals = np.empty(coded.codes.shape[2], np.int16)
            _scan(seconds, coded.codes, whole, start, coded.scales, np.float32(unit), offset, totals, own)
            own[coded.empty] = own[segment.removed_rows] = -np.inf
            if among is not None:
                is_hidden = np.ones(len(own), bool)
                is_hidden[_within(segment, among)] = False
                own[np.flatnonzero(is_hidden)] = -np.inf
        best = _highest(scores, count)
        bounds = best.searchsorted(firsts).tolist()
        found = (one.arrays.numbers[best[bounds[at] : bounds[at + 1]] - firsts[at]] for at, one in enumerate(segments))
        return np.concatenate([np.zeros(0, np.int64), *found])


class VectorKind:
    """Makes the segments of one model version's codes."""

    arrays = Coded

    def __init__(self, model_id: str, dim: int) -> None:
        self.name = f"vectors-1-{zlib.crc32(model_id.encode()):08x}"
        self._model_id = model_id
        self._most = max(_NUMBERS // dim, 1)

    def through(self, state: State) -> int:
        embedded = state.find(self._model_id)
        return embedded.through if embedded else 0

    def share(self, segment: Segment[Coded]) -> float:
        return segment.documents / self._most

    def built(self, reader: Reader, listing: Listing) -> Iterator[Coded]:
        for batch in slices(len(listing.numbers), self._most):
            yield self._coded(reader, listing.numbers[batch], listing.stamps[batch])

    def merged(self, reader: Reader, segments: Sequence[Segment[Coded]]) -> Coded:
        """Merge segments by coding their embeddings anew, under today's whitening."""
        numbers = np.concatenate([segment.arrays.numbers[segment.alive] for segment in segments])
        stamps = np.concatenate([segment.arrays.stamps[segment.alive] for segment in segments])
        return self._coded(reader, numbers, stamps)

    def _coded(self, reader: Reader, numbers: Ints, stamps: Ints) -> Coded:
        embedded = reader.state.find(self._model_id)
        assert embedded
        whitening = reader.whitening(embedded)
        blocks = -(-len(numbers) // _BLOCK_ROWS)
        rows = -(-len(numbers) // blocks)
        codes = np.zeros((blocks, (embedded.dim + 1) // 2, rows), np.uint8)
        scales = np.zeros((2, blocks, rows), np.float32)
        reach = 1.0
        copies = np.empty((len(numbers) if reader.is_remote else 0, embedded.dim), np.float16)
        for block, batch in enumerate(slices(len(numbers), rows)):
            vectors = reader.vectors(embedded, numbers[batch])
            if reader.is_remote:
                copies[batch] = vectors
            centred = vectors - whitening.mean
            steps = np.abs(centred).max(axis=1).clip(1e-9) / np.float32(_MIDDLE)
            levels = np.rint(centred / steps[:, None] + np.float32(_MIDDLE))
            reach = max(reach, float(lengths(levels - np.float32(_MIDDLE)).max()))
            nibbles = levels.astype(np.uint8).T
            codes[block, :, : len(vectors)] = nibbles[::2]
            codes[block, : embedded.dim // 2, : len(vectors)] |= nibbles[1::2] << 4
            inverse = vectors.any(axis=1) / lengths(centred @ whitening.axes).clip(1e-9)
            scales[:, block, : len(vectors)] = steps * inverse, inverse
        empty = np.flatnonzero(scales[1].ravel() == 0)
        reaches = np.array([reach], np.float32)
        return Coded(numbers, stamps.astype(np.int32), whitening.mean, reaches, codes, scales, empty, copies)


def _within(segment: Segment[Coded], numbers: Ints) -> Ints:
    """The rows of those of some live documents that lie in a segment."""
    start, end = numbers.searchsorted([segment.after, segment.through], "right")
    return segment.arrays.numbers.searchsorted(numbers[start:end])


def _highest(scores: Floats, count: int) -> Ints:
    """The places of the highest finite scores, in order of place. Among equals, the first win."""
    # So many scores reach the count-th highest of the columns' maxima, and few others do.
    peaks = scores.reshape(-1, _COLUMNS).max(axis=0, initial=-np.inf)
    least = np.partition(peaks, -count)[-count] if count < _COLUMNS else -np.inf
    places = np.flatnonzero(scores >= least if np.isfinite(least) else scores > least)
    return np.sort(places[np.argsort(-scores[places], kind="stable")[:count]])


@Loop
def _scan(
    codes: Bytes, weights: Ints, start: np.int16, scales: Floats, unit: np.float32, offset: np.float32, totals: Ints,
    scores: Floats,
) -> None:  # fmt: skip
    """Score each document by its codes. The totals may wrap around on their way, but not at their end."""
    rows = len(totals)
    for block in range(len(codes)):
        for row in lanes(rows):
            totals[row] = start
        for pair in range(codes.shape[1]):
            low, high, both = weights[2 * pair], weights[2 * pair + 1], codes[block, pair]
            for row in lanes(rows):
                totals[row] += (both[row] & 15) * low + (both[row] >> 4) * high
        own = scores[block * rows : (block + 1) * rows]
        for row in lanes(rows):
            own[row] = np.float32(totals[row]) * unit * scales[0, block, row] + offset * scales[1, block, row]
