"""Moving a table's rows so that some texts find others by their centroids, as two crops of one passage should.

The loss is the cross-entropy of finding the right ones, by a softmax over the cosines. Rows move by AdaGrad.

A step takes a batch of passages, and from each a short crop and a longer one. Each short crop is to find its partner
among the longer ones.
"""

import copy
import math
import threading
import time
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from wordkin.support.arrays import Floats, Ints, unit
from wordkin.support.cores import in_order
from wordkin.support.progress import Progress, Report
from wordkin_trainer.corpus.word_ids import Passages
from wordkin_trainer.kernels import kernel

# AdaGrad's sums start above 0, or a word seen once would move as far as any.
_FIRST_SQUARES = 0.1

_BATCH = 256
_SHORT_CROP, _LONG_CROP = (4, 20), (20, 100)
_ALIKE = 0.7
_MOST_THREADS = 4


class Bags(NamedTuple):
    """The centroid of text c is Σ weights[k] · table[rows[k]], for k from bounds[c] to bounds[c + 1]."""

    bounds: Ints
    rows: Ints
    weights: Floats


class Descent:
    """AdaGrad on the rows of `table`, in place. No batch has more than `room` different rows."""

    def __init__(self, table: Floats, rate: float, temperature: float, room: int) -> None:
        self._table, self._rate, self._temperature = table, np.float32(rate), temperature
        self._squares, self._slots = np.full(len(table), _FIRST_SQUARES, np.float32), np.full(len(table), -1)
        self._sums = np.zeros((min(room, len(table)), table.shape[1]), np.float32)
        self._touched = np.zeros(len(self._sums), np.int64)

    def for_another_thread(self) -> Self:
        """Make a copy that shares the table and AdaGrad's sums, and has working memory of its own."""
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


class Schedule(NamedTuple):
    steps: int
    rate: float
    temperature: float
    """A high one gathers texts by topic. A low one also keeps texts of one topic apart."""
    seed: int
    threads: int = 1
    seconds: float = math.inf
    """After which it stops, even if steps are left."""


def tune(
    table: Floats, terms: Ints, starts: Ints, term_rows: Any, schedule: Schedule, stage: str, report: Report
) -> None:
    """Change `table` in place.

    Passage i is terms[starts[i]:starts[i + 1]]. `term_rows` is a CSR matrix: a term is the sum of its entries' rows.
    """
    lengths, deadline = np.diff(starts), time.monotonic() + schedule.seconds
    croppable = np.flatnonzero(lengths >= 2)
    if (batch := min(_BATCH, len(croppable))) < 2:
        return
    whole = Passages([], terms.astype(np.uint32), starts).bags()
    topics = unit(whole @ term_rows[: whole.shape[1]].astype(np.float32) @ table)
    term_bounds, row_numbers = term_rows.indptr.astype(np.int64), term_rows.indices.astype(np.int64)
    room = batch * (_SHORT_CROP[1] + _LONG_CROP[1]) * int(np.diff(term_bounds).max())
    partners, first = np.eye(batch, dtype=np.float32), Descent(table, schedule.rate, schedule.temperature, room)
    shortest, longest = np.repeat([_SHORT_CROP, _LONG_CROP], batch, axis=0).T
    random, own = np.random.default_rng(schedule.seed), threading.local()

    def crops() -> Iterator[tuple[Ints, Ints, Ints]]:
        for _ in range(schedule.steps):
            if time.monotonic() > deadline:
                return
            chosen = np.tile(random.choice(croppable, batch, replace=False), 2)
            # Crops of more than half a passage would always overlap, and so teach only that a word is like itself.
            sizes = np.minimum(random.integers(shortest, longest + 1), (lengths[chosen] + 1) // 2)
            yield chosen, starts[chosen] + random.integers(lengths[chosen] - sizes + 1), sizes

    def step(crop: tuple[Ints, Ints, Ints]) -> float:
        if not vars(own):
            own.descent, own.counts = first.for_another_thread(), np.zeros(len(term_bounds), np.int32)
            own.bags = Bags(np.zeros(2 * batch + 1, np.int64), np.empty(room, np.int64), np.empty(room, np.float32))
        chosen, firsts, sizes = crop
        _fill_bags(terms, firsts, sizes, term_bounds, row_numbers, own.counts, *own.bags)
        return float(own.descent.step(own.bags, partners, _rivals(topics[chosen[:batch]])))

    # A step's matrices are too small to share among threads, so each takes whole steps, without locks.
    with threadpool_limits(1):
        for done, loss in enumerate(in_order(step, crops(), min(schedule.threads, _MOST_THREADS)), 1):
            report(Progress(stage, done, schedule.steps, loss=loss, unit="steps"))


def _rivals(topics: Floats) -> Floats:
    """Passages that were alike from the start are not pushed apart. In a text of few topics, that would undo them."""
    rivals = topics @ topics.T < _ALIKE
    np.fill_diagonal(rivals, True)
    return rivals.astype(np.float32)


@kernel
def _fill_bags(
    terms: Ints,
    firsts: Ints,
    sizes: Ints,
    term_bounds: Ints,
    row_numbers: Ints,
    counts: NDArray[np.int32],
    bounds: Ints,
    rows: Ints,
    weights: Floats,
) -> None:
    """A term weighs 1 + ln of its count in the crop. `counts` is all zeros before and after."""
    filled = 0
    for crop in range(len(firsts)):
        cropped = terms[firsts[crop] : firsts[crop] + sizes[crop]]
        for term in cropped:
            counts[term] += 1
        for term in cropped:
            if counts[term]:
                weight = 1.0 if counts[term] == 1 else 1 + np.log(counts[term])
                counts[term] = 0
                for at in range(term_bounds[term], term_bounds[term + 1]):
                    rows[filled], weights[filled] = row_numbers[at], weight
                    filled += 1
        bounds[crop + 1] = filled
