"""Skip-gram, CBOW and fastText (Mikolov et al. 2013), set up for the epoch loop: shuffled chunks, a falling rate.

The variants differ only in which rows they hand to the step of negative sampling.
Skip-gram hands over the context words' rows. CBOW hands over their mean, and moves them as the mean moved.
With subwords a word is itself such a mean. It is composed once as it enters the window, trained in a ring of
copies, and its change is spread over its n-grams once as it leaves.
"""

import contextlib
import math
import queue
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.folder.manifest import SubwordInfo
from wordkin.support.arrays import Doubles, Floats, Ids, Ints, slices
from wordkin.support.progress import Report
from wordkin.words.subwords import Subwords, ngram_hashes
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.word_ids import kept_if_small
from wordkin_trainer.kernels import (
    CACHE_LINE,
    Row,
    Rows,
    as_rows,
    inlined,
    keep_rolled,
    kernel,
    load_line,
    padded_rows,
    prefetch_row,
    store,
    width,
)
from wordkin_trainer.settings import WORD2VEC_DEFAULTS, Plan, Settings, fitted_word2vec_defaults
from wordkin_trainer.static.epochs import Learner, Task, Weights, randomize, run_epochs, served_vectors, task_count
from wordkin_trainer.static.negative_sampling import (
    CHUNK,
    GROUP,
    LOOKAHEAD,
    Sampling,
    Windows,
    empty_windows,
    fill_windows,
    learn,
    learn_one,
    loss,
    sampling_for,
)

_FINAL_RATE = 1e-4
"""The last learning rate, as a share of the first."""

_START = 0.4
"""Weights start within ± this / √dim. From word2vec's smaller ± 1 / dim, a short run takes long to get going."""

_CBOW_FALLS_FOR = 0.5
"""The share of a CBOW run in which its rate falls. With one prediction a window, it is slow to learn a rare word."""

_MOST_HOT = 1_024
# All threads move these rows the same way, so adding up their changes would overshoot. Updates that arrive this
# late stay stable while their shares add up to less than pi / 2.
_SHARES_IN_ALL = 1.5
# A smaller share slows a row's learning, so with more threads it needs more occurrences.
_OCCURRENCES_PER_THREAD = 500

MOST_BUCKETS = 2_000_000
"""fastText's own number, which it uses for any corpus."""

_BUCKETS_PER_NGRAM = 4
_WORDS_AT_A_TIME = 50_000

_BATCH = 16
"""Most context words in one step. A wide window takes several, since one large step would overshoot."""

_LOSS_EVERY = 32
"""The loss is read at one window in so many: its logarithms cost more than the step itself."""

_TOKENS_A_SECOND = 1e6
_COST_OF_SUBWORDS = 3


def learning_rate(plan: Plan, done: float) -> float:
    """The rate once a share of the run is `done`."""
    falls_for = _CBOW_FALLS_FOR if plan.algorithm == "cbow" and not plan.subwords else 1
    return plan.lr * min(max((1 - done) / falls_for, _FINAL_RATE), 1)


def word2vec_learner(vocabulary: Vocabulary, ids: Callable[[], Ints], plan: Plan, warm_up: int = 0) -> Learner:
    """For the first `warm_up` epochs, which come on top of the plan's, only the output weights learn."""
    words, dim = len(vocabulary), plan.dim
    ids = kept_if_small(ids)
    word_rows, bucket_rows = subword_rows(vocabulary, plan) if plan.subwords else (NO_SUBWORDS, None)
    table_rows = 0 if bucket_rows is None else int(bucket_rows.max()) + 1
    scale = 1 if plan.subwords else _START * math.sqrt(dim)
    rows = HotRows(vocabulary.counts, dim, 1 if plan.subwords else plan.threads, table_rows)
    inputs, outputs = rows.inputs[: words + table_rows], rows.outputs[:words]
    randomize(inputs, dim, np.random.default_rng(plan.seed), scale)
    subwords = None
    if bucket_rows is not None:
        inputs[words] = 0
        info = SubwordInfo(shortest=plan.min_n, longest=plan.max_n, buckets=len(bucket_rows), rows=table_rows)
        subwords = Subwords(info, inputs[words:, :dim], bucket_rows)
    network = Network(as_rows(rows.inputs), as_rows(rows.outputs), word_rows, plan.algorithm == "cbow")
    sampling = sampling_for(vocabulary.counts, plan)
    starts = np.arange(0, len(ids()), CHUNK)
    products = len(starts) * CHUNK * 3 * (plan.window + 1) * (plan.negative + 1) * max(dim, 100)
    count = task_count(len(starts), products, plan)

    def work(chunks: Ints, seed: np.uint64, rate: float, frozen: bool) -> Doubles:
        workspace = workspace_for(sampling, dim, rate, frozen)
        with rows.private_copy() as first:
            train_chunks(ids(), chunks, network, sampling._replace(hot=rows.hot, copy_at=first), seed, workspace)
        return workspace.loss_sum

    def tasks(epoch: int, random: np.random.Generator) -> list[Task]:
        frozen = epoch < warm_up
        done, length = (epoch, warm_up) if frozen else (epoch - warm_up, plan.epochs)
        seed = random.integers(2**64, dtype=np.uint64)
        return [
            partial(work, chunks, seed, learning_rate(plan, (done + number / count) / length), frozen)
            for number, chunks in enumerate(np.array_split(random.permutation(starts), count))
        ]

    weights = Weights(inputs[:words, :dim], outputs[:, :dim], subwords)
    guessing = (1 + plan.negative) * math.log(2)
    return Learner([inputs, outputs], weights, warm_up + plan.epochs, tasks, hopeless_loss=1.5 * guessing)


class HotRows:
    """The input and the output weights, each followed by the threads' copies of its first `hot` rows.

    Every thread writes the rows of the commonest words all the time. Shared, they would bounce between the cores'
    caches, which doubles the time of an epoch where the cores are on different chiplets or sockets.
    """

    def __init__(self, counts: Ints, dim: int, threads: int, more_inputs: int) -> None:
        """Only with one thread may there be `more_inputs` than words."""
        frequent = int(np.count_nonzero(counts[:_MOST_HOT] >= _OCCURRENCES_PER_THREAD * threads))
        self.hot = frequent if threads > 1 else 0
        self.inputs = padded_rows(len(counts) + more_inputs + threads * self.hot, dim)
        self.outputs = padded_rows(len(counts) + threads * self.hot, dim)
        self._threads = threads
        self._free: queue.SimpleQueue[int] = queue.SimpleQueue()
        for thread in range(threads):
            self._free.put(len(counts) + thread * self.hot)

    @contextlib.contextmanager
    def private_copy(self) -> Iterator[int]:
        """Lend a thread a copy of the hot rows, by its first row. Afterwards a share of its change is added back."""
        if not self.hot:
            yield 0
            return
        first = self._free.get()
        own, shared = slice(first, first + self.hot), slice(self.hot)
        matrices = self.inputs, self.outputs
        before = [matrix[shared].copy() for matrix in matrices]
        self.inputs[own], self.outputs[own] = before
        try:
            yield first
            # A diverging run is reported after its epoch.
            with np.errstate(all="ignore"):
                for matrix, rows in zip(matrices, before, strict=True):
                    matrix[shared] += (matrix[own] - rows) * (_SHARES_IN_ALL / self._threads)
        finally:
            self._free.put(first)


class WordRows(NamedTuple):
    """Word w is the mean of the input rows rows[starts[w]:starts[w + 1]]."""

    starts: NDArray[np.int64]
    rows: Ids


NO_SUBWORDS = WordRows(np.zeros(0, np.int64), np.zeros(0, np.uint32))


def subword_rows(vocabulary: Vocabulary, plan: Plan) -> tuple[WordRows, Ints]:
    """Give each word's rows, and each bucket's row in the n-gram table, which follows the words' own rows.

    Only buckets in use get a row, those of frequent words first so that they lie together in cache.
    The others share row 0, which stays zero.
    """
    words = [word.encode() for word in vocabulary.words()]
    hashed = [ngram_hashes(words[batch], plan.min_n, plan.max_n) for batch in slices(len(words), _WORDS_AT_A_TIME)]
    hashes, counts = map(np.concatenate, zip(*hashed, strict=True))
    size = plan.buckets or min(max(_BUCKETS_PER_NGRAM * len(np.unique(hashes)), 1), MOST_BUCKETS)
    used, first_seen = np.unique(hashes % size, return_index=True)
    bucket_rows = np.zeros(size, np.int32)
    bucket_rows[used[np.argsort(first_seen)]] = np.arange(1, len(used) + 1)
    firsts = np.cumsum(counts) - counts
    rows = np.insert(len(words) + bucket_rows[hashes % size], firsts, np.arange(len(words)))
    return WordRows(np.append(firsts + np.arange(len(words)), len(rows)), rows.astype(np.uint32)), bucket_rows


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


def static_vectors(
    vocabulary: Vocabulary, ids: Callable[[], Ints], settings: Settings, seconds: float, stage: str, report: Report
) -> tuple[Floats, Floats]:
    """Train for the usual epochs, or as many as fit in about `seconds`. Gives served vectors and output weights."""
    plan = Plan.of(settings, WORD2VEC_DEFAULTS | fitted_word2vec_defaults(settings, vocabulary.counts))
    tokens = int(vocabulary.counts.sum())
    affordable = seconds * _TOKENS_A_SECOND * plan.threads / tokens / (_COST_OF_SUBWORDS if plan.subwords else 1)
    plan = plan.model_copy(update={"epochs": max(int(min(plan.epochs, affordable)), 1)})
    learner = word2vec_learner(vocabulary, ids, plan)
    list(run_epochs(learner, plan, 0, tokens, lambda now: report(replace(now, stage=stage))))
    return np.vstack(list(served_vectors(learner.weights, vocabulary, plan))), learner.weights.outputs
