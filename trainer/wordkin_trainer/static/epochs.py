"""The loop that every algorithm runs in: threads take an epoch's tasks and update shared weights without locks."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wordkin.arrays import Doubles, Floats
from wordkin.cores import in_order
from wordkin.errors import TrainingError
from wordkin.progress import Progress, Report
from wordkin_trainer.settings import Plan
from wordkin_trainer.static.weights import Weights

# Multiply-adds in one task: long enough to hide the call from Python, short enough for a prompt Ctrl-C.
_TASK_WORK = 5e8
_LARGEST_SANE_WEIGHT = 1e3
_SUSPECT_GROWTH = 2

Task = Callable[[], Doubles]
"""Does a share of an epoch. Gives a summed loss and the number of terms in the sum."""


class DivergenceError(TrainingError):
    """The learning rate was too high for the text."""


@dataclass(frozen=True)
class Learner:
    state: Sequence[Floats]
    """Everything that training changes."""
    weights: Weights
    """The weights are views into `state`."""
    epochs: int
    tasks: Callable[[int, np.random.Generator], list[Task]]
    hopeless_loss: float = math.inf
    """A run that ends above this has diverged, even if its weights look sane."""
    largest_inherited: float = 0
    """The size of the largest weight that it took over from a base model."""
    threads: int | None = None
    """The number of threads that run its tasks, if not the plan's."""
    figures: Callable[[], dict[str, int]] = dict
    """Gives what it adds to the manifest's `training` section."""


def task_count(parts: int, work: float, plan: Plan) -> int:
    """Choose an epoch's number of tasks: enough for every thread, and for the learning rate to fall smoothly."""
    return max(min(parts, max(math.ceil(work / _TASK_WORK), 4 * plan.threads, 100 // plan.epochs)), 1)


def run_epochs(learner: Learner, plan: Plan, done: int, tokens: int, report: Report) -> Iterator[float]:
    """Run the epochs after the first `done`, giving the mean loss of each as it ends."""
    total = tokens * learner.epochs
    for epoch in range(done, learner.epochs):
        if epoch == done:
            report(Progress("Training", tokens * done, total, (done + 1, learner.epochs)))
        # Seeded by the epoch, so that a resumed run draws what an unbroken one would have.
        tasks = learner.tasks(epoch, np.random.default_rng([plan.seed, epoch]))
        loss_sum = np.zeros(2)
        for finished, part in enumerate(in_order(operator.call, tasks, learner.threads or plan.threads), 1):
            loss_sum += part
            loss = float(loss_sum[0] / max(loss_sum[1], 1))
            seen = tokens * epoch + tokens * finished // len(tasks)
            report(Progress("Training", seen, total, (epoch + 1, learner.epochs), loss))
        if _diverged(learner, loss, last=epoch == learner.epochs - 1):
            raise DivergenceError(
                f"Training diverged in epoch {epoch + 1}: the learning rate {plan.lr:g} is too high for this text. "
                f"No model was written. Try --lr {min(plan.lr / 4, 0.025):g}."
            )
        yield loss


def _diverged(learner: Learner, loss: float, last: bool) -> bool:
    """A base model's loss on unfamiliar text may be high, so the rate is blamed only if the weights have grown."""
    largest = learner.weights.largest
    if not (math.isfinite(loss) and math.isfinite(largest)):
        return True
    grown = largest > _SUSPECT_GROWTH * learner.largest_inherited
    return grown and (largest >= _LARGEST_SANE_WEIGHT or (last and loss > learner.hopeless_loss))
