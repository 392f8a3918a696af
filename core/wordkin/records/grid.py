"""Finding the table in a grid of cells, as CSV files and worksheets are: past titles, notes and empty rows."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from wordkin.errors import InputError
from wordkin.records.limits import sample_of
from wordkin.records.options import ReadingOptions
from wordkin.records.table import (
    TEXT_NAMES,
    Remarks,
    Table,
    are_numbers,
    are_serial,
    as_text,
    folded,
    is_missing,
    is_number,
    is_question,
    is_sentence,
    is_statement,
    is_usual_name,
)

HEADER_WITHIN = 30
"""The header must be among this many first rows, not counting empty ones."""

_QUALTRICS_IDS = re.compile(r"""\{["']importid["'] ?:""")
_QUALTRICS_NAMES = {"response id", "responseid", "recorded date"}
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|average|gesamt|summe|total[et]|totaal|итого|合計|合计|总计|합계)\b")
_LISTED_ROWS = 5
# Finding the header looks at every place in the sample, filled or not.
_SAMPLE_PLACES = 20_000_000

_log = Remarks(__name__)

Row = tuple[int, Sequence[Any]]
"""A row's number in the file, and its cells."""


@dataclass(frozen=True)
class Header:
    rows: range = range(0)
    """Its places in the sample."""
    evident: bool = False
    """False where the row might as well be a record."""
    may_go_on: bool = False
    """Whether the next row, which is read as a record, may as well be more of the header."""


def find_header(rows: Sequence[Sequence[Any]], options: ReadingOptions) -> Header:
    """Find the header in a sample of the first rows that are not empty."""
    if options.header is False:
        return Header()
    sample = _Sample(rows)
    if (start := sample.header_start(options)) is None:
        return Header()
    if options.header_rows:
        return Header(range(start, min(start + options.header_rows, len(rows))), evident=True)
    end = sample.header_end(start)
    evident = options.header or options.wanted_names <= set(sample.rows[start]) or sample.shows_names(start)
    return Header(range(start, end), evident, sample.is_unlike_a_record(end))


class _Sample:
    def __init__(self, rows: Sequence[Sequence[Any]]) -> None:
        self._spelt = [[as_text(cell)[:200].strip() for cell in row] for row in rows]
        self.rows = [list(map(folded, row)) for row in self._spelt]
        filled = Counter(place for row in self.rows for place, cell in enumerate(row) if cell)
        # The columns that most rows fill. The first is left out, being often an index with no name.
        self._busy = {place for place, count in filled.items() if place and 2 * count > len(rows)}

    def header_start(self, options: ReadingOptions) -> int | None:
        top = self.rows[:HEADER_WITHIN]
        first = self._first_full_row()
        wanted = options.wanted_names
        if wanted <= set(itertools.chain(*self.rows[first : self.header_end(first)])):
            return first
        if (are_names := type(options).are_names) and not (options.header or options.header_rows):
            return self._start_by_names(first, wanted, are_names)
        if not self._busy and not options.named_columns:
            # One column shows no width to tell a title by, so only a usual name marks its header.
            first = next((at for at, row in enumerate(top) if row[0] in TEXT_NAMES and not any(row[1:])), first)
        first_has_names = self._holds_names(first)
        might_be_a_note = not first_has_names or not self._busy or top[first][0].endswith(":")
        if options.named_columns or might_be_a_note:
            for at, row in enumerate(top):
                if wanted <= set(row) and not self._holds_values(at):
                    return at
        return first if first_has_names or options.header or options.header_rows else None

    def header_end(self, start: int) -> int:
        """Where a header that begins at `start` ends. Only a survey tool's signature gives it a second row."""
        names, second, third = [*self.rows[start : start + 3], [], []][:3]
        if any(map(_QUALTRICS_IDS.match, third)):
            return start + 3
        is_qualtrics = any(map(_QUALTRICS_IDS.match, second)) or not _QUALTRICS_NAMES.isdisjoint(second)
        # SurveyMonkey's has no id, and lists the choices of the questions above.
        has_no_id = len(second) > 1 and names[0] and not second[0] and all(row[0] for row in self.rows[start + 2 :][:9])
        has_choices = any(
            cell in ("response", "open-ended response") or (cell and not name)
            for name, cell in zip(names, second, strict=False)
        )
        is_named = any(cell for cell in names[1:])
        return start + 1 + bool(is_named and (is_qualtrics or (has_no_id and has_choices)))

    def is_unlike_a_record(self, at: int) -> bool:
        """Whether a row has a word above numbers, as a row of units has, or nothing but questions."""
        columns = self._over_records(at) if at < len(self.rows) else []
        asks = [is_question(cell) and not all(map(is_question, below)) for cell, below in columns]
        return _has_a_word_over_numbers(columns) or (len(asks) > 1 and all(asks))

    def shows_names(self, at: int) -> bool:
        """Whether something speaks for a header: a usual name, a word over numbers, or more header below it."""
        columns = self._over_records(at)
        is_named = self._has_usual_name(at) and not any(itertools.starmap(is_sentence, columns))
        return _has_a_word_over_numbers(columns) or is_named or self.header_end(at) > at + 1 or self._is_numbering(at)

    def _start_by_names(self, first: int, wanted: set[str], are_names: Callable[[list[str]], bool]) -> int | None:
        top = list(enumerate(self.rows[:HEADER_WITHIN]))
        first = next((at for at, row in top[first:] if not row[0].endswith(":")), first)
        columns = self._over_records(first)
        over_numbers = _has_a_word_over_numbers(columns) and not self._holds_values(first)
        # A column of language codes has one in its first row too.
        recurring = {cell for cell, below in columns if cell in below}
        names = [cell for cell in self._spelt[first] if folded(cell) not in recurring]
        if over_numbers or self._is_numbering(first) or are_names(names):
            return first
        return next((at for at, row in top if wanted <= set(row)), None)

    def _first_full_row(self) -> int:
        """The first row as wide as the table, unlike titles and notes. A survey's first row may have gaps too."""
        for at, row in enumerate(self.rows[:HEADER_WITHIN]):
            filled = {place for place, cell in enumerate(row) if cell}
            if (filled >= self._busy if self._busy else len(filled) > 1) or self.header_end(at) > at + 1:
                return at
        return 0

    def _holds_names(self, at: int) -> bool:
        if self._holds_values(at):
            return self._is_numbering(at)
        if self.shows_names(at):
            return True
        columns = self._over_records(at)
        if self._has_usual_name(at):
            return not any(is_statement(cell) for cell, _ in columns)
        # A short text alone in its row is as likely the first answer as a name.
        return not any(itertools.starmap(is_sentence, columns)) and (len(columns) > 1 or bool(self._busy))

    def _holds_values(self, at: int) -> bool:
        """Whether a row has a number, or a cell that recurs in its column, or does so but for its digits."""
        return any(
            is_number(cell) or cell in below or are_serial([cell, *below]) for cell, below in self._over_records(at)
        )

    def _has_usual_name(self, at: int) -> bool:
        """Whether a row has a usual column name. In a list of terms, new_york above los_angeles names nothing."""
        following = [row for row in self._spelt[at + 1 : at + 6] if row != self._spelt[at]]
        return any(
            is_usual_name(cell) and sum(is_usual_name(row[place]) for row in following if place < len(row)) < 2
            for place, cell in enumerate(self._spelt[at])
        )

    def _is_numbering(self, at: int) -> bool:
        """Whether a row is 0, 1, 2 above words, as pandas saves columns that have no names."""
        columns = self._over_records(at)
        numbered = all(cell == str(number) for number, (cell, _) in enumerate(columns))
        return numbered and any(below and not any(map(is_number, below)) for _, below in columns)

    def _over_records(self, at: int) -> list[tuple[str, list[str]]]:
        """Each filled cell of a row, with the filled cells of the records under it, less any repeated header."""
        header = self.rows[at : self.header_end(at)]
        records = (row for row in self.rows[at + len(header) :] if row not in header)
        columns = itertools.islice(itertools.zip_longest(header[0], *records, fillvalue=""), len(header[0]))
        return [(cell, list(filter(None, below))) for cell, *below in columns if cell]


def _has_a_word_over_numbers(columns: list[tuple[str, list[str]]]) -> bool:
    """Whether a column of numbers has a word at its top, perhaps with a row or two of units between."""
    return any(
        not (is_number(cell) or is_missing(cell)) and are_numbers(below[min(2, len(below) // 2) :])
        for cell, below in columns
    )


class Findings:
    """Gathers the rows of a file that call for the same warning, so that it is given once."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._counts = Counter[str]()
        self._numbers = defaultdict[str, list[int]](list)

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
    """Make a table of a grid. With `ragged_advice`, a row that is too wide is an error: its cells may have slipped."""
    rows = (row for row in grid if any(as_text(cell).strip() for cell in row[1]))
    head = sample_of(rows)
    if not head:
        return Table(name, [], iter(()))
    number, widest = max(head, key=lambda row: len(row[1]))
    if len(head) * len(widest) > _SAMPLE_PLACES:
        fault = f"{len(widest):,} cells, far more than in the other rows"
        raise InputError(f"{name}, row {number}: {fault}. Mend that row.")
    header = find_header([cells for _, cells in head], options)
    _tell_of(header, name, head, options)
    header_rows = [head[at][1] for at in header.rows]
    width = max(map(len, header_rows if header_rows and ragged_advice else (cells for _, cells in head)))
    findings = Findings(name)

    def records() -> Iterator[Sequence[Any]]:
        number, cells = head[0]
        for number, cells in itertools.chain(head[header.rows.stop :], rows):
            if ragged_advice and len(cells) > width and any(cell.strip() for cell in cells[width:]):
                raise InputError(f"{name}, line {number}: {len(cells)} cells in {width} columns. {ragged_advice}")
            # Files that were joined end to end repeat their header.
            if width > 1 and cells in header_rows:
                findings.note(number, "left out, as a repeat of the header.")
                continue
            if ragged_advice and len(cells) == 1 < width:
                findings.note(number, f"only the first of {width} cells is there. It is read as a record.")
            yield cells if len(cells) == width else [*cells[:width], *[None] * (width - len(cells))]
        if width > 1 and _TOTAL.match(next(filter(None, map(as_text, cells)), "")):
            findings.note(number, "it begins like a row of totals, but is read as a record. If it is none, remove it.")
        findings.warn()

    name_rows = list(itertools.filterfalse(_is_numbering, header_rows))
    names = [_names_of(place, name_rows) for place in range(width)]
    columns = [own[0] if own else str(place + 1) for place, own in enumerate(names)]
    return Table(name, columns, records(), [own[1:] for own in names])


def _names_of(place: int, header_rows: list[Sequence[Any]]) -> list[str]:
    return [name for row in header_rows if place < len(row) and (name := as_text(row[place]).strip())]


def _is_numbering(row: Sequence[Any]) -> bool:
    """Whether a header is pandas' numbers from 0, which as names would hide the columns with those numbers here."""
    return "".join(map(as_text, row)).startswith("0") and all(as_text(cell).isdecimal() for cell in row if cell)


def _tell_of(header: Header, name: str, head: list[Row], options: ReadingOptions) -> None:
    """Log how the header was judged, so that no row is taken for a header or a record by a silent guess."""
    if not header.rows:
        if options.header is None:
            _log.info("%s has no header, so its columns go by number. If it has one, pass --header.", name)
        return
    first = head[header.rows[0]][0]
    last = head[header.rows[-1]][0]
    count = len(header.rows)
    if header.rows.start:
        _log.info("The header of %s is row %d. What is above it is left out.", name, first)
    if not header.evident:
        _log.info("Row %d of %s is taken for its header. If it is a record, pass --no-header.", first, name)
    if count > 1 and not options.header_rows:
        remark = f"{name} has {count} rows of a survey's names and questions, up to row {last}, which are left out."
        _log.warning("%s If that is wrong, pass --header-rows.", remark)
    if header.may_go_on:
        remark = f"Row {head[header.rows.stop][0]} of {name} is unlike those below it, but is read as a record."
        _log.warning("%s If it is more of the header, pass --header-rows %d.", remark, count + 1)
