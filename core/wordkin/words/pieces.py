"""Word pieces, by which a taught or imported model gives any spelling a vector."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
import tokenizers
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from wordkin.support.arrays import Floats, Ints, Keys, batch_slices, rows_of, starts_of, sums_of_rows
from wordkin.words.subwords import keys_of, random_directions

_LONGEST_COMPOSED = 1_000
_CHARACTERS_AT_ONCE = 20_000
_NO_KEYS = keys_of([])


class PiecesInfo(BaseModel):
    rows: int = Field(ge=1, description="How many pieces there are.")
    unknown: int | None = Field(description="The piece that stands for text which no other covers.")
    keyed: int = Field(default=0, ge=0, description="How many of them are rare words, which are stored as hashes.")


class Unspelt(BaseModel):
    """How much a word counts if the pieces cannot spell it, as with most emoji."""

    weight: float = Field(gt=0, description="The length of its random direction.")
    alphabet: str = Field(
        default="",
        description="Where the pieces are only the words of a text, their characters. A word that has no others is "
        "merely new, and its direction has length 1.",
    )

    def weights(self, words: Sequence[str]) -> Floats:
        alphabet = set(self.alphabet)
        return np.array([1 if alphabet.issuperset(word) else self.weight for word in words], np.float32)


class Splitter:
    """Cuts text into the pieces of a Hugging Face `tokenizer.json`."""

    def __init__(self, definition: str, unknown: int | None, keys: Keys = _NO_KEYS) -> None:
        """`keys` are the sorted hashes of rare words that are pieces too, numbered after the tokenizer's own."""
        self.definition, self.unknown, self.keys = definition, unknown, keys
        self.tokenizer = _opened(definition)

    @classmethod
    def of(cls, definition: str) -> Self:
        """Read a tokenizer's definition. A Unigram model names its unknown piece by number, and others by spelling."""
        model = json.loads(definition)["model"]
        splitter = cls(definition, model.get("unk_id"))
        if spelling := model.get("unk_token"):
            splitter.unknown = splitter.tokenizer.token_to_id(spelling)
        return splitter

    def split(self, text: str) -> list[int]:
        # JSON can carry half a surrogate pair, which the library refuses.
        text = text if text.isascii() else text.encode(errors="replace").decode()
        pieces: list[int] = self.tokenizer.encode(text, add_special_tokens=False).ids
        return pieces

    def split_after(self, before: str, text: str) -> list[int]:
        """The pieces of `text` where it follows `before`. Many tokenizers treat the start of a text specially."""
        return self.split(before + text)[len(self.split(before)) :]

    def split_words(self, words: Sequence[str]) -> tuple[Ints, Ints, NDArray[np.bool_]]:
        """The known pieces of all the words in turn, how many each word has, and whether they spell all of it."""
        before = len(self.split("a"))
        split = [self.split("a " + word[:_LONGEST_COMPOSED].replace("_", " "))[before:] for word in words]
        if len(self.keys):
            first = self.tokenizer.get_vocab_size()
            places = rows_of(keys_of(words), self.keys).tolist()
            split = [pieces if place < 0 else [first + place] for pieces, place in zip(split, places, strict=True)]
        pieces, sizes = np.fromiter(chain.from_iterable(split), np.int64), np.fromiter(map(len, split), np.int64)
        is_known = pieces != (-1 if self.unknown is None else self.unknown)
        counts = np.diff(starts_of(is_known)[starts_of(sizes)])
        return pieces[is_known], counts, (counts > 0) & (counts == sizes)


def _opened(definition: str) -> Any:
    """Open a tokenizer with no padding or truncation, in tokenizers 1 or in the 0.x that transformers needs."""
    tokenizer: Any = tokenizers.Tokenizer.from_str(definition)
    if hasattr(tokenizer, "compile"):
        tokenizer.padding = tokenizer.truncation = None
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


@dataclass(frozen=True)
class Pieces:
    splitter: Splitter
    table: Floats
    unspelt: Unspelt | None = None
    """Without it, as in format 2, only a word with no known piece gets a random direction, and at length 1."""

    def compose(self, words: Sequence[str]) -> Iterator[tuple[slice, Floats]]:
        """Each word as the sum of its pieces' rows. One that they cannot spell gets a direction of its own too."""
        for batch in batch_slices([min(len(word), _LONGEST_COMPOSED) + 1 for word in words], _CHARACTERS_AT_ONCE):
            pieces, counts, is_spelt = self.splitter.split_words(words[batch])
            vectors = sums_of_rows(self.table, pieces, counts)
            places = np.flatnonzero(~is_spelt if self.unspelt else counts == 0)
            foreign = [words[batch.start + at] for at in places.tolist()]
            directions = random_directions(keys_of(foreign), self.table.shape[1])
            vectors[places] += directions * self.unspelt.weights(foreign)[:, None] if self.unspelt else directions
            yield batch, vectors
