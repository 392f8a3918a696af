"""A small Transformer (Vaswani et al. 2017), written once for training and serving.

It can point at a word of the source as well as choose a piece, which is how names and numbers are carried over.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from wordkin.arrays import Ints
from wordkin.engine import Array, Engine, Shapes
from wordkin.translator.spelling import SHAPES

NEVER = -1e9
"""The score of what is ruled out. Minus infinity would give NaN in a row of padding."""
_SHAPE_FEATURES = 32
_TRAITS = np.array([[shape % 2, *np.eye(SHAPES // 2)[shape // 2, 1:]] for shape in range(SHAPES)], np.float32)
"""How each shape differs from lower case with no space. A trait that training never saw changes nothing."""

_Size = Annotated[int, Field(ge=1, le=100_000)]
Memory = tuple[Array, Array]
"""The keys and values that a layer attends to: sentences x heads x places x features."""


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
        """The order can never change."""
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
        """`before` has the piece before each. Mixing it in saves a layer from learning to look back."""
        weights, table = self.weights, self.weights[f"{side} pieces"]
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
        xp, bias, memories = self.engine.xp, self._bias(visible, distances, ahead=False), []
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
        """The pieces' embeddings are their output weights too, so word vectors help on both ends."""
        chosen = self.engine.dot(states, self.weights["choice"]) * self.architecture.width**-0.5
        return self.engine.dot(chosen, self.weights["target pieces"].T) + self.weights["choice bias"]

    def pointer_logits(self, states: Array, source: Array, allowed: Array) -> Array:
        """Which of the source's carried words is meant, if the piece is CARRIED."""
        logits = self.engine.dot(states, self.weights["pointer"]) @ source.mT * self.architecture.width**-0.5
        return self.engine.xp.where(allowed, logits, np.float32(NEVER))

    def shape_logits(self, states: Array, pieces: Array) -> Array:
        xp, dot, _ = self.engine
        both = xp.concatenate([states, self.weights["target pieces"][pieces]], axis=-1)
        return dot(xp.maximum(dot(both, self.weights["shape in"]), 0), self.weights["shape out"])

    def _memory(self, name: str, states: Array) -> Memory:
        return self._by_head(states, f"{name} key"), self._by_head(states, f"{name} value")

    def _attend(self, name: str, states: Array, memory: Memory, bias: Array) -> Array:
        xp, (keys, values) = self.engine.xp, memory
        scores = self._by_head(states, f"{name} query") @ keys.mT * keys.shape[-1] ** -0.5 + bias
        shares = xp.exp(scores - scores.max(axis=-1, keepdims=True))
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
