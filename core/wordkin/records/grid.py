"""Finding the table in a grid of cells, as CSV files and worksheets are: past titles, notes and empty rows."""

import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from wordkin.errors import InputError
from wordkin.records.limits import sample_of
from wordkin.records.options import ReadingOptions
from wordkin.records.table import TEXT, Table, as_text, folded

HEADER_WITHIN = 30
"""The header must be among this many first rows, not counting empty ones."""

_log = logging.getLogger(__name__)

_is_number = re.compile(r"[-+]?\d[\d.,:/ t-]*").fullmatch
"""Dates and times count too."""

_LONGEST_NAME_IN_WORDS = 5
_USUAL_NAMES = {TEXT, "answer", "body", "comment", "content", "description", "feedback", "message", "review"}

Row = tuple[int, Sequence[Any]]
"""A row's number in the file, and its cells."""


def table_in(name: str, grid: Iterator[Row], options: ReadingOptions, ragged_advice: str | None = None) -> Table:
    """With `ragged_advice`, a row wider than the table is an error: its cells may have slipped out of place."""
    rows = (row for row in grid if any(as_text(cell).strip() for cell in row[1]))
    head = sample_of(rows)
    if not head:
        return Table(name, [], iter(()))
    sample = [[folded(as_text(cell)[:200]) for cell in cells] for _, cells in head]
    header = _header_row(sample, options)
    start = 0 if header is None else header + 1
    names = [] if header is None else [as_text(cell).strip() for cell in head[header][1]]
    width = len(names) if names and ragged_advice else max(len(cells) for _, cells in head)
    if header is None and options.header is None:
        _log.info("%s has no header, so its columns go by number. If it has one, pass --header.", name)
    elif header:
        _log.info("The header of %s is row %d. What is above it is left out.", name, head[header][0])

    def body() -> Iterator[Sequence[Any]]:
        for number, cells in itertools.chain(head[start:], rows):
            if ragged_advice and any(cell.strip() for cell in cells[width:]):
                raise InputError(f"{name}, line {number}: {len(cells)} cells in {width} columns. {ragged_advice}")
            # Files that were joined end to end repeat their header.
            if header is None or width == 1 or cells != head[header][1]:
                yield cells if len(cells) == width else [*cells[:width], *[None] * (width - len(cells))]

    columns = [(names[place] if place < len(names) else "") or str(place + 1) for place in range(width)]
    return Table(name, columns, body())


def _header_row(sample: list[list[str]], options: ReadingOptions) -> int | None:
    if options.header is False:
        return None
    top, busy = sample[:HEADER_WITHIN], _busy_columns(sample)
    first, wanted = _first_full_row(top, busy), options.wanted_names
    if wanted <= set(top[first]):
        return first
    if not busy and not options.named_columns:
        # One column shows no width to tell a title by, so only a usual name marks its header.
        first = next((at for at, row in enumerate(top) if row[0] in _USUAL_NAMES and not any(row[1:])), first)
    first_has_names = _holds_names(sample, first)
    might_be_a_note = not first_has_names or not busy or top[first][0].endswith(":")
    if options.named_columns or might_be_a_note:
        for at, row in enumerate(top):
            if wanted <= set(row) and _holds_names(sample, at):
                return at
    return first if first_has_names or options.header else None


def _busy_columns(sample: list[list[str]]) -> list[int]:
    """Find the columns that most rows fill. The first is left out, being often an index with no name."""
    filled = Counter(place for row in sample for place, cell in enumerate(row) if cell)
    return [place for place, count in filled.items() if place and 2 * count > len(sample)]


def _first_full_row(rows: list[list[str]], busy: list[int]) -> int:
    """Titles and notes are narrower than the table under them."""
    full = (all(_cell(row, place) for place in busy) if busy else sum(map(bool, row)) > 1 for row in rows)
    return next(itertools.compress(itertools.count(), full), 0)


def _holds_names(sample: list[list[str]], at: int) -> bool:
    """A word over a column of numbers is a name. A number, a sentence that is no question, and a cell that recurs
    in its column are not."""
    row = sample[at]
    below = [other for other in sample[at + 1 :] if other != row]
    columns = [(cell, {_cell(other, place) for other in below} - {""}) for place, cell in enumerate(row) if cell]
    if any(_is_number(cell) or cell in rest for cell, rest in columns):
        return False
    if any(rest and all(map(_is_number, rest)) for _, rest in columns):
        return True
    return all(len(cell.split()) <= _LONGEST_NAME_IN_WORDS or "?" in cell for cell, _ in columns)


def _cell(row: list[str], place: int) -> str:
    return row[place] if place < len(row) else ""
