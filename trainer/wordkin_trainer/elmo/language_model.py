"""Predicting the next class in each direction: a sampled softmax to learn by, and the full one to be judged by."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from scipy import optimize

from wordkin.arrays import Floats, Ints, row_blocks
from wordkin.elmo.architecture import DIRECTIONS, Architecture
from wordkin.elmo.network import Network
from wordkin.engine import Array
from wordkin_trainer.elmo.stream import Batch
from wordkin_trainer.networks.optimizing import JAX, Optimizer, Weights, compiled

_SOFTMAX_RATE = 0.4
_FIRST_SQUARES = 100
_OUTPUT_LENGTH = 2
_DROPOUT = 0.1


class Sampler:
    """Draws the sampled softmax's classes systematically: each has a known chance, which is 1 for the most frequent.

    Dividing each one's term by its chance gives an unbiased sum, with less noise than independent draws would.
    """

    def __init__(self, counts: Ints, size: int) -> None:
        weights, self.size = counts**0.75, min(size, len(counts))
        if self.size < len(counts):
            weights *= optimize.brentq(lambda scale: np.minimum(weights * scale, 1).sum() - size, 0, 1, xtol=1e-300)
        self._chances = np.minimum(weights, 1)
        self._ends = np.cumsum(self._chances)

    def draw(self, random: np.random.Generator) -> tuple[Ints, Floats]:
        classes = np.searchsorted(self._ends[:-1], random.random() + np.arange(self.size), "right")
        return classes, np.log(self._chances[classes]).astype(np.float32)


class _Sample(NamedTuple):
    classes: Ints
    """The classes whose rows a step touches, padded with one that does not exist."""
    targets: Ints
    """Targets and rivals are indexes into `classes`."""
    rivals: Ints
    log_chances: Floats


def softmax_table(outputs: Floats, counts: Ints) -> Floats:
    """A row for each class: its weights, its bias, and the sum of its squared gradients, for Adagrad.

    It begins with skip-gram's output weights, and with biases that predict each class by its frequency.
    """
    table, shares = np.zeros((len(counts), outputs.shape[1] + 2), np.float32), counts[: len(outputs)] ** 0.75
    centred = outputs - np.average(outputs, axis=0, weights=shares).astype(np.float32)
    typical = np.sqrt(np.average(np.einsum("ij,ij->i", centred, centred), weights=shares))
    table[: len(outputs), :-2] = centred * (_OUTPUT_LENGTH / (typical or 1))
    table[:, -2], table[:, -1] = np.log(counts / counts.sum()), _FIRST_SQUARES
    return table


class LanguageModel:
    def __init__(self, architecture: Architecture, weights: Mapping[str, Floats], table: Floats) -> None:
        self._architecture = architecture
        self._first_states = {name: values for name, values in weights.items() if " first " in name}
        self._weights = {name: jnp.array(values) for name, values in weights.items() if " first " not in name}
        self._optimizer = Optimizer(self._weights, {"characters"})
        self._memory, self._table = self._optimizer.start(self._weights), jnp.array(table)
        self._step = compiled(self._stepped, donate_argnums=(0, 1, 2))

    @property
    def weights(self) -> dict[str, Floats]:
        return {name: np.array(values) for name, values in (self._weights | self._first_states).items()}

    @property
    def state(self) -> list[Floats]:
        """A copy of everything that learning changes, as matrices."""
        return [np.array(ravel_pytree((self._weights, self._memory))[0])[:, None], np.array(self._table)]

    @state.setter
    def state(self, state: list[Floats]) -> None:
        self._weights, self._memory = ravel_pytree((self._weights, self._memory))[1](jnp.array(state[0][:, 0]))
        self._table = jnp.array(state[1])

    def learn(
        self, batch: Batch, sampler: Sampler, random: np.random.Generator, lr: float, pace: float, dropout: bool
    ) -> float:
        """Take one step, with every learning rate times `pace`. Gives the batch's loss."""
        rivals, log_chances = sampler.draw(random)
        classes, places = np.unique(np.append(rivals, batch.targets), return_inverse=True)
        # No more classes than tokens, so the padded size follows from the batch's.
        padding = np.full(len(batch.spelt) + len(rivals) - len(classes), len(self._table))
        sample = _Sample(np.append(classes, padding), places[len(rivals) :], places[: len(rivals)], log_chances)
        kept = 1 - _DROPOUT * dropout
        shape = (2, len(DIRECTIONS), 1, batch.inputs.shape[2], self._architecture.projection)
        masks = (random.random(shape) < kept) / np.float32(kept)
        self._weights, self._memory, self._table, loss = self._step(
            self._weights, self._memory, self._table, batch, sample, masks, lr, pace
        )
        return float(loss)

    def perplexities(self, batch: Batch) -> list[float]:
        """Give the forward and the backward perplexity."""
        surprise, found = compiled(_surprise), []
        for tops, targets in zip(np.asarray(self.tops(batch)), batch.targets.reshape(len(DIRECTIONS), -1), strict=True):
            rows, blocks = tops.reshape(len(targets), -1), row_blocks(len(targets), len(self._table))
            total = sum(float(surprise(rows[block], targets[block], self._table)) for block in blocks)
            found.append(math.exp(total / len(targets)))
        return found

    def tops(self, batch: Batch) -> Array:
        """The top layer: directions x steps x windows x projection."""
        return compiled(self._tops)(self._weights, batch, np.ones((2, len(DIRECTIONS)), np.float32))

    def _tops(self, weights: Weights, batch: Batch, masks: Array) -> Array:
        """`masks` are for dropout: of the inputs and of the outputs, in each direction."""
        network = Network(self._architecture, weights | self._first_states, JAX)
        words = network.words(batch.spelt)
        tops = [
            network.read(words[batch.inputs[number]] * masks[0, number], direction)[0][-1] * masks[1, number]
            for number, direction in enumerate(DIRECTIONS)
        ]
        return jnp.stack(tops)

    def _stepped(
        self,
        weights: Weights,
        memory: Any,
        table: Array,
        batch: Batch,
        sample: _Sample,
        masks: Array,
        lr: Array,
        pace: Array,
    ) -> tuple[Weights, Any, Array, Array]:
        def loss_of(weights: Weights, rows: Array) -> Array:
            tops = self._tops(weights, batch, masks).reshape(-1, self._architecture.projection)
            own, rivals = rows[sample.targets], rows[sample.rivals]
            right = (tops * own[:, :-1]).sum(axis=1) + own[:, -1]
            wrong = tops @ rivals[:, :-1].T + (rivals[:, -1] - sample.log_chances)
            wrong = jnp.where(sample.targets[:, None] == sample.rivals, -jnp.inf, wrong)
            return (jnp.logaddexp(right, jax.nn.logsumexp(wrong, axis=1)) - right).mean()

        rows = table.at[sample.classes].get(mode="clip")
        loss, (gradients, by_row) = jax.value_and_grad(loss_of, (0, 1))(weights, rows[:, :-1])
        by_row *= len(sample.targets)
        squares = rows[:, -1:] + (by_row[:, :-1] ** 2).sum(axis=1, keepdims=True)
        rows = jnp.hstack([rows[:, :-1] - _SOFTMAX_RATE * pace * by_row / jnp.sqrt(squares), squares])
        weights, memory = self._optimizer.step(weights, gradients, memory, lr * pace)
        return weights, memory, table.at[sample.classes].set(rows, mode="drop"), loss


def _surprise(tops: Array, targets: Array, table: Array) -> Array:
    logits = tops @ table[:, :-2].T + table[:, -2]
    return (jax.nn.logsumexp(logits, axis=1) - logits[jnp.arange(len(targets)), targets]).sum()
