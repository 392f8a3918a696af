"""Looking up a query's words in a collection's inverted index."""

import functools
from collections.abc import Iterable, Iterator

import numpy as np

from wordkin.arrays import Bools, Ints, held_in, run_starts
from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import Postings, Reader
from wordkin.collections.fetching import streamed
from wordkin.collections.inverted_index import hash64
from wordkin.collections.word_forms import POSITION, POSITION_BITS, SPELLING, Word


class Lookup:
    """It lasts for one query, and reads each term's postings once."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.derived = reader, reader.state.terms
        self.analyzer = Analyzer.from_recipe(self.derived.recipe)
        self.is_current = self.analyzer.recipe == self.derived.recipe
        """False while the terms of an earlier release are being replaced."""
        self._index = index = reader.inverted_index(self.derived)
        self._of_term = functools.cache(lambda term: index.postings(hash64(term)))

    def costs(self, words: Iterable[Word]) -> dict[Word, int]:
        """For each word, how many documents its postings cover."""
        hashes = {word: list(map(hash64, word.forms + word.parts)) for word in words}
        wanted = np.array(list({term for terms in hashes.values() for term in terms}), np.int64)
        counts = self._index.frequencies(wanted) if len(wanted) else {}
        return {word: sum(counts.get(term, 0) for term in terms) for word, terms in hashes.items()}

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
        """For what the index cannot tell."""
        return ((number, document.text) for number, document in streamed(self.reader, numbers))


def spots(postings: Postings) -> Ints:
    """Each occurrence's document and position, as one rising number."""
    return postings.numbers << POSITION_BITS | postings.places & POSITION


def spelt_as(word: Word, postings: Postings) -> Bools:
    """Which occurrences are of this very word, and not of another with the same stem."""
    exact: Bools = postings.places & SPELLING == word.fingerprint & SPELLING
    return exact
