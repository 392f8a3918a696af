"""Finding the table in a grid of cells, as CSV files and worksheets are: past titles, notes, totals and empty rows."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from wordkin.errors import InputError
from wordkin.records.grids.headers import Header, find_header
from wordkin.records.grids.totals import Totals, is_labelled_total
from wordkin.records.limits import sample_of
from wordkin.records.options import ReadingOptions
from wordkin.records.remarks import Remarks
from wordkin.records.table import Table, as_text

_log = Remarks(__name__)

_LISTED_ROWS = 5
# Finding the header looks at every place in the sample, filled or not.
_SAMPLE_PLACES = 20_000_000

Row = tuple[int, Sequence[Any]]
"""A row's number in the file, and its cells."""


class Findings:
    """Gathers the rows of a file that call for the same warning, so that it is given once."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._counts: dict[str, int] = defaultdict(int)
        self._numbers: dict[str, list[int]] = defaultdict(list)

    def note(self, number: int, finding: str) -> None:
        self._counts[finding] += 1
        if self._counts[finding] <= _LISTED_ROWS:
            self._numbers[finding].append(number)

    def warn(self) -> None:
        for finding, numbers in self._numbers.items():
            more = self._counts[finding] - len(numbers)
            listed = ", ".join(map(str, numbers)) + (f" and {more:,} more" if more else "")
            _log.warning("%s, row%s %s: %s", self._name, "s" * (len(numbers) > 1), listed, finding)


def table_in(name: str, grid: Iterator[Row], options: ReadingOptions, ragged_advice: str | None = None) -> Table:
    """With `ragged_advice`, a row wider than the table is an error: its cells may have slipped out of place."""
    rows = (row for row in grid if any(as_text(cell).strip() for cell in row[1]))
    head = sample_of(rows)
    if not head:
        return Table(name, [], iter(()))
    number, widest = max(head, key=lambda row: len(row[1]))
    if len(head) * len(widest) > _SAMPLE_PLACES:
        raise InputError(
            f"{name}, row {number}: {len(widest):,} cells, far more than in the other rows. Mend that row."
        )
    header = find_header([cells for _, cells in head], options)
    _tell_of(header, name, head, options)
    header_rows = [head[at][1] for at in header.rows]
    width = max(map(len, header_rows if header_rows and ragged_advice else (cells for _, cells in head)))
    findings = Findings(name)

    def records(rows: Iterable[Row]) -> Iterator[Row]:
        for number, cells in rows:
            if ragged_advice and any(cell.strip() for cell in cells[width:]):
                raise InputError(f"{name}, line {number}: {len(cells)} cells in {width} columns. {ragged_advice}")
            # Files that were joined end to end repeat their header.
            if width > 1 and cells in header_rows:
                findings.note(number, "left out, as a repeat of the header.")
                continue
            if ragged_advice and len(cells) == 1 < width:
                findings.note(number, f"only the first of {width} cells is there. It is read as a record.")
            yield number, cells if len(cells) == width else [*cells[:width], *[None] * (width - len(cells))]

    def body() -> Iterator[Sequence[Any]]:
        yield from _without_totals(list(records(head[header.rows.stop :])), records(rows), findings)
        findings.warn()

    name_rows = list(itertools.filterfalse(_is_numbering, header_rows))
    names = [_names_of(place, name_rows) for place in range(width)]
    columns = [own[0] if own else str(place + 1) for place, own in enumerate(names)]
    return Table(name, columns, body(), [own[1:] for own in names])


def _names_of(place: int, header_rows: list[Sequence[Any]]) -> list[str]:
    return [name for row in header_rows if place < len(row) and (name := as_text(row[place]).strip())]


def _is_numbering(row: Sequence[Any]) -> bool:
    """pandas numbers columns from 0. As names, those would hide the columns that have the same numbers here."""
    return "".join(map(as_text, row)).startswith("0") and all(as_text(cell).isdecimal() for cell in row if cell)


def _tell_of(header: Header, name: str, head: list[Row], options: ReadingOptions) -> None:
    """No row is taken for a header, or for a record, by a silent guess."""
    if not header.rows:
        if options.header is None:
            _log.info("%s has no header, so its columns go by number. If it has one, pass --header.", name)
        return
    first, last, count = head[header.rows[0]][0], head[header.rows[-1]][0], len(header.rows)
    if header.rows.start:
        _log.info("The header of %s is row %d. What is above it is left out.", name, first)
    if not header.evident:
        _log.info("Row %d of %s is taken for its header. If it is a record, pass --no-header.", first, name)
    if count > 1 and not options.header_rows:
        _log.warning(
            "%s has %d rows of names, questions or units, up to row %d, which are left out. "
            "If that is wrong, pass --header-rows.",
            name,
            count,
            last,
        )
    if header.may_go_on:
        _log.warning(
            "Row %d of %s is unlike those below it, but is read as a record. If it is more of the header, "
            "pass --header-rows %d.",
            head[header.rows.stop][0],
            name,
            count + 1,
        )


def _without_totals(sample: list[Row], rest: Iterator[Row], findings: Findings) -> Iterator[Sequence[Any]]:
    totals = functools.cache(lambda: Totals([cells for _, cells in sample]))
    following = list(itertools.islice(rest, 1))
    if sample and not following and sample[-1][1][0] in (None, "") and totals().ends_in_bare_sums():
        findings.note(sample.pop()[0], "left out, as totals.")
    doubtful = None
    for above, (number, cells) in enumerate(itertools.chain(sample, following, rest)):
        doubtful = number if is_labelled_total(cells) else None
        if doubtful and totals().is_total(cells, above):
            findings.note(number, "left out, as totals.")
            doubtful = None
        else:
            yield cells
    if doubtful:
        findings.note(doubtful, "it begins like a row of totals, but is read as a record. If it is none, remove it.")
