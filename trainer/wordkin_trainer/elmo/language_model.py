"""ELMo's language model, which reads the corpus as one stream of windows and predicts in each direction.

It learns by a sampled softmax, and is judged by the full one on windows that are held out.

What is predicted is a class: a word of the vocabulary, or after those one for all rare words and one for a line's end.
"""

import functools
import math
from collections.abc import Iterator, Mapping
from typing import IO, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from scipy import optimize

from wordkin.elmo import DIRECTIONS, SENTENCE_END, SENTENCE_START, Architecture, Network
from wordkin.errors import InputError
from wordkin.support.arrays import Floats, Ids, Ints, row_blocks
from wordkin.support.engine import Array
from wordkin_trainer.corpus.word_ids import LINE_END, Corpus
from wordkin_trainer.networks.optimizing import JAX, Optimizer, Weights, compiled

WINDOW = 32
"""Tokens through which a gradient flows. Each window is read from a state of zeros."""
FEWEST_TOKENS = 500

_STRETCH = 4 * WINDOW
_MOST_STRETCHES = 160
_TOKENS_PER_STRETCH = 50 * _STRETCH
_WHOLE_SHARE = 0.999
_FEWEST_CHARACTERS = 20

_SOFTMAX_RATE = 0.4
_FIRST_SQUARES = 100
_OUTPUT_LENGTH = 2
_DROPOUT = 0.1


class Batch(NamedTuple):
    spelt: Ints
    """Each distinct token's characters."""
    inputs: Ints
    """Directions x steps x windows: rows of `spelt`."""
    targets: Ints
    """In the same shape, the class that comes next."""


class Stream:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._known = corpus, len(corpus.vocabulary)
        self._length = len(corpus.ids())
        if corpus.info.tokens < FEWEST_TOKENS:
            raise InputError(
                f"The input has {corpus.info.tokens} tokens. ELMo needs {FEWEST_TOKENS}, and millions to be of use."
            )
        stretches = min(self._length // _TOKENS_PER_STRETCH + 1, _MOST_STRETCHES)
        self._held = (np.arange(1, stretches + 1) * self._length // (stretches + 1)) // _STRETCH * _STRETCH
        held_windows = self._held[:, None] + np.arange(0, _STRETCH, WINDOW)
        self._starts = np.setdiff1d(np.arange(0, self._length - WINDOW, WINDOW), held_windows)
        self._order = (-1, self._starts)

    def __len__(self) -> int:
        """Count an epoch's windows."""
        return len(self._starts)

    def classes(self, ids: Ids) -> Ints:
        return np.where(ids == LINE_END, self._known + 1, np.minimum(ids, self._known)).astype(np.int32)

    @functools.cached_property
    def counts(self) -> Ints:
        """How often each class occurs, counting at least 1."""
        known, tokens = self._corpus.vocabulary.counts, self._corpus.info.tokens
        return np.append(known, [tokens - known.sum(), self._length - tokens]).clip(1)

    def perplexity_by_frequency(self, batch: Batch) -> float:
        """The perplexity of a model that ignores the context."""
        return float(np.exp(-np.log(self.counts[batch.targets] / self.counts.sum()).mean()))

    def fitted(self, architecture: Architecture) -> Architecture:
        """Shorten tokens to a length that hardly any exceeds, since the convolutions' time grows with it."""
        vocabulary = self._corpus.vocabulary
        lengths = np.diff(vocabulary.offsets) - 1
        longest = np.quantile(lengths, _WHOLE_SHARE, method="inverted_cdf", weights=vocabulary.counts)
        characters = min(max(int(longest) + 2, _FEWEST_CHARACTERS), architecture.characters)
        return architecture.model_copy(update={"characters": characters})

    def windows(self, first: int, count: int, seed: int) -> Ids:
        """Steps x windows of ids, from the `first` on. Each epoch has an order of its own, which the seed fixes."""
        starts = []
        for number in range(first, first + count):
            epoch, place = divmod(number, len(self))
            if self._order[0] != epoch:
                self._order = epoch, np.random.default_rng([seed, epoch]).permutation(self._starts)
            starts.append(self._order[1][place])
        return np.asarray(self._corpus.ids()[np.arange(WINDOW + 1)[:, None] + starts])

    def held_out(self) -> Ids:
        """Steps x stretches. A stretch's first id is left out, since the window before ends on it."""
        return np.take(self._corpus.ids(), np.arange(1, _STRETCH)[:, None] + self._held)

    def kept(self) -> Iterator[Ids]:
        """All ids that are not held out, some at a time, with a line's end for each stretch that is."""
        for start, end in zip([0, *self._held + _STRETCH], [*self._held + 1, self._length], strict=True):
            for block in row_blocks(max(end - start, 0), 1):
                yield self._corpus.ids()[start:end][block]
            yield np.array([LINE_END], np.uint32)

    def write_known(self, file: IO[bytes]) -> None:
        """The kept text as word2vec reads it, without the rare words."""
        file.writelines(ids[self.classes(ids) != self._known].data for ids in self.kept())
        file.flush()


class Speller:
    def __init__(self, corpus: Corpus, stream: Stream, architecture: Architecture, shapes: int) -> None:
        """A batch has one of so many `shapes`, each of which is compiled anew. More of them leave less padding."""
        self._stream, self._shapes = stream, shapes
        self.spelt = architecture.spelt([*corpus.vocabulary.words(), *corpus.rare, SENTENCE_START, SENTENCE_END])

    def batch(self, ids: Ids) -> Batch:
        """Read forwards, a line's end is the start of a sentence; read backwards, it is the end of one."""
        start, end = len(self.spelt) - 2, len(self.spelt) - 1
        read = np.stack([np.where(ids == LINE_END, start, ids)[:-1], np.where(ids == LINE_END, end, ids)[:0:-1]])
        distinct, inputs = np.unique(read, return_inverse=True)
        # The two directions read the same tokens, but for the first and the last, and for a line's end.
        grain = -(-(ids.size + 1) // self._shapes)
        padded, classes = np.resize(distinct, -(-len(distinct) // grain) * grain), self._stream.classes(ids)
        return Batch(self.spelt[padded], inputs.astype(np.int32), np.stack([classes[1:], classes[-2::-1]]))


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
