"""The compiled pass over some chunks. The variants differ only in which rows they hand to `learn`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Floats, Ints
from wordkin_trainer.kernels.compiling import inlined, kernel
from wordkin_trainer.kernels.simd import CACHE_LINE, LANES, load, padded_rows, prefetch, store, zero
from wordkin_trainer.word2vec.step import GROUP, learn, loss
from wordkin_trainer.word2vec.windows import LOOKAHEAD, Sampling, Windows, empty_windows, fill_windows

_BATCH = 16
"""Most context words in one step. A wide window takes several, since one large step would overshoot."""

_LOSS_EVERY = 32
"""The loss is read at one window in so many: its logarithms cost more than the step itself."""


class Scratch(NamedTuple):
    """One thread's working memory."""

    windows: Windows
    context: NDArray[np.uint32]
    mean: Floats
    mean_row: NDArray[np.uint32]
    labels: Floats
    rates: Floats
    errors: Floats
    tally: NDArray[np.float64]
    """The summed loss, and the number of predictions it was summed over."""


def scratch_for(sampling: Sampling, dim: int, rate: float) -> Scratch:
    windows = empty_windows(sampling)
    groups = windows.targets.shape[1] // GROUP
    labels, rates = np.zeros((2, groups, 8), np.float32)
    labels[0, 0] = 1
    rates[:, :GROUP] = rate * (np.arange(groups * GROUP) <= sampling.negative).reshape(groups, GROUP)
    return Scratch(
        windows=windows,
        context=np.zeros(2 * sampling.window + 1, np.uint32),
        mean=padded_rows(2, dim),
        mean_row=np.zeros(1, np.uint32),
        labels=labels,
        rates=rates,
        errors=np.zeros((_BATCH, 8), np.float32),
        tally=np.zeros(2),
    )


@kernel
def train_chunks(
    ids: Ints,
    starts: Ints,
    inputs: Floats,
    outputs: Floats,
    cbow: bool,
    sampling: Sampling,
    seed: np.uint64,
    scratch: Scratch,
) -> None:
    """Update `inputs` and `outputs` in place from the chunks of `ids` that begin at `starts`."""
    windows, context = scratch.windows, scratch.context
    for start in starts:
        first, last = fill_windows(ids, start, sampling, seed, windows)
        for p in range(first, last):
            entering = inputs[windows.words[p + sampling.window + 1]]
            for column in range(0, len(entering), CACHE_LINE):
                prefetch(entering, column)
            count = 0
            for q in range(windows.left[p], windows.right[p]):
                context[count] = windows.words[q]
                count += q != p
            if count == 0:
                continue
            measure = (p - first) % _LOSS_EVERY == 0
            if cbow:
                _average(inputs, context[:count], scratch.mean)
                _predict(scratch.mean, scratch.mean_row[:1], outputs, p, scratch, measure)
                _spread(inputs, context[:count], scratch.mean)
            else:
                for at in range(0, count, _BATCH):
                    _predict(inputs, context[at : min(at + _BATCH, count)], outputs, p, scratch, measure)


@inlined
def _predict(inputs: Floats, rows: Ints, outputs: Floats, p: int, scratch: Scratch, measure: bool) -> None:
    targets, upcoming = scratch.windows.targets[p], scratch.windows.targets[p + LOOKAHEAD]
    for group in range(len(scratch.labels)):
        at, labels, rates = group * GROUP, scratch.labels[group], scratch.rates[group]
        learn(inputs, rows, outputs, targets[at:], upcoming[at:], labels, rates, scratch.errors)
        if measure:
            scratch.tally[0] += loss(scratch.errors[: len(rows)], rates)
    if measure:
        scratch.tally[1] += len(rows)


@inlined
def _average(inputs: Floats, rows: Ints, mean: Floats) -> None:
    """Put the mean of inputs[rows] in both rows of `mean`: one to be trained, one to compare it with."""
    for column in range(0, inputs.shape[1], LANES):
        total = zero()
        for i in range(len(rows)):
            total = total + load(inputs[rows[i]], column)
        total = total * (1 / len(rows))
        store(mean[0], column, total)
        store(mean[1], column, total)


@inlined
def _spread(inputs: Floats, rows: Ints, mean: Floats) -> None:
    """Move each of inputs[rows] as far as their mean has moved since `_average`."""
    for column in range(0, inputs.shape[1], LANES):
        change = load(mean[0], column) - load(mean[1], column)
        for i in range(len(rows)):
            store(inputs[rows[i]], column, load(inputs[rows[i]], column) + change)
