"""The one update that every variant shares: some input rows learn to tell a word from noise.

A window's context words share their negatives (Ji et al. 2016, arXiv 1611.06172). That turns the update into
three small matrix products, in which each loaded row is used six times.
"""

from typing import Any, TypeAlias

import numpy as np

from wordkin.arrays import Ints
from wordkin_trainer.kernels.compiling import inlined
from wordkin_trainer.kernels.simd import (
    CACHE_LINE,
    LANES,
    Lanes,
    Row,
    Rows,
    keep_rolled,
    load,
    load8,
    maximum,
    minimum,
    prefetch,
    store,
    totals,
    zero,
)

GROUP = 6
"""Output rows updated together: six rows and their six gradients fill AVX2's registers."""

_Six: TypeAlias = Any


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
    """The same step for a single row, whose change is added to `moved`.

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
