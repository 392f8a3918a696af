"""From what a user typed to a vector: the one place that decides whether a model knows a word."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from wordkin.arrays import Floats
from wordkin.errors import UnknownWordError
from wordkin.phrases import JOINER, Phrases
from wordkin.subwords import Subwords
from wordkin.tokenizer import Tokenizer
from wordkin.vectors import Vectors
from wordkin.vocabulary import Vocabulary

_CLITIC = re.compile(r"(?:n't|'(?:s|d|m|ll|re|ve))$")


@dataclass(frozen=True)
class Entry:
    word: str
    """As the model spells it."""
    row: int | None
    """None for a word outside the vocabulary, whose vector was composed from its n-grams."""
    vector: Floats


@dataclass(frozen=True)
class Lexicon:
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    vectors: Vectors
    subwords: Subwords | None
    phrases: Phrases | None

    def tokenize(self, text: str) -> list[str]:
        """Cut a text as the corpus was cut. A phrase that proved too rare for the vocabulary falls apart again."""
        tokens = self.tokenizer.tokenize(text)
        if self.phrases is None:
            return tokens
        found, at = [], 0
        for joined in self.phrases.join(tokens):
            start, length = at, -len(JOINER)
            while length < len(joined):
                at, length = at + 1, length + len(JOINER) + len(tokens[at])
            found += tokens[start:at] if self.vocabulary.find(joined) is None else [joined]
        return found

    def row(self, word: str) -> int | None:
        """Try the word as typed, then as the model's tokenizer would spell it, then as a phrase."""
        row = self.vocabulary.find(word)
        if row is None:
            row = self.vocabulary.find(self._normalized(word))
        if row is None and len(tokens := self.tokenizer.split(word)) > 1:
            row = self.vocabulary.find(JOINER.join(tokens))
        return row

    def token_row(self, token: str) -> int | None:
        """For a document's token. Rather than lose it, take `the` for `The`, and `nation` for `nation's`."""
        row = self.vocabulary.find(token)
        if row is not None or self.tokenizer.kind != "words":
            return row
        stem = _CLITIC.sub("", token)
        simpler = map(self.vocabulary.find, (self.tokenizer.lower(token), stem, self.tokenizer.lower(stem)))
        return next((row for row in simpler if row is not None), None)

    def entries(self, words: Sequence[str]) -> list[Entry | None]:
        """None for a word that has no vector."""
        rows = map(self.row, words)
        found = [None if row is None else self._entry(row) for row in rows]
        if self.subwords and (places := [place for place, entry in enumerate(found) if entry is None]):
            spellings = [self._normalized(words[place]) for place in places]
            for stretch, vectors in self.subwords.compose(spellings):
                for place, spelling, vector in zip(places[stretch], spellings[stretch], vectors, strict=True):
                    found[place] = Entry(spelling, None, vector) if spelling and vector.any() else None
        return found

    def require(self, words: Sequence[str]) -> list[Entry]:
        found = self.entries(words)
        for word, entry in zip(words, found, strict=True):
            if entry is None:
                raise UnknownWordError(word, functools.partial(self.vocabulary.close_spellings, self._normalized(word)))
        return [entry for entry in found if entry]

    def __getitem__(self, word: str) -> Entry:
        row = self.row(word)
        return self.require([word])[0] if row is None else self._entry(row)

    def completions(self, prefix: str, limit: int) -> list[int]:
        """The rows of the most frequent words that begin with `prefix`, as typed or normalised."""
        spellings = {prefix, self.tokenizer.normalize(prefix), self.tokenizer.normalize(prefix).replace(" ", JOINER)}
        return sorted({row for start in spellings for row in self.vocabulary.starting_with(start, limit)})[:limit]

    def _entry(self, row: int) -> Entry:
        return Entry(self.vocabulary[row], row, self.vectors.at(row))

    def _normalized(self, word: str) -> str:
        return self.tokenizer.normalize(word.strip())
