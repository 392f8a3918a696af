"""GloVe, set up for the epoch loop."""

from collections.abc import Callable
from functools import partial

import numpy as np

from wordkin.arrays import Doubles, Ints
from wordkin_trainer.corpus.cooccurrence import Cells
from wordkin_trainer.corpus.scratch import kept_if_small
from wordkin_trainer.kernels.simd import as_rows
from wordkin_trainer.settings import Plan
from wordkin_trainer.static.epochs import Learner, Task, task_count
from wordkin_trainer.static.glove.step import SQUARES, Rule, Side, fit_stretches
from wordkin_trainer.static.weights import Weights, random_rows

# Short stretches of rows, in random order, learn better than whole rows and cost no more time.
_STRETCH = 32
_MOST_STRETCHES = 1 << 23


def glove_learner(starts: Ints, cells: Callable[[], Cells], plan: Plan) -> Learner:
    """Word i's counts are cells()[starts[i]:starts[i + 1]]."""
    count, dim, cells = len(starts) - 1, plan.dim, kept_if_small(cells)
    random = np.random.default_rng(plan.seed)
    vectors = [random_rows(count, dim, random) for _ in range(2)]
    extras = np.zeros((2, count, 2), np.float32)
    extras[..., SQUARES] = 1
    words, contexts = (Side(as_rows(vectors[side]), as_rows(extras[side])) for side in range(2))
    rule = Rule(plan.lr, float(plan.x_max), dim)
    size = int(starts[-1])
    bounds = np.union1d(starts, np.arange(0, size, max(_STRETCH, size // _MOST_STRETCHES)))
    rows = (np.searchsorted(starts, bounds[:-1], "right") - 1).astype(np.uint32)
    shares = task_count(len(rows), size * 20 * max(dim, 100), plan)

    def work(chosen: Ints) -> Doubles:
        loss_sum, sums = np.zeros(2), as_rows(np.zeros((2, 8), np.float32))
        fit_stretches(rows[chosen], bounds[chosen], bounds[chosen + 1], cells(), words, contexts, rule, sums, loss_sum)
        return loss_sum

    def tasks(epoch: int, random: np.random.Generator) -> list[Task]:
        return [partial(work, chosen) for chosen in np.array_split(random.permutation(len(rows)), shares)]

    weights = Weights(vectors[0][:, :dim], vectors[1][:, :dim], predictive=False)
    return Learner([*vectors, extras], weights, plan.epochs, tasks)
