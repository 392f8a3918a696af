"""Tuning a table so that two crops of one passage have near centroids.

A step takes a batch of passages, and from each a short crop and a longer one. The loss is the cross-entropy of finding
each short crop's partner among the longer ones, by a softmax over their cosines. Rows move by AdaGrad.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Floats, Ints, unit
from wordkin.cores import in_order
from wordkin.progress import Progress, Report
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.kernels.compiling import kernel

_BATCH = 256
_SHORT_CROP, _LONG_CROP = (4, 20), (20, 100)
# AdaGrad's sums start above 0, or a word seen once would move as far as any.
_FIRST_SQUARES = 0.1
_ALIKE = 0.7


class Schedule(NamedTuple):
    steps: int
    rate: float
    temperature: float
    """A high one gathers texts by topic. A low one also keeps texts of one topic apart."""
    seed: int


class Bags(NamedTuple):
    """The centroid of crop c is Σ weights[k] · table[rows[k]], for k from bounds[c] to bounds[c + 1]."""

    bounds: Ints
    rows: Ints
    weights: Floats


def tune(
    table: Floats, terms: Ints, starts: Ints, term_rows: Any, schedule: Schedule, stage: str, report: Report
) -> None:
    """Change `table` in place.

    Passage i is terms[starts[i]:starts[i + 1]]. `term_rows` is a CSR matrix: a term is the sum of its entries' rows.
    """
    lengths = np.diff(starts)
    croppable = np.flatnonzero(lengths >= 2)
    if (batch := min(_BATCH, len(croppable))) < 2:
        return
    whole = Passages([], terms.astype(np.uint32), starts).bags()
    topics = unit(whole @ term_rows[: whole.shape[1]].astype(np.float32) @ table)
    term_bounds, row_numbers = term_rows.indptr.astype(np.int64), term_rows.indices.astype(np.int64)
    room = batch * (_SHORT_CROP[1] + _LONG_CROP[1]) * int(np.diff(term_bounds).max())
    counts, centroids = np.zeros(len(term_bounds), np.int32), np.zeros((2 * batch, table.shape[1]), np.float32)
    squares, slots = np.full(len(table), _FIRST_SQUARES, np.float32), np.full(len(table), -1)
    sums, touched = np.zeros((min(room, len(table)), table.shape[1]), np.float32), np.zeros(room, np.int64)
    shortest, longest = np.repeat([_SHORT_CROP, _LONG_CROP], batch, axis=0).T
    random = np.random.default_rng(schedule.seed)

    def cropped(step: int) -> tuple[int, Bags, Floats]:
        chosen = np.tile(random.choice(croppable, batch, replace=False), 2)
        # Crops of more than half a passage would always overlap, and so teach only that a word is like itself.
        sizes = np.minimum(random.integers(shortest, longest + 1), (lengths[chosen] + 1) // 2)
        firsts = starts[chosen] + random.integers(lengths[chosen] - sizes + 1)
        bags = Bags(np.zeros(2 * batch + 1, np.int64), np.empty(room, np.int64), np.empty(room, np.float32))
        _fill_bags(terms, firsts, sizes, term_bounds, row_numbers, counts, *bags)
        return step, bags, _rivals(topics[chosen[:batch]])

    # Crops do not depend on the table, so one other thread makes them ahead, in order.
    for step, bags, rivals in in_order(cropped, range(1, schedule.steps + 1), 1):
        _centroids(table, *bags, centroids)
        loss, gradients = loss_and_gradients(centroids, schedule.temperature, rivals)
        _descend(table, *bags, gradients, np.float32(schedule.rate), squares, slots, sums, touched)
        report(Progress(stage, step, schedule.steps, loss=loss, unit="steps"))


def _rivals(topics: Floats) -> Floats:
    """Passages that were alike from the start are not pushed apart. In a text of few topics, that would undo them."""
    rivals = topics @ topics.T < _ALIKE
    np.fill_diagonal(rivals, True)
    return rivals.astype(np.float32)


def loss_and_gradients(centroids: Floats, temperature: float, rivals: Floats | float = 1) -> tuple[float, Floats]:
    """The first half are the short crops. The gradients are those of temperature × the summed loss."""
    norms = np.sqrt(np.einsum("ij,ij->i", centroids, centroids))[:, None] + np.float32(1e-9)
    short, long = np.split(directions := centroids / norms, 2)
    errors = np.exp((short / np.float32(temperature)) @ long.T)
    errors *= rivals
    errors *= 1 / np.einsum("ij->i", errors)[:, None]
    loss = -np.log(errors.diagonal()).mean()
    errors[np.diag_indices(len(errors))] -= 1
    gradients = np.concatenate([errors @ long, errors.T @ short])
    gradients -= directions * np.einsum("ij,ij->i", gradients, directions)[:, None]
    return float(loss), gradients / norms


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


@kernel
def _centroids(table: Floats, bounds: Ints, rows: Ints, weights: Floats, centroids: Floats) -> None:
    for crop in range(len(centroids)):
        centroid = centroids[crop]
        centroid[:] = 0
        for at in range(bounds[crop], bounds[crop + 1]):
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
    for crop in range(len(gradients)):
        gradient = gradients[crop]
        for at in range(bounds[crop], bounds[crop + 1]):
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
