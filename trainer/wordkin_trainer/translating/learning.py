"""The loss of a batch, and a step down its gradient."""

import contextlib
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.flatten_util import ravel_pytree

from wordkin.arrays import Floats, Ints
from wordkin.cores import in_background
from wordkin.engine import Array
from wordkin.translator.network import Architecture, Network
from wordkin.translator.spelling import CARRIED
from wordkin_trainer.networks.optimizing import JAX, Optimizer, Weights, compiled
from wordkin_trainer.translating.examples import Side

_SMOOTHING = 0.1
_TABLES = "pieces", "places", "shapes"
_TABLE_RATE = 8
"""A multiple of the learning rate. A row is seldom seen, and larger than a matrix's weights."""
_DECAY = 0.1
_NOISE_OFFSETS, _MOST_DROPOUTS = 1 << 16, 64


def predicted(network: Network, source: Side, target: Side) -> tuple[Array, Array, Array]:
    """The logits at each of the target's tokens: of its piece, of its shape, and of its original if it is carried."""
    xp, columns = network.engine.xp, np.arange(target.pieces.shape[1])

    def earlier(side: Side, values: Array, by: int) -> Array:
        return xp.where(side.places >= by, xp.roll(values, by, axis=1), 0)

    def together(one: Side, other: Side) -> Array:
        return one.sentences[:, :, None] == other.sentences[:, None]

    embedded = network.embed("source", source.pieces, earlier(source, source.pieces, 1), source.shapes, source.places)
    read, distances = network.encode(embedded, together(source, source)), columns[:, None] - columns
    last, before = (earlier(target, target.pieces, by) for by in (1, 2))
    states, _ = network.decode(
        network.embed("target", last, before, earlier(target, target.shapes, 1), target.places),
        None,
        together(target, target) & (distances >= 0),
        distances,
        network.source_memories(read),
        together(target, source),
    )
    carried = together(target, source) & (source.pieces == CARRIED)[:, None]
    return (
        network.piece_logits(states),
        network.shape_logits(states, target.pieces),
        network.pointer_logits(states, read, carried),
    )


def _summed_loss(network: Network, source: Side, target: Side) -> Array:
    (pieces, shapes, originals), count = predicted(network, source, target), network.architecture.target_pieces
    wanted = jnp.where(target.pieces[..., None] == np.arange(count), 1 - _SMOOTHING, 0) + _SMOOTHING / count
    surprise = optax.softmax_cross_entropy_with_integer_labels
    losses = jax.nn.logsumexp(pieces, axis=-1) - (pieces * wanted).sum(axis=-1) + surprise(shapes, target.shapes)
    losses += jnp.where(target.pieces == CARRIED, surprise(originals, target.originals), 0)
    return (losses * (target.sentences > 0)).sum()


class Learner(contextlib.ExitStack):
    """On a CPU, each part of a batch has a thread. XLA's own threads gain much less on such small matrices."""

    def __init__(self, architecture: Architecture, batch: tuple[Side, Side], parts: int, seed: int) -> None:
        """It compiles for batches like this one, while the caller finds the first `weights`."""
        super().__init__()
        self._architecture, self._parts, self._seed = architecture, parts, seed
        self.weights = {name: np.zeros(shape, np.float32) for name, shape in architecture.shapes().items()}
        self._optimizer = Optimizer(self._weights, {name for name in self._weights if name.endswith(_TABLES)})
        self._memory = self._optimizer.start(self._weights)
        self._threads = self.enter_context(ThreadPoolExecutor(parts))
        self._gradients = compiled(jax.value_and_grad(self._loss))
        self._step = compiled(self._stepped, donate_argnums=(0, 1))
        size = max(side.pieces.size for side in batch) * architecture.width + _NOISE_OFFSETS
        self._noise = jnp.array(np.random.default_rng(seed).random(size, np.float32))
        weights, memory = self._weights, self._memory
        example = weights, *self._part(batch, 0), self._noise, self._offsets(0)[0], 0.0
        self._compiling = [
            in_background(lambda: self._gradients.lower(*example).compile(), parts),
            in_background(lambda: self._step.lower(weights, memory, (weights,) * parts, 0.0, 0.0).compile(), parts),
        ]

    @property
    def weights(self) -> dict[str, Floats]:
        return {name: np.array(values) for name, values in self._weights.items()}

    @weights.setter
    def weights(self, weights: Mapping[str, Floats]) -> None:
        self._weights: Weights = {name: jnp.array(values) for name, values in weights.items()}

    @property
    def state(self) -> Floats:
        """A copy of everything that learning changes."""
        return np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves((self._weights, self._memory))], dtype="f")

    @state.setter
    def state(self, state: Floats) -> None:
        self._weights, self._memory = ravel_pytree((self._weights, self._memory))[1](jnp.array(state))

    def learn(self, source: Side, target: Side, step: int, lr: float, dropout: float) -> float:
        """Take one step. Gives the mean loss of the batch's tokens."""
        while self._compiling:
            self._compiling.pop()()
        offsets = self._offsets(step)

        def gradients(part: int) -> Any:
            own = self._part((source, target), part)
            return self._gradients(self._weights, *own, self._noise, offsets[part], float(dropout))

        losses, parts = zip(*self._threads.map(gradients, range(self._parts)), strict=True)
        tokens = float(np.count_nonzero(target.sentences))
        self._weights, self._memory = self._step(self._weights, self._memory, parts, tokens, float(lr))
        return sum(map(float, losses)) / tokens

    def _part(self, batch: tuple[Side, Side], part: int) -> list[Side]:
        return [Side(*(values[part :: self._parts] for values in side)) for side in batch]

    def _offsets(self, step: int) -> Ints:
        return np.random.default_rng([self._seed, step]).integers(_NOISE_OFFSETS, size=(self._parts, _MOST_DROPOUTS))

    def _loss(self, weights: Weights, source: Side, target: Side, noise: Array, offsets: Array, rate: Array) -> Array:
        return _summed_loss(Network(self._architecture, weights, JAX, _dropout(noise, offsets, rate)), source, target)

    def _stepped(self, weights: Weights, memory: Any, parts: list[Weights], tokens: Array, lr: Array) -> Any:
        gradients = jax.tree.map(lambda *each: sum(each) / tokens, *parts)
        moved, memory = self._optimizer.step(weights, gradients, memory, lr)

        def adjusted(name: str) -> Array:
            if name.endswith(_TABLES):
                return weights[name] + _TABLE_RATE * (moved[name] - weights[name])
            return moved[name] * (1 - _DECAY * lr * (moved[name].ndim == 2))

        return {name: adjusted(name) for name in weights}, memory


def _dropout(noise: Array, offsets: Array, rate: Array) -> Callable[[Array], Array]:
    """Each use takes another stretch of the same random numbers, since drawing new ones costs a CPU too much."""
    unused = iter(offsets)

    def drop(values: Array) -> Array:
        chances = jax.lax.dynamic_slice(noise, (next(unused),), (values.size,)).reshape(values.shape)
        return jnp.where(chances < rate, 0, values / (1 - rate))

    return drop
