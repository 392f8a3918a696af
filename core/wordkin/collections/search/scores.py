"""Documents' scores, by their change numbers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Doubles, Ints


class Scores(NamedTuple):
    numbers: Ints
    """They are sorted, except after `best`."""
    values: Doubles

    def where(self, kept: NDArray[np.bool_]) -> "Scores":
        return Scores(self.numbers[kept], self.values[kept])

    def best(self, count: int) -> "Scores":
        """Keep the `count` highest scores, best first. Among equals, the oldest document wins."""
        cut = np.partition(self.values, -count)[-count] if count < len(self.values) else -np.inf
        numbers, values = self.where(self.values >= cut)
        order = np.argsort(-values, kind="stable")[:count]
        return Scores(numbers[order], values[order])


NO_SCORES = Scores(np.empty(0, np.int64), np.empty(0))
