"""From what a user typed to a vector: the one place that decides whether a model knows a word."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from wordkin.errors import UnknownWordError
from wordkin.folder.manifest import CorpusInfo
from wordkin.index import Index
from wordkin.support.arrays import Floats, Ints
from wordkin.text.tokenizer import JOINER, Phrases, Tokenizer
from wordkin.words.pieces import Pieces
from wordkin.words.subwords import Subwords
from wordkin.words.vocabulary import Vocabulary

SIF_SMOOTHING = 1e-3

_CLITIC = re.compile(r"(?:n't|'(?:s|d|m|ll|re|ve))$")


@dataclass(frozen=True)
class Vectors:
    """Word vectors as directions and lengths, so that no search needs a normalised copy."""

    units: Floats
    norms: Floats

    @property
    def dim(self) -> int:
        return int(self.units.shape[1])

    def at(self, rows: int | slice | Ints) -> Floats:
        """Give vectors at their own length."""
        vectors: Floats = self.units[rows] * self.norms[rows, None]
        return vectors


@dataclass(frozen=True)
class Entry:
    word: str
    """The word as the model spells it."""
    row: int | None
    """None for a word outside the vocabulary, whose vector was composed from its spelling."""
    vector: Floats


@dataclass(frozen=True)
class Lexicon:
    """All that a model knows of its words."""

    tokenizer: Tokenizer
    vocabulary: Vocabulary
    vectors: Vectors
    subwords: Subwords | None
    phrases: Phrases | None
    index: Index
    corpus: CorpusInfo
    pieces: Pieces | None = None

    @property
    def speller(self) -> Subwords | Pieces | None:
        """What composes a vector for a word outside the vocabulary."""
        return self.subwords or self.pieces

    def phrase_pairs(self) -> Iterator[tuple[str, str]]:
        """Each pair of tokens that the model joins into a phrase, round by round."""
        return chain.from_iterable(self.phrases.rounds if self.phrases else [])

    def tokenize(self, text: str) -> list[str]:
        """Cut a text as the corpus was cut."""
        return self.with_phrases(self.tokenizer.tokenize(text))

    def with_phrases(self, tokens: list[str]) -> list[str]:
        """Join the model's phrases. One that proved too rare for the vocabulary falls apart again."""
        if self.phrases is None:
            return tokens
        found, at = [], 0
        for joined in self.phrases.join(tokens):
            start, length = at, -len(JOINER)
            while length < len(joined):
                length += len(JOINER) + len(tokens[at])
                at += 1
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
        """Find a text's token. Rather than lose it, take `the` for `The`, and `nation` for `nation's`."""
        row = self.vocabulary.find(token)
        return self._simpler_row(token) if row is None else row

    def token_rows(self, tokens: Sequence[str]) -> Ints:
        """Find each token's row as `token_row` does, or -1."""
        rows = self.vocabulary.find_all(tokens)
        for at in np.flatnonzero(rows < 0).tolist():
            if (row := self._simpler_row(tokens[at])) is not None:
                rows[at] = row
        return rows

    def entries(self, words: Sequence[str]) -> list[Entry | None]:
        rows = map(self.row, words)
        found = [None if row is None else self._entry(row) for row in rows]
        if self.speller and (places := [place for place, entry in enumerate(found) if entry is None]):
            spellings = [self._normalized(words[place]) for place in places]
            for batch, vectors in self.speller.compose(spellings):
                for place, spelling, vector in zip(places[batch], spellings[batch], vectors, strict=True):
                    found[place] = Entry(spelling, None, vector) if spelling and vector.any() else None
        return found

    def require(self, words: Sequence[str]) -> list[Entry]:
        found = self.entries(words)
        for word, entry in zip(words, found, strict=True):
            if entry is None:
                raise UnknownWordError(word, functools.partial(self.close_spellings, word))
        return [entry for entry in found if entry]

    def __getitem__(self, word: str) -> Entry:
        row = self.row(word)
        return self.require([word])[0] if row is None else self._entry(row)

    def close_spellings(self, word: str) -> list[str]:
        return self.vocabulary.close_spellings(self._normalized(word))

    def completions(self, prefix: str, limit: int) -> list[int]:
        """The rows of the most frequent words that begin with `prefix`, as typed or normalised."""
        spellings = {prefix, self.tokenizer.normalize(prefix), self.tokenizer.normalize(prefix).replace(" ", JOINER)}
        if affixes := self.vocabulary.affixes:
            spellings |= {affixes.prefix + start.replace(JOINER, affixes.joiner) for start in spellings}
        return sorted({row for start in spellings for row in self.vocabulary.starting_with(start, limit)})[:limit]

    def count(self, row: int | None) -> int | None:
        """How often a word occurred in training. None where an imported file did not say."""
        if self.corpus.estimated:
            return None
        return 0 if row is None else int(self.vocabulary.counts[row])

    def sif_weights(self, counts: Ints | int) -> Any:
        """Smooth inverse frequency (Arora et al. 2017): near 0 for the commonest words, and near 1 for rare ones."""
        return SIF_SMOOTHING / (SIF_SMOOTHING + counts / self.corpus.tokens)

    def _simpler_row(self, token: str) -> int | None:
        if self.tokenizer.kind != "words" or ("'" not in token and token == token.lower()):
            return None
        stem = _CLITIC.sub("", token)
        simpler = map(self.vocabulary.find, (self.tokenizer.lower(token), stem, self.tokenizer.lower(stem)))
        return next((row for row in simpler if row is not None), None)

    def _entry(self, row: int) -> Entry:
        return Entry(self.vocabulary[row], row, self.vectors.at(row))

    def _normalized(self, word: str) -> str:
        return self.tokenizer.normalize(word.strip())


def in_any_case(find: Callable[[str], int | None], word: str) -> int | None:
    """The row of a word whose own case is lost or doubtful: a cased model may know only `Paris`."""
    if (row := find(word)) is None and (row := find(word.capitalize())) is None and word != word.lower():
        return find(word.lower())
    return row
