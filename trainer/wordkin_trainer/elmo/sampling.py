"""Choosing the classes that stand in for all of them in a softmax."""

import numpy as np
from scipy import optimize

from wordkin.arrays import Floats, Ints


class Sampler:
    """Systematic sampling: distinct classes, each with a known chance that is 1 for the most frequent.

    Dividing each one's term by its chance gives an unbiased sum, with less noise than independent draws would.
    """

    def __init__(self, counts: Ints, size: int) -> None:
        weights, self.size = counts**0.75, min(size, len(counts))
        if self.size < len(counts):
            weights *= optimize.brentq(lambda scale: np.minimum(weights * scale, 1).sum() - size, 0, 1, xtol=1e-300)
        self._chances = np.minimum(weights, 1)
        self._ends = np.cumsum(self._chances)

    def draw(self, random: np.random.Generator) -> tuple[Ints, Floats]:
        """The classes, and the logarithms of their chances."""
        classes = np.searchsorted(self._ends[:-1], random.random() + np.arange(self.size), "right")
        return classes, np.log(self._chances[classes]).astype(np.float32)
