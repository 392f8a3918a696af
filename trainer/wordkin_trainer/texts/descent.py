"""Moving a table's rows so that some texts find others by their centroids.

The loss is the cross-entropy of finding the right ones, by a softmax over the cosines. Rows move by AdaGrad.
"""

import copy
from typing import NamedTuple, Self

import numpy as np

from wordkin.arrays import Floats, Ints
from wordkin_trainer.kernels.compiling import kernel

# AdaGrad's sums start above 0, or a word seen once would move as far as any.
_FIRST_SQUARES = 0.1


class Bags(NamedTuple):
    """The centroid of text c is Σ weights[k] · table[rows[k]], for k from bounds[c] to bounds[c + 1]."""

    bounds: Ints
    rows: Ints
    weights: Floats


class Descent:
    """It changes `table` in place. No batch has more than `room` different rows."""

    def __init__(self, table: Floats, rate: float, temperature: float, room: int) -> None:
        self._table, self._rate, self._temperature = table, np.float32(rate), temperature
        self._squares, self._slots = np.full(len(table), _FIRST_SQUARES, np.float32), np.full(len(table), -1)
        self._sums = np.zeros((min(room, len(table)), table.shape[1]), np.float32)
        self._touched = np.zeros(len(self._sums), np.int64)

    def for_another_thread(self) -> Self:
        """It shares the table and AdaGrad's sums, and has working memory of its own."""
        other = copy.copy(self)
        other._slots, other._sums, other._touched = self._slots.copy(), np.empty_like(self._sums), self._touched.copy()
        return other

    def step(self, bags: Bags, right: Floats, rivals: Floats) -> float:
        """The first texts ask, and the others answer. `right` and `rivals` are as for `loss_and_gradients`."""
        centroids = np.empty((len(bags.bounds) - 1, self._table.shape[1]), np.float32)
        _centroids(self._table, *bags, centroids)
        loss, gradients = loss_and_gradients(centroids, self._temperature, right, rivals)
        _descend(self._table, *bags, gradients, self._rate, self._squares, self._slots, self._sums, self._touched)
        return loss


def loss_and_gradients(
    centroids: Floats, temperature: float, right: Floats, rivals: Floats | float = 1
) -> tuple[float, Floats]:
    """`right` has a row for each text that asks, with each answer's share of 1. Only the `rivals` are in its softmax.

    The gradients are those of temperature × the summed loss.
    """
    norms = np.sqrt(np.einsum("ij,ij->i", centroids, centroids))[:, None] + np.float32(1e-9)
    asking, answers = np.split(directions := centroids / norms, [len(right)])
    logits = (asking / np.float32(temperature)) @ answers.T
    errors = np.exp(logits)
    errors *= rivals
    totals = np.einsum("ij->i", errors)
    loss = np.log(totals).mean() - np.vdot(right, logits) / len(right)
    errors *= 1 / totals[:, None]
    errors -= right
    gradients = np.concatenate([errors @ answers, errors.T @ asking])
    gradients -= directions * np.einsum("ij,ij->i", gradients, directions)[:, None]
    return float(loss), gradients / norms


@kernel
def _centroids(table: Floats, bounds: Ints, rows: Ints, weights: Floats, centroids: Floats) -> None:
    for text in range(len(centroids)):
        centroid = centroids[text]
        centroid[:] = 0
        for at in range(bounds[text], bounds[text + 1]):
            row, weight = table[rows[at]], weights[at]
            for column in range(len(centroid)):
                centroid[column] += weight * row[column]


@kernel
def _descend(
    table: Floats,
    bounds: Ints,
    rows: Ints,
    weights: Floats,
    gradients: Floats,
    rate: np.float32,
    squares: Floats,
    slots: Ints,
    sums: Floats,
    touched: Ints,
) -> None:
    """Gather each row's gradient in a slot of `sums`, then move the row once. `slots` is all -1 before and after."""
    used = 0
    for text in range(len(gradients)):
        gradient = gradients[text]
        for at in range(bounds[text], bounds[text + 1]):
            if slots[rows[at]] < 0:
                slots[rows[at]], touched[used] = used, rows[at]
                sums[used][:] = 0
                used += 1
            total, weight = sums[slots[rows[at]]], weights[at]
            for column in range(len(total)):
                total[column] += weight * gradient[column]
    for slot in range(used):
        row, total, square = table[touched[slot]], sums[slot], np.float32(0)
        for column in range(len(total)):
            square += total[column] * total[column]
        slots[touched[slot]] = -1
        squares[touched[slot]] += square
        step = rate / np.sqrt(squares[touched[slot]])
        for column in range(len(total)):
            row[column] -= step * total[column]
