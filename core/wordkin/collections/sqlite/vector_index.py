"""A process's own index of one collection's vectors. It only proposes: each proposal is read back from the store."""

import threading
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from wordkin.arrays import Floats, Ints
from wordkin.collections.backend import Derived, Reader
from wordkin.index.growing import GrowingIndex

_TRAINING_ROWS = 4_096


class StoredVectors(Reader, Protocol):
    def vectors_after(self, derived: Derived, number: int) -> Iterator[tuple[Ints, Floats]]: ...

    def sample(self, count: int) -> Ints: ...


class _Build:
    """An index under the whitening that held when it was begun."""

    def __init__(self, source: StoredVectors, derived: Derived) -> None:
        self.key, self.size, self.whitening = derived.key, derived.documents, source.whitening(derived)
        sample = source.vectors(derived, source.sample(_TRAINING_ROWS))[1]
        self.index = GrowingIndex(self.whitening.directions(sample), derived.documents)
        self.through = self.rows = self.wasted = 0

    def follow(self, source: StoredVectors, derived: Derived) -> None:
        if derived.through > self.through:
            for numbers, vectors in source.vectors_after(derived, self.through):
                known = vectors.any(axis=1)
                self.index.add(numbers[known], self.whitening.directions(vectors[known]))
                self.through, self.rows = int(numbers[-1]), self.rows + len(numbers)
            self.through = derived.through

    def serves(self, derived: Derived) -> bool:
        """Building anew costs a pass over all rows, so it waits until as many have been added or read in vain."""
        changed = max(self.rows, derived.documents) - min(self.size, derived.documents)
        return self.key == derived.key and changed + self.wasted <= self.size


class VectorIndex:
    def __init__(self) -> None:
        self._build: _Build | None = None
        self._lock = threading.Lock()

    def nearest(
        self, source: StoredVectors, derived: Derived, query: Floats, count: int, among: Ints | None
    ) -> tuple[Ints, Floats]:
        with self._lock:
            if self._build is None or not self._build.serves(derived):
                self._build = None
                self._build = _Build(source, derived)
            build = self._build
            build.follow(source, derived)
        # Twice as many as are wanted make up for the coarse codes, the aged whitening and a few removed documents.
        direction, asked = build.whitening.directions(query), 2 * count
        while True:
            proposed = build.index.search(direction, asked, among)
            numbers, vectors = source.vectors(derived, np.sort(proposed))
            build.wasted += len(proposed) - len(numbers)
            if len(numbers) >= count or len(proposed) < asked:
                return numbers, vectors
            asked *= 4
