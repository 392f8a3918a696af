"""Multinomial logistic regression by L-BFGS in single precision.

scikit-learn's solver keeps over 25 copies of the weights in double precision: gigabytes, where labels are many.
"""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg.blas import saxpy, sdot
from threadpoolctl import threadpool_limits

from wordkin.arrays import Floats, Ints

_REMEMBERED = 4
_MOST_STEPS = 300
_FLAT_GRADIENT = 1e-4
_ENOUGH_DESCENT = 1e-4
_STEP_LENGTHS = [0.5**halvings for halvings in range(20)]


class _Step(NamedTuple):
    move: Floats
    gradient_change: Floats
    curvature: float
    """The dot product of the move and the gradient's change."""


def fit_logistic(matrix: sparse.csr_array, answers: Ints, penalty: float) -> Floats:
    """Find the weights W that minimise the summed cross-entropy plus penalty / 2 * |W|^2.

    They have a column for each answer from 0, a row for each column of the matrix, and last the unpenalised bias.
    """
    count, labels = len(answers), int(answers.max()) + 1
    matrix = sparse.hstack([matrix, sparse.csr_array(np.ones((count, 1), np.float32))], "csr")
    penalty, penalised = penalty / count, (matrix.shape[1] - 1) * labels
    weights, logits = np.zeros(penalised + labels, np.float32), np.zeros((count, labels), np.float32)
    steps: deque[_Step] = deque(maxlen=_REMEMBERED)

    def gradient_of(errors: Floats) -> Floats:
        return saxpy(weights, (matrix.T @ errors).ravel(), penalised, penalty)  # type: ignore[no-any-return]

    # More threads only wait for memory, and would make the rounding depend on their number.
    with threadpool_limits(1, "blas"):
        loss, errors = _cross_entropy(logits, answers)
        gradient = gradient_of(errors)
        for _ in range(_MOST_STEPS):
            if max(gradient.max(), -gradient.min()) <= _FLAT_GRADIENT:
                break
            move = _direction(gradient, steps)
            if len(steps) == _REMEMBERED:
                steps.popleft()
            # Along a line the logits are linear and the penalty is quadratic, so trying a length needs no product.
            shift, slope = matrix @ move.reshape(-1, labels), sdot(gradient, move)
            linear, square = penalty * sdot(weights, move, penalised), penalty * sdot(move, move, penalised) / 2
            for length in _STEP_LENGTHS:
                tried, errors = _cross_entropy(logits + length * shift, answers)
                if tried + length * linear + length**2 * square <= loss + _ENOUGH_DESCENT * length * slope:
                    break
            else:
                break  # What is left to gain is lost in rounding.
            move *= length
            weights += move
            logits += length * shift
            loss, change, gradient = tried, gradient, gradient_of(errors)
            np.subtract(gradient, change, out=change)
            if (curvature := sdot(move, change)) > 0:
                steps.append(_Step(move, change, curvature))
    return weights.reshape(-1, labels)


def _cross_entropy(logits: Floats, answers: Ints) -> tuple[float, Floats]:
    """Give the mean loss, and its gradient by the logits."""
    right, shares = (np.arange(len(answers)), answers), logits - logits.max(axis=1, keepdims=True)
    of_answers = shares[right]
    totals = np.exp(shares, out=shares).sum(axis=1)
    shares /= totals[:, None]
    shares[right] -= 1
    shares /= len(answers)
    return float(np.mean(np.log(totals) - of_answers, dtype=np.float64)), shares


def _direction(gradient: Floats, steps: Sequence[_Step]) -> Floats:
    """Estimate Newton's step from the latest steps, by the two-loop recursion. `saxpy` adds in place."""
    direction, shares = -gradient, []
    if not steps:
        return direction / float(np.sqrt(sdot(gradient, gradient)))
    for move, change, curvature in reversed(steps):
        shares.append(sdot(move, direction) / curvature)
        saxpy(change, direction, a=-shares[-1])
    direction *= steps[-1].curvature / sdot(steps[-1].gradient_change, steps[-1].gradient_change)
    for move, change, curvature in steps:
        saxpy(move, direction, a=shares.pop() - sdot(change, direction) / curvature)
    return direction
