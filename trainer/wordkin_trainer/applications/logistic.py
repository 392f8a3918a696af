"""Logistic regression, multinomial or for each label apart, by L-BFGS in single precision.

scikit-learn's solver keeps over 25 copies of the weights in double precision: gigabytes, where labels are many.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from scipy.linalg.blas import saxpy, sdot
from threadpoolctl import threadpool_limits

from wordkin.arrays import Floats, Ints
from wordkin.heads.classifier import Marks

_REMEMBERED = 4
_MOST_STEPS = 300
_FLAT_GRADIENT = 1e-4
_ENOUGH_DESCENT = 1e-4
_STEP_LENGTHS = [0.5**halvings for halvings in range(20)]

_Loss = Callable[[Floats], tuple[float, Floats]]
"""From the logits to the mean loss and its gradient by them."""


class _Step(NamedTuple):
    move: Floats
    gradient_change: Floats
    curvature: float
    """The dot product of the move and the gradient's change."""


def fit_logistic(matrix: sparse.csr_array, answers: Ints, penalty: float) -> Floats:
    """Find the weights W that minimise the summed cross-entropy plus penalty / 2 * |W|^2.

    They have a column for each answer from 0, a row for each column of the matrix, and last the unpenalised bias.
    """
    return _minimise(matrix, int(answers.max()) + 1, lambda logits: _cross_entropy(logits, answers), penalty)


def fit_each_label(matrix: sparse.csr_array, marks: Marks, penalty: float, scales: Floats) -> Floats:
    """Like `fit_logistic`, but each label is a question of yes or no, and the penalty is on W / scales.

    A rare label's examples together count as much as all the others.
    """
    holders = marks.sum(axis=0)
    boosts = ((len(marks) - holders) / holders.clip(1)).clip(1).astype(np.float32)
    shares = np.where(marks, boosts, np.float32(1)) / len(marks)

    def loss(logits: Floats) -> tuple[float, Floats]:
        losses = shares * (np.log1p(np.exp(-np.abs(logits))) + logits.clip(0) - marks * logits)
        return float(losses.sum(dtype=np.float64)), shares * (special.expit(logits) - marks)

    return _minimise(matrix, marks.shape[1], loss, penalty, scales)


def _minimise(
    matrix: sparse.csr_array, labels: int, loss_of: _Loss, penalty: float, scales: Floats | None = None
) -> Floats:
    count = matrix.shape[0]
    matrix = sparse.hstack([matrix, sparse.csr_array(np.ones((count, 1), np.float32))], "csr")
    penalty, penalised = penalty / count, (matrix.shape[1] - 1) * labels
    weights, logits = np.zeros(penalised + labels, np.float32), np.zeros((count, labels), np.float32)
    steps: deque[_Step] = deque(maxlen=_REMEMBERED)

    def scaled(rows: Floats) -> Floats:
        return rows if scales is None else rows * scales

    def gradient_of(errors: Floats) -> Floats:
        return saxpy(weights, scaled(matrix.T @ errors).ravel(), penalised, penalty)  # type: ignore[no-any-return]

    # More threads only wait for memory, and would make the rounding depend on their number.
    with threadpool_limits(1, "blas"):
        loss, errors = loss_of(logits)
        gradient = gradient_of(errors)
        for _ in range(_MOST_STEPS):
            if max(gradient.max(), -gradient.min()) <= _FLAT_GRADIENT:
                break
            move = _direction(gradient, steps)
            if len(steps) == _REMEMBERED:
                steps.popleft()
            # Along a line the logits are linear and the penalty is quadratic, so trying a length needs no product.
            shift, slope = matrix @ scaled(move.reshape(-1, labels)), sdot(gradient, move)
            linear, square = penalty * sdot(weights, move, penalised), penalty * sdot(move, move, penalised) / 2
            for length in _STEP_LENGTHS:
                tried, errors = loss_of(logits + length * shift)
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
    return scaled(weights.reshape(-1, labels))


def _cross_entropy(logits: Floats, answers: Ints) -> tuple[float, Floats]:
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
