"""The compiled pass over some chunks. The variants differ only in which rows they hand to the step.

Skip-gram hands over the context words' rows. CBOW hands over their mean, and moves them as the mean moved.
With subwords a word is itself such a mean. It is composed once as it enters the window, trained in a ring of
copies, and its change is spread over its n-grams once as it leaves.
"""

from typing import NamedTuple

import numpy as np

from wordkin.arrays import Doubles, Ids, Ints
from wordkin_trainer.kernels.compiling import inlined, kernel
from wordkin_trainer.kernels.simd import (
    CACHE_LINE,
    Row,
    Rows,
    as_rows,
    keep_rolled,
    load_line,
    padded_rows,
    prefetch_row,
    store,
    width,
)
from wordkin_trainer.static.word2vec.ngrams import WordRows
from wordkin_trainer.static.word2vec.step import GROUP, learn, learn_one, loss
from wordkin_trainer.static.word2vec.windows import LOOKAHEAD, Sampling, Windows, empty_windows, fill_windows

_BATCH = 16
"""Most context words in one step. A wide window takes several, since one large step would overshoot."""

_LOSS_EVERY = 32
"""The loss is read at one window in so many: its logarithms cost more than the step itself."""


class Network(NamedTuple):
    inputs: Rows
    outputs: Rows
    word_rows: WordRows
    cbow: bool


class Means(NamedTuple):
    """Holds means of input rows, as they are being trained and as they were."""

    now: Rows
    before: Rows


class Workspace(NamedTuple):
    """One thread's working memory."""

    windows: Windows
    context: Ids
    ring: Means
    bag: Means
    labels: Rows
    rates: Rows
    errors: Rows
    dim: int
    frozen: bool
    loss_sum: Doubles
    """The summed loss, and the number of predictions it was summed over."""


def workspace_for(sampling: Sampling, dim: int, rate: float, frozen: bool) -> Workspace:
    def means(count: int) -> Means:
        return Means(as_rows(padded_rows(count, dim)), as_rows(padded_rows(count, dim)))

    windows = empty_windows(sampling)
    groups = windows.targets.shape[1] // GROUP
    labels, rates = np.zeros((2, groups, 8), np.float32)
    labels[0, 0] = 1
    rates[:, :GROUP] = rate * (np.arange(groups * GROUP) <= sampling.negative).reshape(groups, GROUP)
    return Workspace(
        windows=windows,
        context=np.zeros(2 * sampling.window + 1, np.uint32),
        ring=means(1 << (2 * sampling.window).bit_length()),
        bag=means(1),
        labels=as_rows(labels),
        rates=as_rows(rates),
        errors=as_rows(np.zeros((_BATCH, 8), np.float32)),
        dim=dim,
        frozen=frozen,
        loss_sum=np.zeros(2),
    )


@kernel
def train_chunks(
    ids: Ints, starts: Ints, network: Network, sampling: Sampling, seed: np.uint64, space: Workspace
) -> None:
    """Update the network in place from the chunks of `ids` that begin at `starts`."""
    windows, context, reach = space.windows, space.context, sampling.window
    subwords = len(network.word_rows.starts) > 0
    inputs, slots = space.ring.now if subwords else network.inputs, len(space.ring.now) - 1
    for start in starts:
        first, last, size = fill_windows(ids, start, sampling, seed, windows)
        entered = left = trained = 0
        for p in range(first, last):
            if subwords:
                left = _leave(network, space, left, p - reach)
                entered = _enter(network, space, entered, min(p + reach + 1, size))
            else:
                prefetch_row(inputs, windows.words[p + reach + 1])
            count = 0
            for q in range(windows.left[p], windows.right[p]):
                keep_rolled()
                context[count] = q & slots if subwords else windows.words[q]
                count += q != p
            if count == 0:
                continue
            if network.cbow:
                _cbow(inputs, context[:count], network.outputs, p, space, trained % _LOSS_EVERY == 0)
            else:
                _skip_gram(inputs, context[:count], network.outputs, p, space, trained % _LOSS_EVERY == 0)
            trained += 1
        _leave(network, space, left, entered)


@inlined
def _skip_gram(inputs: Rows, context: Ints, outputs: Rows, p: int, space: Workspace, measure: bool) -> None:
    targets, upcoming, errors = space.windows.targets[p], space.windows.targets[p + LOOKAHEAD], space.errors
    for first in range(0, len(context), _BATCH):
        rows = context[first : first + _BATCH]
        for group in range(len(space.labels)):
            at, labels, rates = group * GROUP, space.labels[group], space.rates[group]
            learn(inputs, rows, outputs, targets[at:], upcoming[at:], labels, rates, errors, space.dim, space.frozen)
            if measure:
                space.loss_sum[0] += loss(errors[: len(rows)], rates)
    if measure:
        space.loss_sum[1] += len(context)


@inlined
def _cbow(inputs: Rows, context: Ints, outputs: Rows, p: int, space: Workspace, measure: bool) -> None:
    targets, upcoming, errors = space.windows.targets[p], space.windows.targets[p + LOOKAHEAD], space.errors
    now, before = space.bag.now[0], space.bag.before[0]
    _average(inputs, context, now, before)
    for group in range(len(space.labels)):
        at, labels, rates = group * GROUP, space.labels[group], space.rates[group]
        learn_one(before, now, outputs, targets[at:], upcoming[at:], labels, rates, errors[0], space.dim)
        if measure:
            space.loss_sum[0] += loss(errors[:1], rates)
    if measure:
        space.loss_sum[1] += 1
    if not space.frozen:
        _spread(inputs, context, now, before)


@inlined
def _enter(network: Network, space: Workspace, begin: int, end: int) -> int:
    """Compose the words at positions `begin` to `end` into the ring. Gives where to go on from."""
    starts, rows = network.word_rows
    for q in range(begin, end):
        word, following, slot = space.windows.words[q], space.windows.words[q + 1], q & (len(space.ring.now) - 1)
        _average(network.inputs, rows[starts[word] : starts[word + 1]], space.ring.now[slot], space.ring.before[slot])
        for row in rows[starts[following] : starts[following + 1]]:
            prefetch_row(network.inputs, row)
    return max(begin, end)


@inlined
def _leave(network: Network, space: Workspace, begin: int, end: int) -> int:
    starts, rows = network.word_rows
    for q in range(begin, end):
        word, slot = space.windows.words[q], q & (len(space.ring.now) - 1)
        _spread(network.inputs, rows[starts[word] : starts[word + 1]], space.ring.now[slot], space.ring.before[slot])
    return max(begin, end)


@inlined
def _average(inputs: Rows, rows: Ints, now: Row, before: Row) -> None:
    share = np.float32(1) / np.float32(len(rows))
    for column in range(0, width(inputs), CACHE_LINE):
        total = load_line(inputs[rows[0]], column)
        for row in rows[1:]:
            keep_rolled()
            total = total + load_line(inputs[row], column)
        store(now, column, total * share)
        store(before, column, total * share)


@inlined
def _spread(inputs: Rows, rows: Ints, now: Row, before: Row) -> None:
    """Move each of inputs[rows] as far as their mean has moved."""
    for column in range(0, width(inputs), CACHE_LINE):
        change = load_line(now, column) - load_line(before, column)
        for row in rows:
            keep_rolled()
            store(inputs[row], column, load_line(inputs[row], column) + change)
