"""Looking up a query's words in a collection's inverted index, and how the collection spells them."""

import functools
from collections import Counter
from collections.abc import Sequence

import numpy as np

from wordkin.arrays import Bools, Ints, held_in, run_starts
from wordkin.collections.analyzer import SPELLING, Analyzer, Word
from wordkin.collections.backend import Reader
from wordkin.collections.index.cache import Indexes
from wordkin.collections.index.keywords import FINGERPRINT_BITS, Postings
from wordkin.encoders.interface import TextEncoder
from wordkin.text.folding import folded

_RESPELT_WORDS = 16
_DOCUMENTS_READ = 3
_CHARACTERS_READ = 20_000


class Lookup:
    """It lasts for one query, and reads each term's postings once."""

    def __init__(self, reader: Reader, indexes: Indexes) -> None:
        self.reader, self.indexes = reader, indexes
        self.analyzer = Analyzer.named(reader.state.tokenizer)
        self.index = indexes.keywords(reader, self.analyzer)
        self._of_terms: dict[str, Postings] = {}
        self._of_words: dict[Word, Postings] = {}

    def costs(self, words: Sequence[Word]) -> dict[Word, int]:
        """For each word, about how many postings it has."""
        if not (terms := _terms_of(words)):
            return {}
        counts = dict(zip(terms, self.index.costs(terms), strict=True))
        return {word: sum(counts[term] for term in word.sought) for word in words}

    def postings(self, words: Sequence[Word]) -> dict[Word, Postings]:
        """Where each word stands in any of its forms, or by its parts."""
        if new := [word for word in words if word not in self._of_words]:
            self.of_terms(_terms_of(new))
            self._of_words.update((word, _united(word, self._of_terms)) for word in new)
        return {word: self._of_words[word] for word in words}

    def of_terms(self, terms: Sequence[str]) -> list[Postings]:
        if new := [term for term in terms if term not in self._of_terms]:
            self._of_terms.update(zip(new, self.index.postings(new), strict=True))
        return [self._of_terms[term] for term in terms]

    def postings_of(self, word: Word, within: Ints | None = None) -> Postings:
        """With `within`, only those in a few documents are read."""
        if within is None:
            return self.postings([word])[word]
        terms = _terms_of([word])
        return _united(word, dict(zip(terms, self.index.postings(terms, within), strict=True)))

    def respelt(self, encoder: TextEncoder, query: str, unknown: Sequence[str]) -> str:
        """Put back the accents that a query was typed without, since a model knows words only as they are spelt.

        The model's `unknown` words are spelt as the documents do, or else as the model does.
        """
        spellings = {}
        for word in map(self.analyzer.word, unknown[:_RESPELT_WORDS]):
            if word.is_stop or spelt_as(word, found := self.postings_of(word)).any():
                continue
            if spelling := self._in_documents(word, found) or encoder.accented(word.spelling):
                spellings[word.spelling] = spelling
        parts, done = list[str](), 0
        for word, start, end in self.analyzer.located(query) if spellings else ():
            if word.spelling in spellings:
                parts += query[done:start], spellings[word.spelling]
                done = end
        return "".join(parts) + query[done:]

    def _in_documents(self, word: Word, found: Postings) -> str | None:
        """Look in one document for each of the commonest spellings that have the word's stem."""
        _, firsts, counts = np.unique(found.places & SPELLING, return_index=True, return_counts=True)
        numbers = np.unique(found.numbers[firsts[np.argsort(-counts, kind="stable")[:_DOCUMENTS_READ]]])
        documents, plain = self.reader.documents(numbers, _CHARACTERS_READ).values(), folded(word.spelling)
        written = Counter(other.spelling for one in documents for other in self.analyzer.words(one.text))
        return next((spelling for spelling, _ in written.most_common() if folded(spelling) == plain), None)


def spelt_as(word: Word, postings: Postings) -> Bools:
    """Which occurrences are of this very word, and not of another with the same stem."""
    exact: Bools = postings.places & SPELLING == word.fingerprint & SPELLING
    return exact


def _terms_of(words: Sequence[Word]) -> list[str]:
    return list({term: None for word in words for term in word.sought})


def _united(word: Word, of_terms: dict[str, Postings]) -> Postings:
    found = [of_terms[term] for term in word.forms]
    if word.parts:
        rarest, *others = sorted((of_terms[term] for term in word.parts), key=lambda part: len(part.places))
        found.append(functools.reduce(lambda a, b: a.where(held_in(b.numbers, a.numbers)), others, rarest))
    if word.halves:
        first, second = (of_terms[term] for term in word.halves)
        found.append(first.where(held_in(second.places >> FINGERPRINT_BITS, (first.places >> FINGERPRINT_BITS) + 1)))
    if len(found) == 1:
        return found[0]
    united = Postings(*map(np.concatenate, zip(*found, strict=True)))
    order = np.argsort(united.places, kind="stable")
    return united.where(order[run_starts(united.places[order] >> FINGERPRINT_BITS)])
