"""A translator's weights: their start from word vectors, the loss of a batch, and a step down its gradient."""

import contextlib
import logging
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.flatten_util import ravel_pytree

from wordkin import InputError, Model
from wordkin.support.arrays import Floats, Ints, unit
from wordkin.support.cores import in_background
from wordkin.support.engine import Array
from wordkin.support.progress import Report
from wordkin.translator.network import Architecture, Network
from wordkin.translator.words import COPIED, FIRST_PIECE, Pieces
from wordkin.words.lexicon import in_any_case
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.word_ids import LINE_END
from wordkin_trainer.networks.optimizing import JAX, Optimizer, Weights, compiled
from wordkin_trainer.settings import Settings
from wordkin_trainer.static.word2vec import static_vectors
from wordkin_trainer.translating.dataset import Dataset, Side
from wordkin_trainer.translating.settings import TranslatorSettings

_SMOOTHING = 0.1
_TABLES = "pieces", "places", "shapes"
_TABLE_RATE = 8
"""A multiple of the learning rate. A row is seldom seen, and larger than a matrix's weights."""
_DECAY = 0.1
_NOISE_OFFSETS, _MOST_DROPOUTS = 1 << 16, 64

_log = logging.getLogger(__name__)

_TYPICAL_VALUE = 0.5
_FROM_VECTORS = 0.7
"""The share of a row's variance. The rest is noise, which keeps words with like vectors apart."""
_SHARE_OF_TIME = 0.03
"""For each side's fastText."""
_WELL_KNOWN = 0.5

Models = tuple[Model | None, Model | None]


def predicted(network: Network, source: Side, target: Side) -> tuple[Array, Array, Array]:
    """The logits at each of the target's tokens: of its piece, of its shape, and of its original if it is copied."""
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
    copied = together(target, source) & (source.pieces == COPIED)[:, None]
    return (
        network.piece_logits(states),
        network.shape_logits(states, target.pieces),
        network.pointer_logits(states, read, copied),
    )


def _summed_loss(network: Network, source: Side, target: Side) -> Array:
    (pieces, shapes, originals), count = predicted(network, source, target), network.architecture.target_pieces
    wanted = jnp.where(target.pieces[..., None] == np.arange(count), 1 - _SMOOTHING, 0) + _SMOOTHING / count
    surprise = optax.softmax_cross_entropy_with_integer_labels
    losses = jax.nn.logsumexp(pieces, axis=-1) - (pieces * wanted).sum(axis=-1) + surprise(shapes, target.shapes)
    losses += jnp.where(target.pieces == COPIED, surprise(originals, target.originals), 0)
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


def first_weights(dataset: Dataset, models: Models, settings: TranslatorSettings, report: Report) -> dict[str, Floats]:
    architecture, examples = dataset.outline.info.architecture, dataset.examples
    weights = random_weights(architecture, random := np.random.default_rng(settings.seed))
    counts = np.bincount(examples.target[:, 0], minlength=architecture.target_pieces) + 1
    weights["choice bias"] = np.log(counts / counts.sum()).astype(np.float32)
    sides = {"source": (dataset.source.pieces, examples.source), "target": (dataset.target, examples.target)}
    _require_fit(models, dataset.source.pieces, dataset.target)
    for (side, (pieces, tokens)), model, lengths in zip(sides.items(), models, examples.lengths.T, strict=True):
        if model:
            _mix_in(weights[f"{side} pieces"][FIRST_PIECE:], _looked_up(model, pieces), random)
        elif settings.vectors:
            vectors = _fasttext(pieces, tokens[:, 0], lengths, settings, f"Vectors of the {side}", report)
            _mix_in(weights[f"{side} pieces"][FIRST_PIECE:], vectors, random)
    return weights


def random_weights(architecture: Architecture, random: np.random.Generator) -> dict[str, Floats]:
    def values(name: str, shape: tuple[int, ...]) -> Floats:
        if name.endswith(("places", "shapes", "bias", "before")):
            return np.full(shape, 0.2 * name.endswith("before"), np.float32)
        scale = _TYPICAL_VALUE if name.endswith("pieces") else (0.3 if name.endswith("out") else 1) / shape[0] ** 0.5
        return random.standard_normal(shape, np.float32) * np.float32(scale)

    return {name: values(name, shape) for name, shape in architecture.shapes().items()}


def _require_fit(models: Models, source: Pieces, target: Pieces) -> None:
    for model, side, own, other in zip(models, ("source", "target"), (source, target), (target, source), strict=True):
        if model and (share := _share_known(model, own)) < _WELL_KNOWN:
            known = f"{model.name!r}, given to --{side}, knows {share:.0%} of the {side}'s words"
            if (theirs := _share_known(model, other)) > share + _WELL_KNOWN / 2:
                raise InputError(f"{known} and {theirs:.0%} of the other side's. Swap the models, or the columns.")
            _log.warning("%s. It may be better to leave it out.", known)


def _share_known(model: Model, pieces: Pieces) -> float:
    shares = {piece: np.exp(score) for piece, score in pieces.scores.items() if piece.isalpha()}
    known = (share for piece, share in shares.items() if in_any_case(model.lexicon.row, piece) is not None)
    return float(sum(known) / sum(shares.values())) if shares else 1


def _looked_up(model: Model, pieces: Pieces) -> Floats:
    rows = [in_any_case(model.lexicon.row, piece) for piece in pieces.spellings]
    spelt = [piece if row is None else model.vocabulary[row] for piece, row in zip(pieces.spellings, rows, strict=True)]
    return np.array([np.zeros(model.dim, np.float32) if found is None else found for found in model.vectors(spelt)])


def _fasttext(
    pieces: Pieces, ids: Ints, lengths: Ints, settings: TranslatorSettings, stage: str, report: Report
) -> Floats:
    lines = np.insert(ids.astype(np.int64) - FIRST_PIECE, np.cumsum(lengths), LINE_END)
    text = lines[lines >= 0].astype(np.uint32)
    text.flags.writeable = False
    counts = np.bincount(text[text != LINE_END], minlength=len(pieces.spellings))
    vocabulary = Vocabulary.of(pieces.spellings, counts.clip(1), counts.clip(1))
    own = Settings(subwords=True, threads=settings.cores, seed=settings.seed)
    vectors, _ = static_vectors(vocabulary, lambda: text, own, _SHARE_OF_TIME * settings.seconds, stage, report)
    return np.asarray(vectors * (counts > 0)[:, None], np.float32)


def _mix_in(table: Floats, vectors: Floats, random: np.random.Generator) -> None:
    """Turn the vectors into the table's space, less their mean and any directions too many. A zero vector is none."""
    if (known := vectors.any(axis=1)).sum() < 2:
        return
    centred, width = unit(vectors[known]) - unit(vectors[known]).mean(axis=0), table.shape[1]
    main = unit(centred @ np.linalg.svd(centred, full_matrices=False)[2][:width].T)
    turn = np.linalg.qr(random.standard_normal((width, main.shape[1])))[0].T
    table[known] *= (1 - _FROM_VECTORS) ** 0.5
    table[known] += main @ turn * (_TYPICAL_VALUE * (_FROM_VECTORS * width) ** 0.5)
