"""Word pieces, by which a taught or imported model gives any spelling a vector."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import tokenizers
from pydantic import BaseModel, Field

from wordkin.arrays import Floats, Ints, batch_slices, sums_of_rows
from wordkin.words.hashing import keys_of, random_directions

_LONGEST_COMPOSED = 1_000
_CHARACTERS_AT_ONCE = 20_000


class PiecesInfo(BaseModel):
    rows: int = Field(ge=1, description="How many pieces there are.")
    unknown: int | None = Field(description="The piece that stands for text which no other covers.")


class Splitter:
    """Cuts text into the pieces of a Hugging Face `tokenizer.json`."""

    def __init__(self, definition: str, unknown: int | None) -> None:
        self.definition, self.unknown = definition, unknown
        self.tokenizer = tokenizers.Tokenizer.from_str(definition).compile()

    def split(self, text: str) -> list[int]:
        # JSON can carry half a surrogate pair, which the library refuses.
        text = text.encode(errors="replace").decode()
        return self.tokenizer.encode(text, add_special_tokens=False, padding=None, truncation=None).ids

    def split_after(self, before: str, text: str) -> list[int]:
        """The pieces of `text` where it follows `before`. Many tokenizers treat the start of a text specially."""
        return self.split(before + text)[len(self.split(before)) :]

    def split_words(self, words: Sequence[str]) -> tuple[Ints, Ints]:
        """The known pieces of all the words, word after word, and how many each word has."""
        split = (self.split_after("a", " " + word[:_LONGEST_COMPOSED].replace("_", " ")) for word in words)
        known = [[piece for piece in pieces if piece != self.unknown] for pieces in split]
        return np.fromiter(chain.from_iterable(known), np.int64), np.fromiter(map(len, known), np.int64)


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
