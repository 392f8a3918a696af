"""ELMo (Peters et al. 2018): a vector for each token, which depends on its sentence.

The forward pass is written once: the server runs it on NumPy, and the trainer has JAX differentiate it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Literal, Self

import numpy as np
import regex
from pydantic import BaseModel, ConfigDict, Field, model_validator

from wordkin.errors import InputError
from wordkin.folder.manifest import Manifest
from wordkin.folder.reading import Capabilities, Capability
from wordkin.folder.writing import Draft
from wordkin.support.arrays import Floats, Ints, slices, unit
from wordkin.support.engine import NUMPY, ROWS, Array, Engine, Shapes, packed, size_of, unpacked
from wordkin.text.folding import stems_of
from wordkin.text.tokenizer import Tokenizer

DIRECTIONS = FORWARD, BACKWARD = "forward", "backward"

SENTENCE_START, SENTENCE_END, _WORD_START, _WORD_END, _PADDING = range(256, 261)
"""Characters are bytes, and these five."""

_Size = Annotated[int, Field(ge=1, le=100_000)]
_Clip = Annotated[float, Field(gt=0)] | None

State = tuple[Array, Array]
"""An LSTM's cell and its output."""

_GATES_AT_ONCE = 1 << 24
_MOST_SENTENCES = 2 * ROWS
_WORDS_AT_ONCE = 4 * ROWS

Sentence = str | Sequence[str]
"""A text, or its tokens."""
OneLayer = Literal["mean", "top"] | int
Layer = OneLayer | Literal["all"]

LONGEST_SENTENCE = 1_000
_MARK = r"""[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Sc}"'!?;:,%…—]"""
_PARTS = regex.compile(
    rf"""
    (?P<before> (?!'(?i:[sdmt]|ll|re|ve)\b) {_MARK} )*+
    (?P<word> .*? )
    (?P<ending> '(?i:[sdmt]|ll|re|ve) )?
    (?P<after> \.{{2,8}} | \. | {_MARK} ){{0,8}}
    """,
    regex.VERBOSE | regex.DOTALL,
)
_ABBREVIATION = regex.compile(r"\p{Lu}\p{Ll}{0,2}|\p{L}(?:\.\p{L})+|Prof|vs|etc")

_NETWORK, _SECTION = "network.npy", "elmo"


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
        features = sum(count for _, count in self.filters)
        gates = 4 * self.cell
        width = self.projection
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


@dataclass(frozen=True)
class Network:
    architecture: Architecture
    weights: Mapping[str, Array]
    engine: Engine

    def words(self, spelt: Array) -> Array:
        """Map words x characters to words x projection, with no context."""
        xp = self.engine.xp
        letters = self.weights["characters"][spelt]
        found = []
        for number, (span, _) in enumerate(self.architecture.filters):
            places = spelt.shape[1] - span + 1
            windows = xp.concatenate([letters[:, start : start + places] for start in range(span)], axis=2)
            strongest = self.engine.dot(windows, self.weights[f"filter {number}"]).max(axis=1)
            found.append(strongest + self.weights[f"filter {number} bias"])
        features = xp.concatenate(found, axis=1)
        features = xp.maximum(features, 0) if self.architecture.activation == "relu" else xp.tanh(features)
        for number in range(self.architecture.highways):
            gate = self._sigmoid(self._affine(features, f"gate {number}"))
            features = gate * xp.maximum(self._affine(features, f"transform {number}"), 0) + (1 - gate) * features
        return self._affine(features, "projection")

    def read(self, words: Array, direction: str) -> tuple[list[Array], list[State]]:
        """Run one direction's LSTMs over steps x sentences x projection, which are in its order of reading.

        Gives each layer's outputs in that shape, and each layer's last state.
        """
        layers, states = [words], []
        for layer in range(self.architecture.layers):
            state, outputs = self._lstm(layers[-1], f"{direction} {layer}")
            layers.append(outputs + layers[-1] if layer and self.architecture.skip_connections else outputs)
            states.append(state)
        return layers[1:], states

    def _lstm(self, inputs: Array, name: str) -> tuple[State, Array]:
        xp, dot, scan = self.engine
        weights = self.weights

        def step(state: State, incoming: Array) -> tuple[State, Array]:
            cell, output = state
            admit, candidate, keep, show = xp.split(incoming + dot(output, weights[f"{name} recurrent"]), 4, axis=1)
            cell = self._sigmoid(keep + 1) * cell + self._sigmoid(admit) * xp.tanh(candidate)
            cell = self._clipped(cell, self.architecture.cell_clip)
            output = dot(self._sigmoid(show) * xp.tanh(cell), weights[f"{name} projection"])
            output = self._clipped(output, self.architecture.projection_clip)
            return (cell, output), output

        cell, output = (xp.tile(weights[f"{name} first {part}"], (inputs.shape[1], 1)) for part in ("cell", "output"))
        return scan(step, (cell, output), dot(inputs, weights[f"{name} input"]) + weights[f"{name} bias"])

    def _affine(self, rows: Array, name: str) -> Array:
        return self.engine.dot(rows, self.weights[name]) + self.weights[f"{name} bias"]

    def _sigmoid(self, values: Array) -> Array:
        # Unlike exp, tanh cannot overflow.
        return 0.5 * self.engine.xp.tanh(0.5 * values) + 0.5

    def _clipped(self, values: Array, limit: float | None) -> Array:
        return values if limit is None else self.engine.xp.clip(values, -limit, limit)


class Inference:
    def __init__(self, architecture: Architecture, weights: Mapping[str, Floats]) -> None:
        self.architecture = architecture
        self._network = Network(architecture, weights, NUMPY)

    @property
    def dim(self) -> int:
        return 2 * self.architecture.projection

    def words(self, tokens: Sequence[str | int]) -> Floats:
        """Each token's vector from its spelling alone, half as wide as one in context."""
        vectors = np.empty((len(tokens), self.architecture.projection), np.float32)
        by_length = np.argsort([len(str(token)) for token in tokens], kind="stable")
        for batch in slices(len(tokens), _WORDS_AT_ONCE):
            places = by_length[batch]
            spelt = self.architecture.spelt([tokens[place] for place in places.tolist()])
            vectors[places] = self._network.words(self.architecture.trimmed(spelt))
        return vectors

    def sentences(self, sentences: Sequence[Sequence[str]]) -> Iterator[tuple[int, Floats]]:
        """Yield each sentence's index and its layers x tokens x dim, shortest first. Layer 0 has no context."""
        tokens: list[str | int] = [SENTENCE_START, SENTENCE_END, *dict.fromkeys(chain.from_iterable(sentences))]
        words, rows = self.words(tokens), {token: row for row, token in enumerate(tokens)}
        for group in self._groups(list(map(len, sentences))):
            own = [[rows[token] for token in sentences[place]] for place in group]
            ahead = self._read(words, [[rows[SENTENCE_START], *one] for one in own], FORWARD)
            behind = self._read(words, [[rows[SENTENCE_END], *one[::-1]] for one in own], BACKWARD)
            for column, (place, one) in enumerate(zip(group, own, strict=True)):
                yield place, np.dstack([ahead[:, 1 : len(one) + 1, column], behind[:, len(one) : 0 : -1, column]])

    def states_after(self, sentences: Sequence[Sequence[str]]) -> dict[str, Floats]:
        """The weights that make every sentence begin as if these had just been read."""
        tokens: list[str | int] = []
        for sentence in sentences:
            tokens += [SENTENCE_START, *sentence, SENTENCE_END]
        words = self.words(tokens)[:, None]
        return {
            f"{direction} {layer} first {part}": values[0]
            for direction, ordered in ((FORWARD, words), (BACKWARD, words[::-1]))
            for layer, state in enumerate(self._network.read(ordered, direction)[1])
            for part, values in zip(("cell", "output"), state, strict=True)
        }

    def _read(self, words: Floats, sentences: list[list[int]], direction: str) -> Floats:
        """Layers x steps x sentences x projection. Padding comes after a sentence, where it can change nothing."""
        rows = np.zeros((max(map(len, sentences)), len(sentences)), np.intp)
        for column, sentence in enumerate(sentences):
            rows[: len(sentence), column] = sentence
        inputs = words[rows]
        return np.stack([inputs, *self._network.read(inputs, direction)[0]])

    def _groups(self, lengths: list[int]) -> Iterator[list[int]]:
        most_tokens = _GATES_AT_ONCE // (4 * self.architecture.cell)
        group: list[int] = []
        for place in sorted(range(len(lengths)), key=lengths.__getitem__):
            if group and (len(group) == _MOST_SENTENCES or (len(group) + 1) * lengths[place] > most_tokens):
                yield group
                group = []
            group.append(place)
        if group:
            yield group


@dataclass(frozen=True)
class TokenVectors:
    tokens: list[str]
    vectors: Floats
    """Tokens x numbers; or for all layers, layers x tokens x numbers."""


@dataclass(frozen=True)
class SenseSimilarity:
    cosine: float
    tokens: list[list[str]]
    positions: list[int]
    """The positions of the two tokens that were compared."""


@dataclass(frozen=True)
class Elmo:
    inference: Inference
    tokenizer: Tokenizer
    punctuation: bool

    def tokens(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        cut = [self.cut(sentence) if isinstance(sentence, str) else list(sentence) for sentence in sentences]
        for place, tokens in enumerate(cut):
            if len(tokens) > LONGEST_SENTENCE:
                raise InputError(
                    f"Sentence {place} has {len(tokens):,} tokens, and one may have {LONGEST_SENTENCE:,}. "
                    "Cut the text into sentences or paragraphs.",
                    "sentences",
                )
        return cut

    def cut(self, text: str) -> list[str]:
        marks = self.punctuation and self.tokenizer.kind == "words"
        return with_punctuation(text) if marks else self.tokenizer.tokenize(text)

    def numbers_per_token(self, layer: Layer) -> int:
        return self.inference.dim * (self.inference.architecture.layers + 1 if layer == "all" else 1)

    def vectors(self, sentences: Sequence[Sentence], layer: Layer) -> list[TokenVectors]:
        top = self.inference.architecture.layers
        if layer not in ("mean", "top", "all", *range(top + 1)):
            raise InputError(f"There is no layer {layer!r}. Choose mean, top, all, or 0 to {top}.", "layer")
        cut = self.tokens(sentences)
        spelt = [list(map(self.tokenizer.normalize, tokens)) for tokens in cut]
        found = {place: _chosen(layers, layer).copy() for place, layers in self.inference.sentences(spelt)}
        return [TokenVectors(tokens, found[place]) for place, tokens in enumerate(cut)]

    def similarity(
        self, a: Sentence, b: Sentence, word: str | None, positions: tuple[int, int] | None, layer: OneLayer
    ) -> SenseSimilarity:
        if (word is None) == (positions is None):
            raise InputError("Give either the word, or its positions in the two sentences.", "word")
        pair = self.vectors([a, b], layer)
        places = positions or [self._place(word or "", one.tokens, side) for one, side in zip(pair, "ab", strict=True)]
        for one, place, side in zip(pair, places, "ab", strict=True):
            if not 0 <= place < len(one.tokens):
                raise InputError(
                    f"Sentence {side} has {len(one.tokens)} tokens, numbered from 0, and none is {place}.", "positions"
                )
        first, second = (unit(one.vectors[place]) for one, place in zip(pair, places, strict=True))
        return SenseSimilarity(float((first @ second).clip(-1, 1)), [one.tokens for one in pair], list(places))

    def for_tagging(self, passages: Sequence[Sequence[str]]) -> list[Floats]:
        """Give each token's layers side by side, or zeros for punctuation if the model never saw any."""
        read = [
            [at for at, token in enumerate(tokens) if self.punctuation or self.tokenizer.tokenize(token)]
            for tokens in passages
        ]
        spelt = [[self.tokenizer.normalize(one[at]) for at in own] for one, own in zip(passages, read, strict=True)]
        found = [np.zeros((len(tokens), self.numbers_per_token("all")), np.float32) for tokens in passages]
        for place, layers in self.inference.sentences(spelt):
            found[place][read[place]] = np.hstack(list(layers))
        return found

    def _place(self, word: str, tokens: list[str], side: str) -> int:
        """Find the word's first occurrence as typed, or else in any case, or else its nearest inflection."""
        typed = [word.strip(), *tokens]
        lower = [self.tokenizer.lower(self.tokenizer.normalize(token)) for token in typed]
        for wanted, *spellings in (typed, lower, stems_of(lower, self.tokenizer.language)):
            if places := [at for at, spelling in enumerate(spellings) if spelling == wanted]:
                return min(places, key=lambda at: abs(len(tokens[at]) - len(typed[0])))
        raise InputError(
            f"{word!r} is not a token of sentence {side}: {' | '.join(tokens)[:300]}. "
            "Spell it as it stands there, or give positions.",
            "word",
        )


def _chosen(layers: Floats, layer: Layer) -> Array:
    if layer == "all":
        return layers
    if layer == "mean":
        return layers.mean(axis=0)
    return layers[-1 if layer == "top" else layer]


def with_punctuation(text: str) -> list[str]:
    """Tokenize as the published models' corpus was: marks and endings such as 's are tokens. Doing it twice is safe."""
    strings, tokens = text.replace("’", "'").split(), list[str]()
    for place, string in enumerate(strings, 1):
        parts = _PARTS.fullmatch(string)
        assert parts
        word, after = parts["word"], parts.captures("after")
        ends_text = place == len(strings) and "." not in word
        if after[:1] == ["."] and not (parts["ending"] or ends_text) and _ABBREVIATION.fullmatch(word):
            word += after.pop(0)
        tokens += filter(None, [*parts.captures("before"), word, parts["ending"], *after])
    return tokens


class ElmoInfo(BaseModel):
    architecture: Architecture
    punctuation: bool = Field(description="Whether marks were tokens of its text, as in the published models.")


def add_network(draft: Draft, info: ElmoInfo, weights: Mapping[str, Floats]) -> None:
    draft.generation.save_rows(_NETWORK, packed(info.architecture.shapes(), weights))
    draft.sections |= {"dim": info.architecture.projection, _SECTION: info.model_dump(mode="json")}


def _open(model: Capabilities) -> Elmo | None:
    if (info := model.stored.manifest.section(_SECTION, ElmoInfo)) is None:
        return None
    weights = unpacked(info.architecture.shapes(), model.stored.array(_NETWORK, np.float32, info.architecture.size))
    return Elmo(Inference(info.architecture, weights), model.stored.manifest.tokenizer, info.punctuation)


def _describe(model: Manifest) -> dict[str, object]:
    if (info := model.section(_SECTION, ElmoInfo)) is None:
        return {}
    return {"Vectors": f"ELMo x {2 * info.architecture.projection}", "ELMo": info.architecture.model_dump()}


ELMO = Capability(
    name="contextual",
    open=_open,
    lacking="has one vector for each word, whatever the sentence. Make a model with `wordkin train --algorithm elmo`, "
    "or import published ELMo weights.",
    files=[_NETWORK],
    sections=[_SECTION],
    identity=lambda model: [info.model_dump_json()] if (info := model.section(_SECTION, ElmoInfo)) else [],
    describe=_describe,
)
