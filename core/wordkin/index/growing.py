"""An index in memory that rows are added to while it is searched."""

import threading

import numpy as np

from wordkin.arrays import Floats, Ints
from wordkin.index.build import EXACT_UP_TO
from wordkin.index.search import faiss, threads

# With fewer, a row may get the lowest possible score, and fast scan never returns such a row.
_FEWEST_CODES = 8


class GrowingIndex:
    """Holds unit vectors under rising numbers. A large index stores 4 bits a value, quick to encode and scan."""

    def __init__(self, sample: Floats, expected: int) -> None:
        # Before FAISS 1.16, which has no wheels for macOS 14, the same codes have only a slower scan.
        codes = "SQ4fs" if hasattr(faiss, "IndexSQFastScan") else "SQ4"
        kind = "Flat" if expected <= EXACT_UP_TO or sample.shape[1] < _FEWEST_CODES else codes
        self._codes = faiss.index_factory(sample.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
        # The codes' range must suit later rows too, even if the sample is all alike.
        ends = np.outer([-3, 3], np.ones(sample.shape[1])) / np.sqrt(sample.shape[1])
        with threads(1):
            self._codes.train(np.vstack([sample, ends.clip(-1, 1).astype(np.float32)]))
        self._numbers = np.empty(expected, np.int64)
        # FAISS crashes if rows are added during a search.
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return int(self._codes.ntotal)

    def add(self, numbers: Ints, vectors: Floats) -> None:
        # FAISS crashes on an empty batch.
        if not len(numbers):
            return
        with self._lock, threads(1):
            start, end = len(self), len(self) + len(numbers)
            if end > len(self._numbers):
                self._numbers = np.resize(self._numbers, end + end // 4)
            self._numbers[start:end] = numbers
            self._codes.add(vectors)

    def search(self, query: Floats, count: int, among: Ints | None) -> Ints:
        """The numbers of about the `count` best rows."""
        with self._lock, threads(1):
            numbers, only = self._numbers[: len(self)], None
            if among is not None:
                bitmap = np.packbits(np.isin(numbers, among, assume_unique=True), bitorder="little")
                only = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bitmap))
            rows: Ints = self._codes.search(query[None], count, params=only)[1][0]
            return numbers[rows[rows >= 0]]
