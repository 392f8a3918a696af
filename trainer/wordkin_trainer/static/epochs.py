"""The loop that every algorithm runs in: threads take an epoch's tasks and update shared weights without locks."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wordkin.errors import TrainingError
from wordkin.support.arrays import Doubles, Floats, row_blocks
from wordkin.support.cores import in_order
from wordkin.support.progress import Progress, Report
from wordkin.words.subwords import Subwords
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.settings import Plan

_OUTPUT_SHARE = 0.5
_RARE_COUNT = 100
"""Output weights steady a rare word's noisy vector, but blur what sets a common word's forms apart. So their share
falls as the count rises beyond this."""

# Multiply-adds in one task: long enough to hide the call from Python, short enough for a prompt Ctrl-C.
_TASK_WORK = 5e8
_LARGEST_SANE_WEIGHT = 1e3
_SUSPECT_GROWTH = 2

Task = Callable[[], Doubles]
"""Does a share of an epoch. Gives a summed loss and the number of terms in the sum."""


@dataclass(frozen=True)
class Weights:
    inputs: Floats
    """Each word's own row."""
    outputs: Floats
    subwords: Subwords | None = None
    predictive: bool = True
    """Whether the outputs predict words. GloVe's do not: they are not kept, and blending them in costs analogies."""

    @property
    def largest(self) -> float:
        """The largest absolute value among the words' weights, or NaN if one of them is."""
        return float(np.abs([(matrix.min(), matrix.max()) for matrix in (self.inputs, self.outputs)]).max())


def randomize(rows: Floats, dim: int, random: np.random.Generator, scale: float = 1) -> None:
    """Put each of the first `dim` numbers of the rows within ± scale / dim."""
    for block in row_blocks(len(rows), dim):
        rows[block, :dim] = (2 * random.random((block.stop - block.start, dim), np.float32) - 1) / (dim / scale)


def served_vectors(weights: Weights, vocabulary: Vocabulary, plan: Plan) -> Iterator[Floats]:
    inputs, outputs = weights.inputs, weights.outputs
    if weights.subwords:
        return weights.subwords.compose_known([word.encode() for word in vocabulary.words()], inputs)
    blocks = list(row_blocks(*inputs.shape))
    if plan.served == "input":
        return (inputs[block] for block in blocks)

    def blend(block: slice) -> Floats:
        if not weights.predictive:
            return inputs[block]
        share = _OUTPUT_SHARE * _RARE_COUNT / vocabulary.counts[block, None].clip(_RARE_COUNT).astype(np.float32)
        blended: Floats = inputs[block] + share * outputs[block]
        return blended

    # Frequent words share a direction that says nothing of their meaning. An unweighted mean would miss it.
    shares = vocabulary.counts**0.75 / (vocabulary.counts**0.75).sum()
    mean = np.sum([np.einsum("i,ij->j", shares[block], blend(block)) for block in blocks], axis=0)
    return (blend(block) - mean.astype(np.float32) for block in blocks)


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
    report(Progress("Training", tokens * done, total, (done + 1, learner.epochs)))
    for epoch in range(done, learner.epochs):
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
