"""Two ways to read documents by their numbers, over any backend."""

from collections.abc import Iterator

import numpy as np

from wordkin.arrays import Ints, slices
from wordkin.collections.backend import Reader
from wordkin.collections.document import Document
from wordkin.records.limits import LONGEST_TEXT

_AT_ONCE = 128


def in_order(reader: Reader, numbers: Ints) -> list[Document]:
    """For an answer: in the order given, and charged to the allowance."""
    documents = reader.documents(np.sort(numbers))
    return [documents[number] for number in numbers.tolist()]


def streamed(reader: Reader, numbers: Ints, longest: int = LONGEST_TEXT) -> Iterator[tuple[int, Document]]:
    """For documents that are only looked at: a few at a time, and free of the allowance. `numbers` are sorted."""
    for batch in slices(len(numbers), _AT_ONCE):
        yield from reader.documents(numbers[batch], longest).items()
