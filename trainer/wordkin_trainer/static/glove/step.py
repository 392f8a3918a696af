"""The compiled pass over some of the co-occurrence matrix.

    loss = ½ Σ min(1, X / x_max)^¾ (w·c + b + b' - ln X)²

AdaGrad keeps one sum of squared gradients for each row, not for each number, which halves the memory traffic.
"""

from typing import NamedTuple

import numpy as np

from wordkin.arrays import Doubles, Ints
from wordkin_trainer.corpus.cooccurrence import Cells
from wordkin_trainer.kernels.compiling import inlined, kernel
from wordkin_trainer.kernels.simd import LANES, Row, Rows, load, prefetch_row, store, totals, width, zero

BIAS, SQUARES = 0, 1
"""The columns of `Side.extras`."""

_LOOKAHEAD = 4


class Side(NamedTuple):
    vectors: Rows
    extras: Rows


class Rule(NamedTuple):
    rate: float
    x_max: float
    dim: int


@kernel
def fit_stretches(
    rows: Ints,
    begins: Ints,
    ends: Ints,
    cells: Cells,
    words: Side,
    contexts: Side,
    rule: Rule,
    sums: Rows,
    loss_sum: Doubles,
) -> None:
    """Fit cells[begins[n]:ends[n]], a stretch of row rows[n], for each n. A cell stands for its mirror image too.

    The row's word stays in cache while its partners stream past, and those are the more frequent words, so most
    of them are in cache as well.
    """
    loss, terms = 0.0, 0
    for n, i in enumerate(rows):
        row = cells[begins[n] : ends[n]]
        for at in range(len(row)):
            upcoming = row[min(at + _LOOKAHEAD, len(row) - 1)]["word"]
            prefetch_row(words.vectors, upcoming)
            prefetch_row(contexts.vectors, upcoming)
            j, count = row[at]["word"], row[at]["count"]
            root = np.sqrt(min(count / rule.x_max, 1.0))
            weight, target = root * np.sqrt(root), np.log(count)
            loss += _fit(words, i, contexts, j, target, weight, rule, sums[0])
            if i != j:
                loss += _fit(words, j, contexts, i, target, weight, rule, sums[1])
            terms += 1 + (i != j)
    loss_sum[0], loss_sum[1] = loss, terms


@inlined
def _fit(words: Side, i: int, contexts: Side, j: int, target: float, weight: float, rule: Rule, sums: Row) -> float:
    w, c = words.vectors[i], contexts.vectors[j]
    w_extras, c_extras = words.extras[i].values, contexts.extras[j].values
    wc, ww, cc = zero(), zero(), zero()
    for column in range(0, width(words.vectors), LANES):
        x, y = load(w, column), load(c, column)
        wc, ww, cc = wc + x * y, ww + x * x, cc + y * y
    store(sums, 0, totals((wc, ww, cc)))
    error: float = sums.values[0] + w_extras[BIAS] + c_extras[BIAS] - target
    gradient = weight * error
    w_step = gradient * (rule.rate / np.sqrt(w_extras[SQUARES]))
    c_step = gradient * (rule.rate / np.sqrt(c_extras[SQUARES]))
    for column in range(0, width(words.vectors), LANES):
        x, y = load(w, column), load(c, column)
        store(w, column, x - w_step * y)
        store(c, column, y - c_step * x)
    w_extras[BIAS] -= w_step
    c_extras[BIAS] -= c_step
    # The mean square of the gradient over a row's numbers, its bias among them.
    share = gradient * gradient * (1 / (rule.dim + 1))
    w_extras[SQUARES] += share * (sums.values[2] + 1)
    c_extras[SQUARES] += share * (sums.values[1] + 1)
    return 0.5 * gradient * error
