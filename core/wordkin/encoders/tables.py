"""The tables whose rows add up to a text's vector. A row's length is its term's weight."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from wordkin.encoders.interface import Weighting
from wordkin.support.arrays import Floats, Ids, Ints, Keys, rows_of, unit
from wordkin.support.loops import Loop, part
from wordkin.text.folding import stems_of
from wordkin.text.interning import hashes_of
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.lexicon import Lexicon
from wordkin.words.subwords import keys_of, random_directions
from wordkin.words.vocabulary import Vocabulary

NOISE = 0.5
"""How much of a stem's own random direction is mixed with a borrowed one, so that it matches itself best."""
PLAIN_WORD = np.dtype([("hash", "<u8"), ("row", "<i4"), ("is_rare", "?")])
"""A word that is its own one token, by its `hashes_of`, with the row of its term."""
PlainTable = NDArray[np.void]

_COMMONEST_WORDS = 100_000
_MIXING = np.uint64(0x9E3779B97F4A7C15)


class PairsInfo(BaseModel):
    rows: int = Field(ge=1)


@dataclass(frozen=True)
class WordPairs:
    """Pairs of words that have a row of their own. As a term, a pair is spelt with a space."""

    vocabulary: Vocabulary
    words: Ids
    """For each pair, the rows of its two words in the vocabulary."""
    vectors: Floats

    @functools.cached_property
    def places(self) -> dict[str, int]:
        spelt = self.vocabulary.words(int(self.words.max()) + 1)
        return {f"{spelt[first]} {spelt[second]}": at for at, (first, second) in enumerate(self.words.tolist())}

    def among(self, words: Iterable[str]) -> Iterator[str]:
        """The words, and the pairs of them that have a row."""
        before, places = "", self.places
        for word in words:
            yield word
            if (pair := f"{before} {word}") in places:
                yield pair
            before = word

    def among_terms(self, terms: Ids, sizes: Ints, first: int) -> tuple[Ids, Ints]:
        """Find the pairs in texts of `sizes` terms each, by a compiled loop. Pairs are numbered from `first` on."""
        both, grown = np.empty(2 * int(sizes.sum()), np.uint32), np.empty_like(sizes)
        _add_pairs.compiled(terms, sizes, self._slots, first, both, grown)
        return both, grown

    @functools.cached_property
    def _slots(self) -> Keys:
        """A hash table of each pair's key, and its place plus 1."""
        slots = np.zeros((1 << (4 * len(self.words)).bit_length(), 2), np.uint64)
        _insert.compiled(self.words, slots)
        return slots


@Loop
def _insert(words: Ids, slots: Keys) -> None:
    for at in range(len(words)):
        key = _key(words[at, 0], words[at, 1])
        slot = _slot(slots, key)
        slots[slot, 0] = key
        slots[slot, 1] = at + 1


@Loop
def _add_pairs(terms: Ids, sizes: Ints, slots: Keys, first: int, both: Ids, grown: Ints) -> None:
    start = written = 0
    for text in range(len(sizes)):
        before = written
        for at in range(start, start + sizes[text]):
            both[written] = terms[at]
            written += 1
            if at > start:
                place = np.int64(slots[_slot(slots, _key(terms[at - 1], terms[at])), 1])
                both[written] = first + place - 1
                written += int(place > 0)
        grown[text] = written - before
        start += sizes[text]


@part
def _key(first: int, second: int) -> np.uint64:
    return np.uint64(first) << np.uint64(32) | np.uint64(second)


@part
def _slot(slots: Keys, key: np.uint64) -> np.uint64:
    mask = np.uint64(len(slots) - 1)
    slot = (key * _MIXING >> np.uint64(40)) & mask
    while (slots[slot, 0] != key) & (slots[slot, 1] != 0):
        slot = (slot + np.uint64(1)) & mask
    return slot


class Table(ABC):
    """Gives each term a row. Most have a stored one: a row of `matrix`, times its entry in `lengths`."""

    lexicon: Lexicon
    pairs: WordPairs | None = None

    @property
    def matrix(self) -> Floats:
        return self.lexicon.vectors.units

    @property
    @abstractmethod
    def lengths(self) -> Floats: ...

    @abstractmethod
    def look_up(self, terms: Sequence[str]) -> tuple[Ints, Floats]:
        """Each term's place among the stored rows or else -1, and a row made for each of the latter."""

    def terms(self, words: list[str]) -> list[str]:
        """Each word's term. Words with one term count as repeats of it."""
        return words

    def places(self, terms: Sequence[str]) -> Ints:
        return self.lexicon.vocabulary.find_all(terms)

    def rows(self, terms: Sequence[str]) -> Floats:
        """Each term's row, which to the last bit does not depend on the other terms."""
        places, made = self.look_up(terms)
        rows: Floats = self.matrix[places] * self.lengths[places, None]
        rows[places < 0] = made
        return rows

    def weights(self, counts: Ints) -> Floats:
        """What a row is multiplied by, in a text that has its term so many times."""
        return np.asarray(1 + np.log(counts), np.float32)

    @functools.cached_property
    def plain_words(self) -> PlainTable:
        """The words that need no Python to be embedded."""
        return self.plain_table([])

    def plain_table(self, rare: Iterable[str]) -> PlainTable:
        """Hash those of the commonest words, and of some others, that are plain and have a stored row."""
        is_plain = self.lexicon.tokenizer.is_plain
        known = list(filter(is_plain, self.lexicon.vocabulary.words(_COMMONEST_WORDS)))
        others = list(filter(is_plain, set(rare).difference(known)))
        table = np.zeros(len(known) + len(others), PLAIN_WORD)
        table["hash"] = hashes_of(known + others)
        table["row"] = self.places(self.terms(known + others))
        table["is_rare"][len(known) :] = True
        # The order in which the rare words came would tell something of the text.
        table[len(known) :].sort(order="hash")
        return table[table["row"] >= 0]


class StemTableInfo(BaseModel):
    method: Literal["stems"] = "stems"
    rows: int = Field(ge=1)
    unseen_weight: float = Field(gt=0, description="The length of the row of a stem that training never saw.")
    turned_from: int | None = Field(default=None, ge=1, description="In a rotated table, its first dimension.")


class WordTableInfo(BaseModel):
    method: Literal["words"] = "words"


@dataclass(frozen=True)
class StemTable(Table):
    """A row for each stem, however rare. Stems are stored as hashes, so the table lists no word."""

    lexicon: Lexicon
    keys: Keys
    """In ascending order."""
    vectors: Floats
    unseen_weight: float
    turn: Floats | None = None
    """The rotation that the table has had, which the random directions of unseen stems must have too."""
    shipped: PlainTable = field(default_factory=lambda: np.zeros(0, PLAIN_WORD))
    """The plain words of its corpus. An older or an aligned model has none."""

    @property
    def matrix(self) -> Floats:
        return self.vectors

    @functools.cached_property
    def lengths(self) -> Floats:
        return np.ones(len(self.keys), np.float32)

    @functools.cached_property
    def plain_words(self) -> PlainTable:
        return self.shipped if len(self.shipped) else self.plain_table([])

    def terms(self, words: list[str]) -> list[str]:
        return stem_terms(self.lexicon.tokenizer, words)

    def places(self, terms: Sequence[str]) -> Ints:
        """Each stem's row, or -1 if training never saw it."""
        return rows_of(keys_of(terms), self.keys)

    def look_up(self, terms: Sequence[str]) -> tuple[Ints, Floats]:
        keys = keys_of(terms)
        places = rows_of(keys, self.keys)
        if not len(unseen := np.flatnonzero(places < 0)):
            return places, self.vectors[:0]
        stems = [terms[at] for at in unseen.tolist()]
        return places, self.unseen_weight * guessed_directions(self.lexicon, stems, keys[unseen], self.turn)


@dataclass(frozen=True)
class WordTable(Table):
    """A taught model's word vectors, which serve texts too."""

    lexicon: Lexicon
    pairs: WordPairs | None = None

    @property
    def lengths(self) -> Floats:
        return self.lexicon.vectors.norms

    def look_up(self, terms: Sequence[str]) -> tuple[Ints, Floats]:
        places = self.places(terms)
        others = [terms[at] for at in np.flatnonzero(places < 0).tolist()]
        if self.pairs is None or not (is_pair := np.array([" " in term for term in others], bool)).any():
            return places, _composed(self.lexicon, others)
        made = np.empty((len(others), self.matrix.shape[1]), np.float32)
        made[is_pair] = self.pairs.vectors[[self.pairs.places[term] for term in compress(others, is_pair)]]
        made[~is_pair] = _composed(self.lexicon, list(compress(others, ~is_pair)))
        return places, made


@dataclass(frozen=True)
class CentroidTable(Table):
    """Any model's word vectors, weighted by a formula. A word that has no vector gets zeros."""

    lexicon: Lexicon
    weighting: Weighting

    @functools.cached_property
    def lengths(self) -> Floats:
        vocabulary = self.lexicon.vocabulary
        weights = self._weight(vocabulary.counts, vocabulary.document_counts)
        return np.asarray(weights * self.lexicon.vectors.norms, np.float32)

    def look_up(self, terms: Sequence[str]) -> tuple[Ints, Floats]:
        places = self.places(terms)
        others = [terms[at] for at in np.flatnonzero(places < 0).tolist()]
        simpler = self.lexicon.token_rows(others)
        made = self.matrix[simpler] * self.lengths[simpler, None]
        unlisted = [word for word, row in zip(others, simpler.tolist(), strict=True) if row < 0]
        made[simpler < 0] = self._weight(counts=0, document_counts=1) * _composed(self.lexicon, unlisted)
        return places, made

    def weights(self, counts: Ints) -> Floats:
        return counts.astype(np.float32)

    def _weight(self, counts: Ints | int, document_counts: Ints | int) -> Any:
        if self.weighting == "sif":
            return self.lexicon.sif_weights(counts)
        return np.log((1 + self.lexicon.corpus.documents) / document_counts) if self.weighting == "idf" else 1.0


def _composed(lexicon: Lexicon, words: Sequence[str]) -> Floats:
    """Rows from the words' spellings, or zeros in a model that cannot spell."""
    rows = np.zeros((len(words), lexicon.vectors.dim), np.float32)
    for batch, composed in lexicon.speller.compose(words) if lexicon.speller and words else ():
        rows[batch] = composed
    return rows


def stem_terms(tokenizer: Tokenizer, words: list[str]) -> list[str]:
    """Stem the words, unless they are ready-made tokens or item ids, which have no inflections."""
    if tokenizer.kind == "whitespace":
        return words
    return stems_of(words if tokenizer.case == "lower" else list(map(tokenizer.lower, words)), tokenizer.language)


def guessed_directions(lexicon: Lexicon, stems: Sequence[str], keys: Keys, turn: Floats | None = None) -> Floats:
    """For stems with no word in the vocabulary: a random direction, near that of their spelling if it has one."""
    directions = NOISE * random_directions(keys, lexicon.vectors.dim if turn is None else len(turn))
    if turn is not None:
        # A matrix product would round a row differently in batches of different sizes.
        directions = np.einsum("ij,jk->ik", directions, turn)
    for batch, composed in lexicon.speller.compose(stems) if lexicon.speller else ():
        directions[batch] += unit(composed)
    return unit(directions)
