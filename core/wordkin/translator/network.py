"""A small Transformer (Vaswani et al. 2017), written once for training and serving, and beam search over it.

A sentence gets the same answer, to the last bit, whichever others are searched with it.

It can point at a word of the source as well as choose a piece, which is how names and numbers are copied.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from wordkin.support.arrays import Bools, Floats, Ints, slices
from wordkin.support.engine import Array, Engine, Shapes
from wordkin.translator.words import COPIED, END, SHAPES, Token

NEVER = -1e9
"""The score of what is ruled out. Minus infinity would give NaN in a row of padding."""
_SHAPE_FEATURES = 32
_TRAITS = np.array([[shape % 2, *np.eye(SHAPES // 2)[shape // 2, 1:]] for shape in range(SHAPES)], np.float32)
"""How each shape differs from lower case with no space. A trait that training never saw changes nothing."""

_Size = Annotated[int, Field(ge=1, le=100_000)]
Memory = tuple[Array, Array]
"""The keys and values that a layer attends to: sentences x heads x places x features."""

BEAMS = 4
_LENGTH_PENALTY = 1.5
"""A power of the length, by which a hypothesis's log probability is divided. Otherwise short ones would win."""
_SENTENCES_AT_ONCE = 32
_PADDED_TO = 8


class Architecture(BaseModel):
    model_config = ConfigDict(frozen=True, title="TranslatorArchitecture")

    source_pieces: _Size
    target_pieces: _Size
    places: _Size = Field(description="The most tokens in a sentence.")
    width: _Size
    hidden: _Size
    heads: _Size
    encoder_layers: int = Field(ge=1, le=100)
    decoder_layers: int = Field(ge=1, le=100)

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % self.heads:
            raise ValueError("the width is no multiple of the heads")
        return self

    def shapes(self) -> Shapes:
        """Give each weight's shape, in the stored order, which can never change."""
        width, shapes = self.width, Shapes()
        for side, pieces in (("source", self.source_pieces), ("target", self.target_pieces)):
            shapes |= {f"{side} pieces": (pieces, width), f"{side} shapes": (_TRAITS.shape[1], width)}
            shapes |= {f"{side} places": (self.places, width), f"{side} before": (width,)}
        encoders = [f"encoder {layer}" for layer in range(self.encoder_layers)]
        decoders = [f"decoder {layer}" for layer in range(self.decoder_layers)]
        for name in [f"{layer} self" for layer in encoders + decoders] + [f"{layer} source" for layer in decoders]:
            shapes |= {f"{name} {role}": (width, width) for role in ("query", "key", "value", "out")}
        for name in encoders + decoders:
            shapes |= {f"{name} in": (width, self.hidden), f"{name} out": (self.hidden, width)}
        shapes |= {"choice": (width, width), "choice bias": (self.target_pieces,), "pointer": (width, width)}
        return shapes | {"shape in": (2 * width, _SHAPE_FEATURES), "shape out": (_SHAPE_FEATURES, SHAPES)}


@dataclass(frozen=True)
class Network:
    architecture: Architecture
    weights: Mapping[str, Array]
    engine: Engine
    dropout: Callable[[Array], Array] = lambda values: values

    def embed(self, side: str, pieces: Array, before: Array, shapes: Array, places: Array) -> Array:
        """Embed tokens. Mixing in the piece `before` each saves a layer from learning to look back."""
        weights = self.weights
        table = weights[f"{side} pieces"]
        own = table[pieces] + table[before] * weights[f"{side} before"]
        return self.dropout(own + (_TRAITS @ weights[f"{side} shapes"])[shapes] + weights[f"{side} places"][places])

    def encode(self, states: Array, visible: Array) -> Array:
        """Read sentences x places x width. `visible` tells for each place which others it may attend to."""
        places = np.arange(states.shape[1])
        bias = self._bias(visible, places[:, None] - places)
        for layer in range(self.architecture.encoder_layers):
            name, normed = f"encoder {layer}", self._normed(states)
            states += self._attend(f"{name} self", normed, self._memory(f"{name} self", normed), bias)
            states += self._feed_forward(name, states)
        return self._normed(states)

    def source_memories(self, source: Array) -> list[Memory]:
        return [self._memory(f"decoder {layer} source", source) for layer in range(self.architecture.decoder_layers)]

    def decode(
        self,
        states: Array,
        past: list[Memory] | None,
        visible: Array,
        distances: Ints,
        source: list[Memory],
        source_visible: Array,
    ) -> tuple[Array, list[Memory]]:
        """Gives the state from which each next token is chosen, and `past` with these tokens added.

        `visible` and `distances` are from each of these tokens to each of the past ones and these.
        """
        xp = self.engine.xp
        bias = self._bias(visible, distances, ahead=False)
        memories = []
        source_bias = xp.where(source_visible, np.float32(0), np.float32(NEVER))[:, None]
        for layer in range(self.architecture.decoder_layers):
            name, normed = f"decoder {layer}", self._normed(states)
            keys, values = self._memory(f"{name} self", normed)
            if past:
                keys, values = xp.concatenate([past[layer][0], keys], 2), xp.concatenate([past[layer][1], values], 2)
            memories.append((keys, values))
            states += self._attend(f"{name} self", normed, (keys, values), bias)
            states += self._attend(f"{name} source", self._normed(states), source[layer], source_bias)
            states += self._feed_forward(name, states)
        return self._normed(states), memories

    def piece_logits(self, states: Array) -> Array:
        """Score each piece. Its embedding is its output weights too, so word vectors help on both ends."""
        chosen = self.engine.dot(states, self.weights["choice"]) * self.architecture.width**-0.5
        return self.engine.dot(chosen, self.weights["target pieces"].T) + self.weights["choice bias"]

    def pointer_logits(self, states: Array, source: Array, allowed: Array) -> Array:
        """Which of the source's copied words is meant, if the piece is COPIED."""
        logits = self.engine.dot(states, self.weights["pointer"]) @ source.mT * self.architecture.width**-0.5
        return self.engine.xp.where(allowed, logits, np.float32(NEVER))

    def shape_logits(self, states: Array, pieces: Array) -> Array:
        xp, dot, _ = self.engine
        both = xp.concatenate([states, self.weights["target pieces"][pieces]], axis=-1)
        return dot(xp.maximum(dot(both, self.weights["shape in"]), 0), self.weights["shape out"])

    def _memory(self, name: str, states: Array) -> Memory:
        return self._by_head(states, f"{name} key"), self._by_head(states, f"{name} value")

    def _attend(self, name: str, states: Array, memory: Memory, bias: Array) -> Array:
        keys, values = memory
        scores = self._by_head(states, f"{name} query") @ keys.mT * keys.shape[-1] ** -0.5 + bias
        shares = self.engine.xp.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed = (shares / shares.sum(axis=-1, keepdims=True) @ values).swapaxes(1, 2).reshape(states.shape)
        return self.dropout(self.engine.dot(mixed, self.weights[f"{name} out"]))

    def _feed_forward(self, name: str, states: Array) -> Array:
        xp, dot, _ = self.engine
        hidden = xp.maximum(dot(self._normed(states), self.weights[f"{name} in"]), 0)
        return self.dropout(dot(hidden, self.weights[f"{name} out"]))

    def _by_head(self, states: Array, name: str) -> Array:
        rows = self.engine.dot(states, self.weights[name])
        return rows.reshape(*states.shape[:2], self.architecture.heads, -1).swapaxes(1, 2)

    def _bias(self, visible: Array, distances: Array, ahead: bool = True) -> Array:
        """Each head favours near places, at its own rate (Press et al. 2022). Half look back, and half ahead."""
        heads = np.arange(self.architecture.heads)[:, None, None]
        slopes = 4.0 ** -(heads // 2 if ahead else heads) / 2
        sides = np.where(distances * (-1) ** heads < 0, 4, 1) if ahead else 1
        return self.engine.xp.where(visible[:, None], (-slopes * sides * abs(distances)).astype(np.float32), NEVER)

    def _normed(self, states: Array) -> Array:
        return states * ((states * states).mean(axis=-1, keepdims=True) + 1e-6) ** -0.5


class Hypothesis(NamedTuple):
    tokens: list[Token]
    """A piece below 0 is the source's copied word at that place, counted from its end as Python does."""
    log_probability: float


def search(network: Network, sources: Sequence[Sequence[Token]], stretch: float) -> list[Hypothesis]:
    """Translate by beam search, into at most about `stretch` times as many tokens. Each copied word comes once."""
    # Sums over padding round differently, so how much a sentence gets must follow from its own length alone.
    by_width: dict[int, list[int]] = {}
    for number in sorted(range(len(sources)), key=lambda number: len(sources[number])):
        by_width.setdefault(-(-len(sources[number]) // _PADDED_TO) * _PADDED_TO, []).append(number)
    found: dict[int, Hypothesis] = {}
    for width, numbers in by_width.items():
        for batch in slices(len(numbers), _SENTENCES_AT_ONCE):
            beams = _Beams(network, [sources[number] for number in numbers[batch]], width, stretch)
            found |= zip(numbers[batch], beams.best(), strict=True)
    return [found[number] for number in range(len(sources))]


class _Beams:
    """The search for a batch of sentences. Each array has a row for each hypothesis that is still growing."""

    def __init__(self, network: Network, sources: Sequence[Sequence[Token]], width: int, stretch: float) -> None:
        self._network, self._lengths = network, np.array(list(map(len, sources)))
        self._present = np.arange(width) < self._lengths[:, None]
        pieces, shapes = np.zeros((2, len(sources), width), np.intp)
        pieces[self._present], shapes[self._present] = np.concatenate(sources).T
        before = np.pad(pieces, ((0, 0), (1, 0)))[:, :-1]
        most = network.architecture.places
        embedded = network.embed("source", pieces, before, shapes, np.arange(width).clip(max=most - 1))
        self._source = network.encode(embedded, self._present[:, None])
        self._source_memories = network.source_memories(self._source)
        self._limits = np.maximum(stretch * self._lengths + 5, self._lengths + 1).clip(max=most).astype(int)

        self._sentences = np.arange(len(sources))
        self._scores = np.zeros(len(sources), np.float32)
        self._owed: Bools = pieces == COPIED
        self._written = np.full((len(sources), 2, 2), END)
        """Hypotheses x steps x (choice, shape). A choice past the pieces is a place in the source."""
        self._past: list[Memory] | None = None

    def best(self) -> list[Hypothesis]:
        ended: list[list[Hypothesis]] = [[] for _ in self._lengths]
        while len(self._sentences):
            states = self._advance()
            parents, choices, scores = self._likeliest(self._log_probabilities(states), ended)
            for parent, score in zip(parents[choices == END].tolist(), scores[choices == END].tolist(), strict=True):
                ended[self._sentences[parent]].append(Hypothesis(self._tokens(parent), score))
            growing = choices != END
            if not growing.any():
                break
            self._extend(states, parents[growing], choices[growing], scores[growing])
        return [
            max(found, key=lambda one: one.log_probability / (len(one.tokens) + 1) ** _LENGTH_PENALTY)
            for found in ended
        ]

    def _advance(self) -> Floats:
        step, rows = self._written.shape[1] - 2, self._sentences
        before, last = self._pieces(self._written[:, -2:, 0]).T[..., None]
        states, self._past = self._network.decode(
            self._network.embed("target", last, before, self._written[:, -1:, 1], step),
            self._past,
            np.ones((1, 1, step + 1), bool),
            np.arange(step, -1, -1)[None],
            [(keys[rows], values[rows]) for keys, values in self._source_memories],
            self._present[rows, None],
        )
        return np.asarray(states)

    def _log_probabilities(self, states: Floats) -> Floats:
        """Score each next step: first the pieces, and then the places in the source."""
        pieces = _log_softmax(self._network.piece_logits(states[:, 0]))
        pointed = self._network.pointer_logits(states, self._source[self._sentences], self._owed[:, None])[:, 0]
        places = np.where(self._owed, pieces[:, COPIED, None] + _log_softmax(pointed), NEVER)
        owed, written = self._owed.sum(axis=1), self._written.shape[1] - 2
        pieces[:, COPIED] = NEVER
        pieces[(owed > 0) | (written == 0), END] = NEVER
        pieces[written + owed + 1 >= self._limits[self._sentences], END + 1 :] = NEVER
        return np.hstack([pieces, places])

    def _likeliest(self, steps: Floats, ended: list[list[Hypothesis]]) -> tuple[Ints, Ints, Floats]:
        """Each sentence's best continuations, one for each of its beams that has not ended."""
        parents = np.repeat(np.arange(len(steps)), BEAMS)
        choices = np.argpartition(steps, -BEAMS, axis=1)[:, -BEAMS:].ravel()
        scores = self._scores[parents] + steps[parents, choices]
        sentences = self._sentences[parents]
        order = np.lexsort((choices, -scores, sentences))
        ranks = np.arange(len(order)) - np.searchsorted(sentences[order], sentences[order])
        room = BEAMS - np.array(list(map(len, ended)))[sentences[order]]
        kept = order[(ranks < room) & (scores[order] > NEVER / 2)]
        return parents[kept], choices[kept], scores[kept]

    def _extend(self, states: Floats, parents: Ints, choices: Ints, scores: Floats) -> None:
        shapes = self._network.shape_logits(states[parents, 0], self._pieces(choices)).argmax(axis=1)
        self._written = np.hstack([self._written[parents], np.stack([choices, shapes], axis=1)[:, None]])
        self._sentences, self._scores = self._sentences[parents], scores
        places = choices - self._network.architecture.target_pieces
        self._owed = self._owed[parents] & (np.arange(self._owed.shape[1]) != places[:, None])
        self._past = [(keys[parents], values[parents]) for keys, values in self._past or ()]

    def _pieces(self, choices: Ints) -> Ints:
        return np.where(choices < self._network.architecture.target_pieces, choices, COPIED)

    def _tokens(self, row: int) -> list[Token]:
        pieces = self._network.architecture.target_pieces
        length = int(self._lengths[self._sentences[row]])
        written = self._written[row, 2:].tolist()
        return [Token(choice if choice < pieces else choice - pieces - length, shape) for choice, shape in written]


def _log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))
