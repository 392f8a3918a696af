"""Partial whitening of a collection's vectors: its mean is removed, and its dominant directions are damped.

What all its documents share says nothing of which one is wanted. Stored vectors stay as the model made them; the
whitening is applied when they are compared.
"""

from dataclasses import dataclass

import numpy as np

from wordkin.support.arrays import Doubles, Floats, unit
from wordkin.support.engine import NUMPY

# Statistics of a handful of documents are noise, so they start as those of this many evenly spread ones.
_IMAGINED_DOCUMENTS = 100
# Halfway to whitening, which would be 0.5. The whole way loses the topics along with the noise.
_DAMPING = 0.25


def moments_of(vectors: Floats) -> Doubles:
    """Σ x xᵀ over x = (vector, 1): the count, sum and scatter in one matrix, which a store keeps by adding."""
    rows = np.empty((len(vectors), vectors.shape[1] + 1))
    rows[:, :-1] = vectors
    rows[:, -1] = vectors.any(axis=1)
    return rows.T @ rows


@dataclass(frozen=True)
class Whitening:
    mean: Floats
    axes: Floats
    centre: Floats
    """The mean with only one imagined document, which keeps it shorter than 1."""

    @staticmethod
    def of(sums: Doubles) -> "Whitening":
        """`sums` are the `moments_of` the vectors."""
        dim = len(sums) - 1
        count = sums[dim, dim] + _IMAGINED_DOCUMENTS
        mean = sums[dim, :dim] / count
        spread = (sums[:dim, :dim] + np.eye(dim) * _IMAGINED_DOCUMENTS / dim) / count - np.outer(mean, mean)
        variances, axes = np.linalg.eigh(spread)
        scales = (variances + variances.mean() / 20) ** -_DAMPING
        centre = sums[dim, :dim] / (sums[dim, dim] + 1)
        return Whitening(*(part.astype(np.float32) for part in (mean, axes * scales, centre)))

    def directions(self, vectors: Floats) -> Floats:
        """Whiten vectors and scale them to length 1. A zero vector stays zero."""
        centred = (vectors - self.mean) * vectors.any(axis=-1, keepdims=True)
        # A plain product rounds a row by where it stands, so that copies of a document would not tie.
        return unit(NUMPY.dot(centred, self.axes))
