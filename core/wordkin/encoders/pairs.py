"""Rows for pairs of adjacent words, so that "not work" is more than its two words."""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, Field

from wordkin.arrays import Floats, Ids, Ints, Keys
from wordkin.loops import Loop, part
from wordkin.words.vocabulary import Vocabulary

_MIXING = np.uint64(0x9E3779B97F4A7C15)


class PairsInfo(BaseModel):
    rows: int = Field(ge=1)


@dataclass(frozen=True)
class WordPairs:
    """A pair is a term of its own, spelt with a space."""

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
        """The same by a compiled loop, for texts of so many terms each. The pairs are numbered from `first` on."""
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
