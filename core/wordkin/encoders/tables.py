"""The tables whose rows add up to a text's vector. A row's length is its term's weight."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from pydantic import BaseModel, Field

from wordkin.arrays import Floats, Ints, unit
from wordkin.encoders.interface import Weighting
from wordkin.text.features import rows_of
from wordkin.text.stems import stems_of
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.hashing import Keys, keys_of, random_directions
from wordkin.words.lexicon import Lexicon

NOISE = 0.5
"""How much of a stem's own random direction is mixed with a borrowed one, so that it matches itself best."""


class Table(Protocol):
    @property
    def lexicon(self) -> Lexicon: ...

    def terms(self, words: list[str]) -> list[str]:
        """Each word's term. Words with one term count as repeats of it."""

    def rows(self, terms: Sequence[str]) -> Floats:
        """Each term's row, which to the last bit does not depend on the other terms."""

    def weights(self, counts: Ints) -> Floats:
        """What a row is multiplied by, in a text that has its term so many times."""


class StemTableInfo(BaseModel):
    method: Literal["stems"] = "stems"
    rows: int = Field(ge=1)
    unseen_weight: float = Field(gt=0, description="The length of the row of a stem that training never saw.")
    turned_from: int | None = Field(default=None, ge=1, description="In a rotated table, its first dimension.")


class WordTableInfo(BaseModel):
    method: Literal["words"] = "words"


@dataclass(frozen=True)
class StemTable:
    """A row for each stem, however rare. Stems are stored as hashes, so the table lists no word."""

    lexicon: Lexicon
    keys: Keys
    """In ascending order."""
    vectors: Floats
    unseen_weight: float
    turn: Floats | None = None
    """The rotation that the table has had, which the random directions of unseen stems must have too."""

    def terms(self, words: list[str]) -> list[str]:
        return stem_terms(self.lexicon.tokenizer, words)

    def places(self, terms: Sequence[str]) -> Ints:
        """-1 for a stem that training never saw."""
        return rows_of(keys_of(terms), self.keys)

    def rows(self, terms: Sequence[str]) -> Floats:
        places = self.places(terms)
        rows: Floats = self.vectors[places]
        if len(unseen := np.flatnonzero(places < 0)):
            stems = [terms[at] for at in unseen.tolist()]
            rows[unseen] = self.unseen_weight * guessed_directions(self.lexicon, stems, self.turn)
        return rows

    def weights(self, counts: Ints) -> Floats:
        return _damped(counts)


@dataclass(frozen=True)
class WordTable:
    """A taught model's word vectors, which serve texts too."""

    lexicon: Lexicon

    def terms(self, words: list[str]) -> list[str]:
        return words

    def rows(self, terms: Sequence[str]) -> Floats:
        assert self.lexicon.pieces
        places = self.lexicon.vocabulary.find_all(terms)
        rows, unlisted = self.lexicon.vectors.at(places), np.flatnonzero(places < 0)
        for batch, composed in self.lexicon.pieces.compose([terms[at] for at in unlisted.tolist()]):
            rows[unlisted[batch]] = composed
        return rows

    def weights(self, counts: Ints) -> Floats:
        return _damped(counts)


@dataclass(frozen=True)
class CentroidTable:
    """Any model's word vectors, weighted by a formula. A word that has no vector gets zeros."""

    lexicon: Lexicon
    weighting: Weighting

    def terms(self, words: list[str]) -> list[str]:
        return words

    def rows(self, terms: Sequence[str]) -> Floats:
        vocabulary, vectors, places = self.lexicon.vocabulary, self.lexicon.vectors, self.lexicon.token_rows(terms)
        lengths = self._weight(vocabulary.counts[places], vocabulary.document_counts[places]) * vectors.norms[places]
        rows: Floats = vectors.units[places] * lengths.astype(np.float32)[:, None]
        rows[unlisted := np.flatnonzero(places < 0)] = 0
        if self.lexicon.speller:
            for batch, composed in self.lexicon.speller.compose([terms[at] for at in unlisted.tolist()]):
                rows[unlisted[batch]] = self._weight(counts=0, document_counts=1) * composed
        return rows

    def weights(self, counts: Ints) -> Floats:
        return counts.astype(np.float32)

    def _weight(self, counts: Ints | int, document_counts: Ints | int) -> Any:
        if self.weighting == "sif":
            return self.lexicon.sif_weights(counts)
        return np.log((1 + self.lexicon.corpus.documents) / document_counts) if self.weighting == "idf" else 1.0


def _damped(counts: Ints) -> Floats:
    return np.asarray(1 + np.log(counts), np.float32)


def stem_terms(tokenizer: Tokenizer, words: list[str]) -> list[str]:
    """Ready-made tokens and item ids have no inflections."""
    if tokenizer.kind == "whitespace":
        return words
    return stems_of(words if tokenizer.case == "lower" else list(map(tokenizer.lower, words)), tokenizer.language)


def guessed_directions(lexicon: Lexicon, stems: Sequence[str], turn: Floats | None = None) -> Floats:
    """For stems with no word in the vocabulary: a random direction, near that of their spelling if it has one."""
    directions = NOISE * random_directions(keys_of(stems), lexicon.vectors.dim if turn is None else len(turn))
    if turn is not None:
        # A matrix product would round a row differently in batches of different sizes.
        directions = np.einsum("ij,jk->ik", directions, turn)
    for batch, composed in lexicon.speller.compose(stems) if lexicon.speller else ():
        directions[batch] += unit(composed)
    return unit(directions)
