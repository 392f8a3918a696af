"""Predicting the next item or a missing word, from word2vec's own output weights.

Negative sampling learns how much likelier a word is in a context than anywhere, so its frequency is added back.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wordkin.errors import InputError, UnknownWordError, require_at_least
from wordkin.folder.reading import Capabilities, Capability
from wordkin.support.arrays import Floats, best_rows, unit
from wordkin.words.files import INPUT_WEIGHTS, OUTPUT_WEIGHTS, WORDS, raw_weights
from wordkin.words.lexicon import Lexicon
from wordkin.words.queries import Neighbor

RECENCY = 0.4
"""Each item of a history weighs this much of the one after it."""

_ITEMS_HEEDED = 16
_LIKENESS = 5
_POPULARITY = 1.2
_FILL_WINDOW = 5
_FILL_FREQUENCY = 0.5
_BLANK = re.compile(r"_{2,}|\[mask\]|<mask>", re.IGNORECASE)


@dataclass(frozen=True)
class Prediction:
    neighbors: list[Neighbor]
    unknown: list[str]
    """Words or items of the query that the model does not know, which played no part."""

    def __iter__(self) -> Iterator[Neighbor]:
        return iter(self.neighbors)


@dataclass(frozen=True)
class Predictor:
    lexicon: Lexicon
    outputs: Floats
    inputs: Floats | None
    """None where the served vectors are the inputs, as with subwords."""

    def recommend(self, items: Sequence[str], k: int) -> Prediction:
        found = [self.lexicon.row(item) for item in items]
        rows = [row for row in found if row is not None]
        if not items:
            raise InputError("The history is empty. Give at least one item, the most recent last.", "items")
        if not rows:
            raise UnknownWordError(items[-1])
        recent = rows[::-1][:_ITEMS_HEEDED]
        weights = RECENCY ** np.arange(len(recent), dtype=np.float32)
        weights /= weights.sum()
        units = self.lexicon.vectors.units
        forward = self.outputs @ (weights @ self._inputs(recent))
        scores = (forward + self._against_inputs(weights @ self.outputs[recent])) / 2
        scores += _LIKENESS * (units @ unit(weights @ units[recent]))
        unknown = list(dict.fromkeys(item for item, row in zip(items, found, strict=True) if row is None))
        return Prediction(self._best(scores, _POPULARITY, rows, k), unknown)

    def fill(self, text: str, k: int) -> Prediction:
        sides = _BLANK.split(text)
        if len(sides) != 2:
            raise InputError(f"The text must have one blank, written ___, and has {len(sides) - 1}.", "text")
        before, after = map(self.lexicon.tokenize, sides)
        near = [pair for side in (before[::-1], after) for pair in enumerate(side[:_FILL_WINDOW], 1)]
        found = {token: self.lexicon.token_row(token) for _, token in near}
        context = [(distance, row) for distance, token in near if (row := found[token]) is not None]
        if not context:
            raise InputError("The model knows no word near the blank. Give it some words of context.", "text")
        distances, rows = (list(column) for column in zip(*context, strict=True))
        rarities = self.lexicon.sif_weights(self.lexicon.vocabulary.counts[rows])
        weights = (rarities / np.sqrt(distances)).astype(np.float32)
        scores = self.outputs @ (weights / np.sqrt(weights @ weights) @ self._inputs(rows))
        unknown = [token for token, row in found.items() if row is None]
        return Prediction(self._best(scores, _FILL_FREQUENCY, rows, k), unknown)

    @functools.cached_property
    def _log_counts(self) -> Floats:
        return np.asarray(np.log(self.lexicon.vocabulary.counts.clip(1), dtype=np.float32))

    def _inputs(self, rows: list[int]) -> Floats:
        return self.lexicon.vectors.at(np.array(rows)) if self.inputs is None else self.inputs[rows]

    def _against_inputs(self, vector: Floats) -> Floats:
        vectors = self.lexicon.vectors
        return np.asarray(vectors.units @ vector * vectors.norms if self.inputs is None else self.inputs @ vector)

    def _best(self, scores: Floats, frequency: float, without: list[int], k: int) -> list[Neighbor]:
        require_at_least(1, k=k)
        vocabulary = self.lexicon.vocabulary
        scores = scores + frequency * self._log_counts
        scores[without] = -np.inf
        rows = best_rows(scores, k)
        return [Neighbor(vocabulary[row], float(scores[row])) for row in rows.tolist() if scores[row] > -np.inf]


def _open(model: Capabilities) -> Predictor | None:
    if (outputs := raw_weights(model.stored, OUTPUT_WEIGHTS)) is None:
        return None
    lexicon = model.require(WORDS)
    inputs = raw_weights(model.stored, INPUT_WEIGHTS)
    return Predictor(lexicon, outputs, None if lexicon.subwords else inputs)


PREDICTOR = Capability(
    name="predict",
    open=_open,
    lacking="has no output weights, which prediction needs. GloVe, most imports and derived models have none. "
    "Use a model trained as skipgram, cbow or fasttext.",
)
