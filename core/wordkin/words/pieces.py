"""Word pieces, by which a taught or imported model gives any spelling a vector."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import cast

import numpy as np
import tokenizers
from pydantic import BaseModel, Field

from wordkin.arrays import Floats, Ints, batch_slices, sums_of_rows
from wordkin.text.features import rows_of
from wordkin.words.hashing import Keys, keys_of, random_directions

_LONGEST_COMPOSED = 1_000
_CHARACTERS_AT_ONCE = 20_000
_NO_KEYS = keys_of([])


class PiecesInfo(BaseModel):
    rows: int = Field(ge=1, description="How many pieces there are.")
    unknown: int | None = Field(description="The piece that stands for text which no other covers.")
    keyed: int = Field(default=0, ge=0, description="How many of them are rare words, which are stored as hashes.")


class Splitter:
    """Cuts text into the pieces of a Hugging Face `tokenizer.json`."""

    def __init__(self, definition: str, unknown: int | None, keys: Keys = _NO_KEYS) -> None:
        """`keys` are the sorted hashes of rare words that are pieces too, numbered after the tokenizer's own."""
        self.definition, self.unknown, self.keys = definition, unknown, keys
        self.tokenizer = tokenizers.Tokenizer.from_str(definition).compile()

    def split(self, text: str) -> list[int]:
        return self._encoding(text).ids

    def split_to_array(self, text: str) -> Ints:
        return cast(Ints, np.from_dlpack(self._encoding(text).ids_dlpack))

    def split_after(self, before: str, text: str) -> list[int]:
        """The pieces of `text` where it follows `before`. Many tokenizers treat the start of a text specially."""
        return self.split(before + text)[len(self.split(before)) :]

    def split_words(self, words: Sequence[str]) -> tuple[Ints, Ints]:
        """The known pieces of all the words, word after word, and how many each word has."""
        split = (self.split_after("a", " " + word[:_LONGEST_COMPOSED].replace("_", " ")) for word in words)
        known = [[piece for piece in pieces if piece != self.unknown] for pieces in split]
        if len(self.keys):
            first, places = self.tokenizer.get_vocab_size(), rows_of(keys_of(words), self.keys).tolist()
            known = [pieces if place < 0 else [first + place] for pieces, place in zip(known, places, strict=True)]
        return np.fromiter(chain.from_iterable(known), np.int64), np.fromiter(map(len, known), np.int64)

    def _encoding(self, text: str) -> tokenizers.Encoding:
        # JSON can carry half a surrogate pair, which the library refuses.
        text = text if text.isascii() else text.encode(errors="replace").decode()
        return self.tokenizer.encode(text, add_special_tokens=False, padding=None, truncation=None)


@dataclass(frozen=True)
class Pieces:
    splitter: Splitter
    table: Floats

    def compose(self, words: Sequence[str]) -> Iterator[tuple[slice, Floats]]:
        """Each word as the sum of its pieces' rows. One in a script that no piece covers is only like itself."""
        for batch in batch_slices([min(len(word), _LONGEST_COMPOSED) + 1 for word in words], _CHARACTERS_AT_ONCE):
            pieces, counts = self.splitter.split_words(words[batch])
            vectors, foreign = sums_of_rows(self.table, pieces, counts), np.flatnonzero(counts == 0)
            vectors[foreign] = random_directions(
                keys_of(words[batch.start + at] for at in foreign.tolist()), self.table.shape[1]
            )
            yield batch, vectors
