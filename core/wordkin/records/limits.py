"""Limits on how much of a file is held in memory at once."""

import itertools
from collections.abc import Iterator
from typing import Any, TextIO, TypeVar

from wordkin.errors import InputError

LONGEST_TEXT = 100_000_000
"""Characters in a line, a passage or a cell that must be held whole."""
SAMPLE_ROWS = 1_000
_SAMPLE_CHARACTERS = 32_000_000
_CHARACTERS_PER_CELL = 8

_Row = TypeVar("_Row")


class TooLongError(InputError):
    def __init__(self, where: str) -> None:
        super().__init__(
            f"{where} is longer than {LONGEST_TEXT:,} characters. Put each text or record on a line of its own."
        )


def lines_of(name: str, text: TextIO) -> Iterator[str]:
    """A file's lines. One that is too long is refused without reading the rest of it."""
    for number in itertools.count(1):
        if not (line := text.readline(LONGEST_TEXT + 1)):
            return
        if len(line) > LONGEST_TEXT and not line.endswith("\n"):
            raise TooLongError(f"{name}, line {number}")
        yield line


def sample_of(rows: Iterator[_Row]) -> list[_Row]:
    return take(rows, SAMPLE_ROWS, _SAMPLE_CHARACTERS)


def take(rows: Iterator[_Row], most: int, characters: int) -> list[_Row]:
    """Take the next `most` rows, or fewer if they are so long as to hold that many characters."""
    taken = []
    for row in itertools.islice(rows, most):
        taken.append(row)
        if (characters := characters - characters_in(row)) <= 0:
            break
    return taken


def characters_in(row: Any) -> int:
    count, waiting = 0, [row]
    while waiting:
        cell = waiting.pop()
        count += _CHARACTERS_PER_CELL
        if isinstance(cell, str | bytes):
            count += len(cell)
        elif isinstance(cell, list | tuple | dict):
            waiting += cell.items() if isinstance(cell, dict) else cell
    return count
