"""GloVe (Pennington et al. 2014): weighted least squares on the logarithms of co-occurrence counts.

    loss = ½ Σ min(1, X / x_max)^¾ (w·c + b + b' - ln X)²

AdaGrad keeps one sum of squared gradients for each row, not for each number, which halves the memory traffic.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from wordkin.support.arrays import Doubles, Ints
from wordkin_trainer.corpus.cooccurrence import Cells
from wordkin_trainer.corpus.word_ids import kept_if_small
from wordkin_trainer.kernels import (
    LANES,
    Row,
    Rows,
    as_rows,
    inlined,
    kernel,
    load,
    padded_rows,
    prefetch_row,
    store,
    totals,
    width,
    zero,
)
from wordkin_trainer.settings import Plan
from wordkin_trainer.static.epochs import Learner, Task, Weights, randomize, task_count

# Short stretches of rows, in random order, learn better than whole rows and cost no more time.
_STRETCH = 32
_MOST_STRETCHES = 1 << 23

BIAS, SQUARES = 0, 1
"""The columns of `Side.extras`."""

_LOOKAHEAD = 4


def glove_learner(starts: Ints, cells: Callable[[], Cells], plan: Plan) -> Learner:
    """Word i's counts are cells()[starts[i]:starts[i + 1]]."""
    count, dim = len(starts) - 1, plan.dim
    cells = kept_if_small(cells)
    random = np.random.default_rng(plan.seed)
    vectors = [padded_rows(count, dim) for _ in range(2)]
    for matrix in vectors:
        randomize(matrix, dim, random)
    extras = np.zeros((2, count, 2), np.float32)
    extras[..., SQUARES] = 1
    words, contexts = (Side(as_rows(vectors[side]), as_rows(extras[side])) for side in range(2))
    rule = Rule(plan.lr, float(plan.x_max), dim)
    size = int(starts[-1])
    bounds = np.union1d(starts, np.arange(0, size, max(_STRETCH, size // _MOST_STRETCHES)))
    rows = (np.searchsorted(starts, bounds[:-1], "right") - 1).astype(np.uint32)
    shares = task_count(len(rows), size * 20 * max(dim, 100), plan)

    def work(chosen: Ints) -> Doubles:
        loss_sum = np.zeros(2)
        sums = as_rows(np.zeros((2, 8), np.float32))
        fit_stretches(rows[chosen], bounds[chosen], bounds[chosen + 1], cells(), words, contexts, rule, sums, loss_sum)
        return loss_sum

    def tasks(epoch: int, random: np.random.Generator) -> list[Task]:
        return [partial(work, chosen) for chosen in np.array_split(random.permutation(len(rows)), shares)]

    weights = Weights(vectors[0][:, :dim], vectors[1][:, :dim], predictive=False)
    return Learner([*vectors, extras], weights, plan.epochs, tasks)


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
