"""What a model keeps of the examples that it was tuned on. None of it changes a vector."""

from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import BaseModel, Field

from wordkin.arrays import Bools, Floats, Keys, held_in
from wordkin.words.hashing import keys_of


class TunedInfo(BaseModel):
    examples: int = Field(ge=1, description="How many different questions or labelled texts it has learnt from.")
    rows: int = Field(ge=1, description="How many rows they moved.")
    recipe: str = Field(description="How they were last moved.")


@dataclass(frozen=True)
class Tuned:
    examples: Keys
    """Their `example_keys`, sorted, so that no score is taken on them unawares."""
    embeddings: Floats
    """Of each example, by the table as it was tuned on it."""
    terms: Keys
    """The sorted `keys_of` the terms whose rows were moved."""
    untuned: Floats
    """Those rows as they were before."""
    recipe: str

    def has_seen(self, texts: Iterable[str]) -> Bools:
        return held_in(self.examples, example_keys(texts))


def example_keys(texts: Iterable[str]) -> Keys:
    """Capitals, marks and spaces make no difference."""
    return keys_of("".join(filter(str.isalnum, text.casefold())) for text in texts)
