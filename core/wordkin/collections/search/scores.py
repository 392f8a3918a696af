"""Documents' scores, by their change numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordkin.arrays import Bools, Doubles, Ints, run_starts


class Scores(NamedTuple):
    numbers: Ints
    """They are sorted, except after `best`."""
    values: Doubles

    def where(self, kept: Bools | Ints | slice) -> "Scores":
        return Scores(self.numbers[kept], self.values[kept])

    def times(self, weight: float) -> "Scores":
        return Scores(self.numbers, weight * self.values)

    def of(self, numbers: Ints) -> Doubles:
        """The scores of some documents, with 0 for those that have none."""
        if not len(self.numbers):
            return np.zeros(len(numbers))
        places = np.searchsorted(self.numbers, numbers).clip(max=len(self.numbers) - 1)
        return np.where(self.numbers[places] == numbers, self.values[places], 0)

    def best(self, count: int) -> "Scores":
        """Keep the `count` highest scores, best first. Among equals, the oldest document wins."""
        cut = np.partition(self.values, -count)[-count] if count < len(self.values) else -np.inf
        kept = self.where(self.values >= cut)
        return kept.where(np.argsort(-kept.values, kind="stable")[:count])


NO_SCORES = Scores(np.empty(0, np.int64), np.empty(0))


def joined(several: Sequence[Scores]) -> Scores:
    return Scores(*map(np.concatenate, zip(NO_SCORES, *several, strict=True)))


def summed(several: Sequence[Scores]) -> Scores:
    numbers, values = joined(several)
    order = np.argsort(numbers, kind="stable")
    starts = run_starts(numbers := numbers[order])
    return Scores(numbers[starts], np.add.reduceat(values[order], starts))
