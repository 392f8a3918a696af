"""What embeddings, collections and the classifier know of a model: its text encoder, and what that was tuned on."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray
from pydantic import BaseModel, Field

from wordkin.errors import InputError
from wordkin.support.arrays import Bools, Floats, Ints, Keys, held_in
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.subwords import keys_of

Weighting = Literal["learned", "sif", "idf", "mean"]
Text = str | Sequence[str]
"""A string, or its ready-made tokens."""
Words = tuple[str, ...]


class TunedInfo(BaseModel):
    examples: int = Field(ge=1, description="How many different questions or labelled texts it has learnt from.")
    rows: int = Field(ge=1, description="How many rows they moved.")
    recipe: str = Field(description="How they were last moved.")


@dataclass(frozen=True)
class Tuned:
    """What a tuned model keeps of its tuning."""

    examples: Keys
    """The sorted `example_keys` of its examples, so that no score is taken on them unawares."""
    embeddings: Floats
    """Each example's embedding, by the table as it was tuned on it."""
    terms: Keys
    """The sorted `keys_of` the terms whose rows were moved."""
    untuned: Floats
    """Those rows as they were before."""
    recipe: str

    def has_seen(self, texts: Iterable[str]) -> Bools:
        return held_in(self.examples, example_keys(texts))


def example_keys(texts: Iterable[str]) -> Keys:
    """Hash each text, ignoring its capitals, marks and spaces."""
    return keys_of("".join(filter(str.isalnum, text.casefold())) for text in texts)


class Deferred(Sequence[Words]):
    """Each text's unknown words, worked out when they are first read. Most callers want the vectors alone."""

    def __init__(self, list_all: Callable[[], Iterable[Words]]) -> None:
        self._list_all = list_all

    @functools.cached_property
    def _words(self) -> list[Words]:
        return list(self._list_all())

    def __getitem__(self, at: Any) -> Any:
        return self._words[at]

    def __iter__(self) -> Iterator[Words]:
        return iter(self._words)

    def __len__(self) -> int:
        return len(self._words)

    def __eq__(self, other: object) -> bool:
        return self._words == other

    def __repr__(self) -> str:
        return repr(self._words)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._words,)


@dataclass(frozen=True)
class Embeddings:
    vectors: Floats
    """A unit row for each text, or zeros where none of its words has a vector."""
    unknown_words: Sequence[Words]
    """`unknown` as tuples. A list for each text would keep the garbage collector as busy as embedding a short one."""
    tokens: int

    @functools.cached_property
    def unknown(self) -> list[list[str]]:
        """Each text's tokens outside the vocabulary, once each. They count only in a model with subwords."""
        return list(map(list, self.unknown_words))

    @property
    def empty(self) -> list[int]:
        """The indexes of the texts whose vector is zero."""
        return [int(place) for place in np.flatnonzero(~self.vectors.any(axis=1))]

    def __iter__(self) -> Iterator[Floats]:
        return iter(self.vectors)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.vectors, dtype, copy=copy)


class TextEncoder(Protocol):
    id: str
    """The `model_id`. Only embeddings of one id can be compared."""
    dim: int
    tokenizer: Tokenizer
    """Names the language. Keyword search cuts text by it too."""
    trust: float
    """How far hybrid search may lean on the embeddings, from 0 to 1."""
    is_pretrained: bool
    """Whether it knows the language from a large model, and not only from its own text."""
    tuned: Tuned | None
    """What it keeps of its examples, if it was tuned on any."""
    word_units: Floats
    """The directions of the words that it lists."""

    def embed(self, texts: Sequence[Text], weighting: Weighting | None = None) -> Embeddings:
        """Embed each text. With no `weighting`, the encoder's default applies."""

    def only_guesses(self, text: str) -> bool:
        """Whether all the text's words have random rows, so that it is like no text that lacks them."""

    def knows(self, word: str) -> bool:
        """Whether a token's row was learned, and is not guessed from its letters."""

    def is_real_word(self, word: str) -> bool:
        """Whether a lower-case word is a common one or was tuned on, and so is unlikely to be a slip."""

    def accented(self, word: str) -> str | None:
        """How the model spells a word that was typed without its accents, if it knows one."""

    def word_rows(self, words: Sequence[str]) -> Ints:
        """Each lower-case word's row in `word_units`, or -1."""

    def word_directions(self, words: Sequence[str]) -> Floats:
        """A unit row for each lower-case word, or zeros if it is unknown. They explain why a hit was found."""


@dataclass(frozen=True)
class DocumentScore:
    index: int
    score: float
    unknown: list[str]


@dataclass(frozen=True)
class DocumentRanking:
    results: list[DocumentScore]
    unknown: list[str]
    """The query's unknown tokens."""

    def __iter__(self) -> Iterator[DocumentScore]:
        return iter(self.results)


def rank_texts(
    encoder: TextEncoder, query: Text, texts: Sequence[Text], weighting: Weighting | None
) -> DocumentRanking:
    asked = encoder.embed([query], weighting)
    if asked.empty:
        unknown = ", ".join(map(repr, asked.unknown[0][:10]))
        cause = f"The model knows none of the query's words: {unknown}." if unknown else "The query has no words."
        raise InputError(f"{cause} Use words from the text that the model was trained on.", "query")
    return rank_embeddings(asked, encoder.embed(texts, weighting))


def rank_embeddings(asked: Embeddings, embedded: Embeddings) -> DocumentRanking:
    """Rank texts by their cosine to one query. Equal ones keep their order."""
    scores = np.vecdot(embedded.vectors, asked.vectors[0]).clip(-1, 1)
    order = np.argsort(-scores, kind="stable").tolist()
    return DocumentRanking([DocumentScore(i, float(scores[i]), embedded.unknown[i]) for i in order], asked.unknown[0])
