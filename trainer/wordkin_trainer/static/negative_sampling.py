"""Negative sampling: drawing examples from a chunk of the corpus, and the one update that every variant shares.

In that update, some input rows learn to tell a word from noise.

A window's context words share their negatives (Ji et al. 2016, arXiv 1611.06172). That turns the update into
three small matrix products, in which each loaded row is used six times.

A random number is a pure function of a seed and a counter, so that threads share no state.
"""

import sys
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordkin.support.arrays import Doubles, Ids, Ints
from wordkin_trainer.corpus.word_ids import LINE_END
from wordkin_trainer.kernels import (
    CACHE_LINE,
    LANES,
    Lanes,
    Row,
    Rows,
    inlined,
    keep_rolled,
    kernel,
    load,
    load8,
    maximum,
    minimum,
    prefetch,
    store,
    totals,
    zero,
)
from wordkin_trainer.settings import Plan, keep_chances

GROUP = 6
"""Output rows updated together: six rows and their six gradients fill AVX2's registers."""

_Six: TypeAlias = Any

CHUNK = 1024
"""Ids in a chunk. Chunks are the unit of shuffling; lines of any length are spread over them."""

_NOISE_PERIOD = 128
"""Within a chunk, negatives come round again after so many windows: far enough to meet other words, and soon enough
to be still in the core's own cache. Subword models do without this and without private rows, which together
cost them accuracy."""

_SAME_REACH = 4
"""So many windows in a row draw their reach together, which lets the processor foresee the loops over their words."""

LOOKAHEAD = 2
"""How many windows ahead rows are prefetched."""

AliasTable = NDArray[np.void]

_SLOT = np.dtype([("keep", np.uint32), ("alias", np.uint32)], align=True)
_HALF = np.uint64(32)


@inlined
def learn(
    inputs: Rows,
    rows: Ints,
    outputs: Rows,
    targets: Ints,
    upcoming: Ints,
    labels: Row,
    rates: Row,
    errors: Rows,
    dim: int,
    frozen: bool,
) -> None:
    """One gradient step on the logistic loss of X = inputs[rows] against Y = outputs[targets].

        errors = (labels - sigmoid(X Yᵀ)) * rates        X += errors Y        Y += errorsᵀ X

    `targets` holds GROUP ids. `labels`, `rates` and each row of `errors` hold 8 floats, of which GROUP count.
    If `frozen`, X stays as it is.
    The output rows of `upcoming` are fetched meanwhile, a little in each round, so that no step waits for memory.
    """
    y = _six_rows(outputs, targets)
    nothing = (zero(), zero(), zero(), zero(), zero(), zero())
    for i in range(len(rows)):
        dots = nothing
        x = inputs[rows[i]]
        for column in range(0, dim, LANES):
            keep_rolled()
            dots = _add_products(dots, _load_six(y, column), load(x, column))
        store(errors[i], 0, totals(dots))
    for i in range(len(rows)):
        store(errors[i], 0, (load8(labels, 0) - _sigmoid(load8(errors[i], 0))) * load8(rates, 0))
    ahead = _six_rows(outputs, upcoming)
    for column in range(0, dim, LANES):
        for row in ahead:
            prefetch(row, column)
        before, gradient = _load_six(y, column), nothing
        for i in range(len(rows)):
            keep_rolled()
            error, x = errors[i].values, inputs[rows[i]]
            piece = load(x, column)
            gradient = _add_products(gradient, error, piece)
            if not frozen:
                store(x, column, _add_weighted(piece, error, before))
        for target in range(GROUP):
            # Loaded again, because one word may be drawn twice.
            store(y[target], column, load(y[target], column) + gradient[target])


@inlined
def learn_one(
    x: Row, moved: Row, outputs: Rows, targets: Ints, upcoming: Ints, labels: Row, rates: Row, error: Row, dim: int
) -> None:
    """Take the update step for a single input row, and add its change to `moved`.

    With no gradients to add up over rows, it takes about half the instructions.
    """
    y, ahead = _six_rows(outputs, targets), _six_rows(outputs, upcoming)
    dots = (zero(), zero(), zero(), zero(), zero(), zero())
    for column in range(0, dim, LANES):
        keep_rolled()
        dots = _add_products(dots, _load_six(y, column), load(x, column))
    store(error, 0, (load8(labels, 0) - _sigmoid(totals(dots))) * load8(rates, 0))
    for column in range(0, dim, CACHE_LINE):
        keep_rolled()
        for row in ahead:
            prefetch(row, column)
    for column in range(0, dim, LANES):
        e = error.values
        errors = e[0], e[1], e[2], e[3], e[4], e[5]
        store(moved, column, _add_weighted(load(moved, column), errors, _move_six(y, column, errors, load(x, column))))


@inlined
def loss(errors: Rows, rates: Row) -> float:
    """The summed logistic loss behind the `errors` that `learn` left."""
    total = 0.0
    for i in range(len(errors)):
        for target in range(GROUP):
            if rates.values[target] > 0:
                total -= np.log(max(1.0 - abs(errors[i].values[target] / rates.values[target]), 1e-7))
    return total


@inlined
def _sigmoid(x: Lanes) -> Lanes:
    """Within 1e-4: exp(-x) is the 32nd power of a short Taylor series for exp(-x / 32)."""
    y = maximum(minimum(x, 16.0), -16.0) * (-1 / 32)
    power = 1.0 + y * (1.0 + y * (1 / 2 + y * (1 / 6)))
    for _ in range(5):
        power = power * power
    return 1.0 / (1.0 + power)


@inlined
def _six_rows(matrix: Rows, ids: Ints) -> _Six:
    return matrix[ids[0]], matrix[ids[1]], matrix[ids[2]], matrix[ids[3]], matrix[ids[4]], matrix[ids[5]]


@inlined
def _load_six(rows: _Six, at: int) -> _Six:
    a, b, c, d, e, f = rows
    return load(a, at), load(b, at), load(c, at), load(d, at), load(e, at), load(f, at)


@inlined
def _move_six(rows: _Six, at: int, w: _Six, x: Lanes) -> _Six:
    """Add w[i] * x to each row in turn, so that a word drawn twice moves twice. Gives what the rows held."""
    a, b, c = _add(rows[0], at, w[0] * x), _add(rows[1], at, w[1] * x), _add(rows[2], at, w[2] * x)
    return a, b, c, _add(rows[3], at, w[3] * x), _add(rows[4], at, w[4] * x), _add(rows[5], at, w[5] * x)


@inlined
def _add(row: Row, at: int, change: Lanes) -> Lanes:
    before = load(row, at)
    store(row, at, before + change)
    return before


@inlined
def _add_products(sums: _Six, w: _Six, x: Lanes) -> _Six:
    a, b, c, d, e, f = sums
    return a + w[0] * x, b + w[1] * x, c + w[2] * x, d + w[3] * x, e + w[4] * x, f + w[5] * x


@inlined
def _add_weighted(x: Lanes, w: _Six, y: _Six) -> Lanes:
    return x + w[0] * y[0] + w[1] * y[1] + w[2] * y[2] + w[3] * y[3] + w[4] * y[4] + w[5] * y[5]


class Sampling(NamedTuple):
    keep: Ints
    noise: AliasTable
    window: int
    negative: int
    period: int
    hot: int = 0
    copy_at: int = 0
    """The rows of the first `hot` words are taken from the copy that begins at this row."""


def sampling_for(counts: Ints, plan: Plan) -> Sampling:
    """Negatives follow the counts to the power of 3/4 as in word2vec, or 1/2 as in fastText."""
    noise = alias_table(counts.astype(np.float64) ** (0.5 if plan.subwords else 0.75))
    period = sys.maxsize if plan.subwords else _NOISE_PERIOD
    return Sampling(thresholds(keep_chances(counts, plan.sample)), noise, plan.window, plan.negative, period)


class Windows(NamedTuple):
    """The output row targets[p, 0] is predicted from the input rows words[left[p]:right[p]], but for words[p]."""

    words: Ids
    left: NDArray[np.int64]
    right: NDArray[np.int64]
    targets: Ids
    noise: Ids
    """The output rows that were drawn as negatives, which the windows take in turn."""


def empty_windows(sampling: Sampling) -> Windows:
    size = CHUNK + 2 * sampling.window + LOOKAHEAD + 1
    groups = -(-(1 + sampling.negative) // GROUP)
    left, right = np.zeros((2, size), np.int64)
    targets, noise = np.zeros((size, groups * GROUP), np.uint32), np.zeros(size * sampling.negative, np.uint32)
    return Windows(np.zeros(size, np.uint32), left, right, targets, noise)


@inlined
def fill_windows(ids: Ints, start: int, sampling: Sampling, seed: np.uint64, into: Windows) -> tuple[int, int, int]:
    """Lay out the windows centred in ids[start:start + CHUNK].

    Gives the first of their positions, the one after the last, and the number of words with the margins.

    Subsampling depends on the seed and the place alone. So the margins, which reach into the chunks on either
    side, see the very words that those chunks keep, and the cut between chunks costs no pair.
    """
    stop = min(start + CHUNK, len(ids))
    begin, first = _margin(ids, start - 1, -1, sampling, seed)
    end, after = _margin(ids, stop, 1, sampling, seed)
    count = line_start = 0
    for at in range(begin + 1, end):
        if ids[at] == LINE_END:
            into.right[line_start:count] = count
            line_start = count
        else:
            into.words[count], into.left[count] = ids[at], line_start
            count += _stays(ids, at, sampling, seed)
    into.right[line_start:count] = count

    stream, negative, noise = random_bits(~seed, start), sampling.negative, into.noise
    drawn = min(count, sampling.period) * negative
    for n in range(drawn):
        noise[n] = _own_row(draw(sampling.noise, random_bits(~stream, n)), sampling)
    turn = 0
    for p in range(first, count - after):
        reach = 1 + below(random_bits(stream, p // _SAME_REACH), sampling.window)
        into.left[p] = max(into.left[p], p - reach)
        into.right[p] = min(into.right[p], p + reach + 1)
        targets, own = into.targets[p], _own_row(into.words[p], sampling)
        targets[0] = own
        for n, row in enumerate(noise[turn : turn + negative]):
            # A word is never its own negative: the next in rank stands in.
            targets[1 + n] = row if row != own else _own_row((into.words[p] + 1) % len(sampling.keep), sampling)
        turn = turn + negative if turn + negative < drawn else 0
        for n in range(1 + negative, len(targets)):
            targets[n] = own
    for p in range(count):
        into.words[p] = _own_row(into.words[p], sampling)
    return first, count - after, count


@inlined
def _own_row(word: np.uint32, sampling: Sampling) -> int:
    return int(word + sampling.copy_at * (word < sampling.hot))


@inlined
def _margin(ids: Ints, at: int, step: int, sampling: Sampling, seed: np.uint64) -> tuple[int, int]:
    """Walk from `at` over one window's worth of kept words. Gives the first place not taken, and their number."""
    kept = 0
    while kept < sampling.window and 0 <= at < len(ids) and ids[at] != LINE_END:
        kept += _stays(ids, at, sampling, seed)
        at += step
    return at, kept


@inlined
def _stays(ids: Ints, at: int, sampling: Sampling, seed: np.uint64) -> bool:
    return chance(random_bits(seed, at), sampling.keep[ids[at]])


@inlined
def random_bits(seed: np.uint64, counter: int) -> np.uint64:
    """The counter-th value of the SplitMix64 sequence that starts at `seed`."""
    bits = seed + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def below(bits: np.uint64, limit: int) -> int:
    """A number in range(limit), from the high half of `bits`. The low half stays free for `chance`."""
    return np.int64(((bits >> _HALF) * np.uint64(limit)) >> _HALF)  # type: ignore[return-value]


@inlined
def chance(bits: np.uint64, threshold: np.uint32) -> bool:
    """True with the probability that `thresholds` turned into `threshold`."""
    return np.uint32(bits) <= threshold  # type: ignore[return-value]


def thresholds(probabilities: Doubles) -> NDArray[np.uint32]:
    return (np.clip(probabilities, 0, 1) * (2**32 - 1)).astype(np.uint32)


def alias_table(weights: Doubles) -> AliasTable:
    """Walker's method: pick a slot evenly, then keep it or take its alias. Exact for any number of words."""
    shares = weights * (len(weights) / weights.sum())
    alias = np.arange(len(weights), dtype=np.uint32)
    _pair_up(shares, np.argsort(shares, kind="stable"), alias)
    table = np.empty(len(weights), _SLOT)
    table["keep"], table["alias"] = thresholds(shares), alias
    return table


@inlined
def draw(table: AliasTable, bits: np.uint64) -> np.uint32:
    slot = np.uint32(below(bits, len(table)))
    alias: np.uint32 = table[slot]["alias"]
    return slot if chance(bits, table[slot]["keep"]) else alias


@kernel
def _pair_up(shares: Doubles, ascending: Ints, alias: NDArray[np.uint32]) -> None:
    """Top each light slot up to 1 from the heaviest, which is topped up in turn once it has become light."""
    light, heavy = 0, len(ascending) - 1
    while light < heavy:
        if shares[ascending[heavy]] < 1:
            taker = ascending[heavy]
            heavy -= 1
        else:
            taker = ascending[light]
            light += 1
        alias[taker] = ascending[heavy]
        shares[ascending[heavy]] -= 1 - shares[taker]
