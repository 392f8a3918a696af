"""What a model in a folder and a model on a server have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, NoReturn, Protocol

import numpy as np

from wordkin.errors import WrongTypeError
from wordkin.heads.tagger import Entity
from wordkin.support.arguments import typed_methods
from wordkin.support.arrays import Floats
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.queries import Neighbor


class Tagged(list[list[Entity]]):
    """Each text's entities."""

    def rows(self) -> list[dict[str, Any]]:
        """A row for each entity, with the `index` of its text."""
        return [{"index": index, **asdict(entity)} for index, entities in enumerate(self) for entity in entities]


class WordList(Protocol):
    def words(self, limit: int | None = None) -> list[str]: ...


@typed_methods
class Queryable(ABC):
    _described_as = "a model from wordkin.load or from a server's model()"

    def __init__(self, name: str, id: str, space: str | None, words: int, dim: int, tokenizer: Tokenizer) -> None:
        self.name, self.dim, self.tokenizer, self._size = name, dim, tokenizer, words
        self.id = id
        """Changes whenever the vectors do. Vectors from models with different ids cannot be compared."""
        self.space = space or id
        """The id of the vector space. A model aligned with or built on another shares that one's."""

    def __len__(self) -> int:
        return self._size

    def __bool__(self) -> bool:
        """A model is true even with no vocabulary."""
        return True

    def __getitem__(self, words: str | Iterable[str]) -> Floats:
        """A word's vector, or a matrix with a row for each of several words."""
        if isinstance(words, str):
            return self.vector(words)
        found = zip(words, self.vectors(words), strict=True)
        # Asked for alone, a word with no vector raises the error that suggests spellings.
        rows = [self.vector(word) if row is None else row for word, row in found]
        return np.array(rows, np.float32).reshape(-1, self.dim)

    def __iter__(self) -> NoReturn:
        """Refuse to iterate, or Python would ask for model[0], model[1] and so on."""
        raise WrongTypeError(
            "A model is no list. Its words are model.vocabulary.words(), and their vectors model[words]."
        )

    def __repr__(self) -> str:
        return f"<wordkin.{type(self).__name__} {self.id}: {len(self):,} words x {self.dim}>"

    @property
    @abstractmethod
    def vocabulary(self) -> WordList: ...

    @abstractmethod
    def vector(self, word: str) -> Floats: ...

    @abstractmethod
    def vectors(self, words: Iterable[str]) -> list[Floats | None]: ...

    @abstractmethod
    def _translations(self, target: "Queryable", word: str, k: int) -> list[Neighbor] | None:
        """Translate a word. None if the target is not in the same process, or on the same server, as this model."""
