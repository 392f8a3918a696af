"""A private copy of the most frequent words' rows for each thread.

Every thread writes those rows all the time. Shared, they would bounce between the cores' caches, which doubles the
time of an epoch where the cores are on different chiplets or sockets.
"""

import contextlib
import queue
from collections.abc import Iterator

import numpy as np

from wordkin.arrays import Ints
from wordkin_trainer.kernels.simd import padded_rows

_MOST = 1_024
# All threads move these rows the same way, so adding up their changes would overshoot. Updates that arrive this
# late stay stable while their shares add up to less than pi / 2.
_SHARES_IN_ALL = 1.5
# A smaller share slows a row's learning, so with more threads it needs more occurrences.
_OCCURRENCES_PER_THREAD = 500


class HotRows:
    """The input and the output weights, each followed by the threads' copies of its first `hot` rows."""

    def __init__(self, counts: Ints, dim: int, threads: int, more_inputs: int) -> None:
        """Only with one thread may there be `more_inputs` than words."""
        frequent = int(np.count_nonzero(counts[:_MOST] >= _OCCURRENCES_PER_THREAD * threads))
        self.hot = frequent if threads > 1 else 0
        self.inputs = padded_rows(len(counts) + more_inputs + threads * self.hot, dim)
        self.outputs = padded_rows(len(counts) + threads * self.hot, dim)
        self._threads = threads
        self._free: queue.SimpleQueue[int] = queue.SimpleQueue()
        for thread in range(threads):
            self._free.put(len(counts) + thread * self.hot)

    @contextlib.contextmanager
    def private_copy(self) -> Iterator[int]:
        """Gives the row at which the copy begins. Afterwards a share of its change is added back."""
        if not self.hot:
            yield 0
            return
        first = self._free.get()
        own, shared, matrices = slice(first, first + self.hot), slice(self.hot), (self.inputs, self.outputs)
        before = [matrix[shared].copy() for matrix in matrices]
        self.inputs[own], self.outputs[own] = before
        try:
            yield first
            # A diverging run is reported after its epoch.
            with np.errstate(all="ignore"):
                for matrix, rows in zip(matrices, before, strict=True):
                    matrix[shared] += (matrix[own] - rows) * (_SHARES_IN_ALL / self._threads)
        finally:
            self._free.put(first)
