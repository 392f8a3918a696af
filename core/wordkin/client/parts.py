"""Sending a long list in parts that are within a server's limits."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from wordkin.collections.ingest.target import BATCH_CHARACTERS, batches
from wordkin.errors import TooLargeError

_OTHER_ARGUMENTS = ("query", "positive")
"""These go whole with every part, so halving cannot help if they are too large."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_parts(
    send: Callable[[list[_Item]], _Result],
    items: Iterable[_Item],
    length: Callable[[_Item], int],
    named: Callable[[int], str],
    most_characters: int = BATCH_CHARACTERS,
) -> Iterator[tuple[int, _Result]]:
    """Give each part's start and its answer, in order. A part that the server finds too large is halved.

    An empty list is sent too, so that the rest of the request is checked. `named` says which item is at a position.
    """
    start = 0
    for batch in list(batches(items, lambda item: (1, length(item)), most_characters)) or [[]]:
        size = len(batch)
        while True:
            try:
                answer = send(part := batch[:size])
            except TooLargeError as error:
                if not part or (error.param or "").startswith(_OTHER_ARGUMENTS):
                    raise
                if len(part) == 1:
                    raise TooLargeError(f"{named(start)} is too large. {error}", error.param) from None
                size = (len(part) + 1) // 2
                continue
            yield start, answer
            start += len(part)
            if not (batch := batch[len(part) :]):
                break
