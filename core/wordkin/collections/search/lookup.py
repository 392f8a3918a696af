"""Looking up a query's words in a collection's inverted index."""

import functools
from collections.abc import Iterable, Iterator

import numpy as np

from wordkin.arrays import Bools, Ints, held_in, run_starts, slices
from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import Postings, Reader
from wordkin.collections.inverted_index import hash64
from wordkin.collections.word_forms import POSITION, POSITION_BITS, SPELLING, Word
from wordkin.records.limits import LONGEST_TEXT

_TEXTS_AT_ONCE = 128


class Lookup:
    """It lasts for one query, and asks the store about each term once."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.derived = reader, reader.state.terms
        self.analyzer = Analyzer.from_recipe(self.derived.recipe)
        self.is_current = self.analyzer.recipe == self.derived.recipe
        """False while the terms of an earlier release are being replaced."""
        self._index = index = reader.inverted_index(self.derived)
        self._of_term = functools.cache(lambda term: index.postings(hash64(term)))
        self._frequencies: dict[int, int] = {}

    def costs(self, words: Iterable[Word]) -> dict[Word, int]:
        """For each word, how many documents its postings cover."""
        hashes = {word: list(map(hash64, word.forms + word.parts)) for word in words}
        if new := list({term for terms in hashes.values() for term in terms} - self._frequencies.keys()):
            self._frequencies |= dict.fromkeys(new, 0) | self._index.frequencies(np.array(new, np.int64))
        return {word: sum(map(self._frequencies.__getitem__, terms)) for word, terms in hashes.items()}

    def postings(self, word: Word) -> Postings:
        """Where the word stands in any of its forms, or by its parts."""
        found = list(map(self._of_term, word.forms))
        if word.parts:
            rarest, *others = sorted(map(self._of_term, word.parts), key=lambda part: len(part.numbers))
            found.append(functools.reduce(lambda a, b: a.where(held_in(b.numbers, a.numbers)), others, rarest))
        if len(found) == 1:
            return found[0]
        united = Postings(*map(np.concatenate, zip(*found, strict=True)))
        order = np.argsort(keys := spots(united), kind="stable")
        return united.where(order[run_starts(keys[order])])

    def texts(self, numbers: Ints) -> Iterator[tuple[int, str]]:
        """For what the index cannot tell. These texts are in no answer, so no allowance is charged."""
        for batch in slices(len(numbers), _TEXTS_AT_ONCE):
            for number, document in self.reader.documents(numbers[batch], LONGEST_TEXT).items():
                yield number, document.text


def spots(postings: Postings) -> Ints:
    """Each occurrence's document and position, as one rising number."""
    return postings.numbers << POSITION_BITS | postings.places & POSITION


def spelt_as(word: Word, postings: Postings) -> Bools:
    """Which occurrences are of this very word, and not of another with the same stem."""
    exact: Bools = postings.places & SPELLING == word.fingerprint & SPELLING
    return exact
