"""From what a user typed to a vector: the one place that decides whether a model knows a word."""

from dataclasses import dataclass

from wordkin.arrays import Floats
from wordkin.errors import UnknownWordError
from wordkin.tokenizer import Tokenizer
from wordkin.vectors import Vectors
from wordkin.vocabulary import Vocabulary


@dataclass(frozen=True)
class Entry:
    word: str
    """As the model spells it."""
    row: int
    vector: Floats
    count: int


@dataclass(frozen=True)
class Lexicon:
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    vectors: Vectors

    def row(self, word: str) -> int | None:
        """Try the word as typed, then as the model's tokenizer would spell it."""
        row = self.vocabulary.find(word)
        return self.vocabulary.find(self._normalized(word)) if row is None else row

    def get(self, word: str) -> Entry | None:
        if (row := self.row(word)) is None:
            return None
        return Entry(self.vocabulary[row], row, self.vectors.at(row), int(self.vocabulary.counts[row]))

    def __getitem__(self, word: str) -> Entry:
        if (entry := self.get(word)) is None:
            raise UnknownWordError(word, self.vocabulary.close_spellings(self._normalized(word)))
        return entry

    def completions(self, prefix: str, limit: int) -> list[int]:
        """The rows of the most frequent words that begin with `prefix`, as typed or normalised."""
        spellings = {prefix, self._normalized(prefix)}
        return sorted({row for start in spellings for row in self.vocabulary.starting_with(start, limit)})[:limit]

    def _normalized(self, word: str) -> str:
        return self.tokenizer.normalize(word.strip())
