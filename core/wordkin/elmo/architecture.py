"""The sizes of a network, and from them the place of every weight in its one stored array."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from wordkin.arrays import Ints
from wordkin.engine import Shapes, size_of

DIRECTIONS = FORWARD, BACKWARD = "forward", "backward"

SENTENCE_START, SENTENCE_END, _WORD_START, _WORD_END, _PADDING = range(256, 261)
"""Characters are bytes, and these five."""

_Size = Annotated[int, Field(ge=1, le=100_000)]
_Clip = Annotated[float, Field(gt=0)] | None


class Architecture(BaseModel):
    model_config = ConfigDict(frozen=True, title="ElmoArchitecture")

    characters: int = Field(default=50, ge=3, le=1_000, description="Bytes read of a token, and a mark at each end.")
    character_dim: _Size = 16
    filters: list[tuple[_Size, _Size]] = Field(
        min_length=1, max_length=100, description="Each convolution's width and count."
    )
    activation: Literal["relu", "tanh"] = "relu"
    highways: int = Field(ge=0, le=100)
    layers: int = Field(default=2, ge=1, le=100)
    cell: _Size
    projection: _Size = Field(description="A token's vector has twice as many numbers: this many from each direction.")
    cell_clip: _Clip = 3
    projection_clip: _Clip = 3
    skip_connections: bool = True

    @model_validator(mode="after")
    def _filters_fit(self) -> Self:
        if max(span for span, _ in self.filters) > self.characters:
            raise ValueError("a filter is wider than a token")
        return self

    def shapes(self) -> Shapes:
        """Give each weight's shape, in the stored order, which can never change."""
        features, gates, width = sum(count for _, count in self.filters), 4 * self.cell, self.projection
        shapes: Shapes = {"characters": (_PADDING + 1, self.character_dim)}
        for number, (span, count) in enumerate(self.filters):
            shapes |= {f"filter {number}": (span * self.character_dim, count), f"filter {number} bias": (count,)}
        for name in (f"{role} {number}" for number in range(self.highways) for role in ("gate", "transform")):
            shapes |= {name: (features, features), f"{name} bias": (features,)}
        shapes |= {"projection": (features, width), "projection bias": (width,)}
        for name in (f"{direction} {layer}" for direction in DIRECTIONS for layer in range(self.layers)):
            shapes |= {f"{name} input": (width, gates), f"{name} recurrent": (width, gates), f"{name} bias": (gates,)}
            shapes[f"{name} projection"] = (self.cell, width)
            shapes |= {f"{name} first cell": (self.cell,), f"{name} first output": (width,)}
        return shapes

    @property
    def size(self) -> int:
        return size_of(self.shapes())

    def spelt(self, tokens: Sequence[str | int]) -> Ints:
        """A row of characters for each token, which is a word, SENTENCE_START or SENTENCE_END."""
        rows = np.full((len(tokens), self.characters), _PADDING, np.int16)
        for row, token in zip(rows, tokens, strict=True):
            own = [token] if isinstance(token, int) else token.encode(errors="replace")[: self.characters - 2]
            row[: len(own) + 2] = [_WORD_START, *own, _WORD_END]
        return rows

    def trimmed(self, spelt: Ints) -> Ints:
        """Cut off the padding that changes nothing: one window of it gives what every later one would."""
        return spelt[:, : (spelt != _PADDING).sum(axis=1).max() + max(span for span, _ in self.filters)]
