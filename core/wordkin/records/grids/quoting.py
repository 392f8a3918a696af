"""Cutting delimited lines into cells, when some quotation marks enclose a cell and others are only text."""

import contextlib
import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from typing import NamedTuple

from wordkin.errors import InputError
from wordkin.records import cells
from wordkin.records.grids.grid import Findings, Row
from wordkin.records.limits import sample_of

NO_SEPARATOR = "\x1f"

_STRAY = "a quotation mark that encloses no cell is read as text."
_ENCLOSED = re.compile(r' *"([^"]*)" *')


class Record(NamedTuple):
    number: int
    lines: list[str]
    """The lines that it takes in the file."""
    cells: list[str]
    fault: str | None = None
    """Why its quotation marks cannot be CSV's. It is then one line, cut at every separator."""


def records_in(lines: Iterator[str], separator: str) -> Iterator[Record]:
    """Read by the rules of CSV. A record that breaks them costs only its first line."""
    taken: list[str] = []
    returned: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := returned.popleft() if returned else next(lines, ""):
            taken.append(line)
            yield line

    def reader(feed: Iterator[str]) -> Iterator[list[str]]:
        return csv.reader(feed, delimiter=separator, skipinitialspace=True, strict=True)

    def start_over() -> None:
        returned.extendleft(reversed(taken))
        taken.clear()

    number = 1
    while True:
        try:
            for row in reader(feed()):
                yield Record(number, taken, row)
                number, taken = number + len(taken), []
            return
        except csv.Error as error:
            fault, row = str(error), []
        # Spark and R write a quotation mark inside a cell with a backslash before it.
        if any('\\"' in line for line in taken):
            start_over()
            with contextlib.suppress(csv.Error):
                row = next(reader(line.replace('\\"', '""') for line in feed()))
        if row:
            yield Record(number, taken, row)
        else:
            start_over()
            yield Record(number, taken, next(feed()).rstrip("\n").split(separator), fault)
        number, taken = number + len(taken), []


def rows_in(name: str, lines: Iterator[str], separator: str, quotes: bool | None) -> Iterator[Row]:
    if quotes is False:
        yield from enumerate((line.rstrip("\n").split(separator) for line in lines), 1)
        return
    records = records_in(lines, separator)
    sample = sample_of(records)
    judge, stray = _Judge(name, sample, separator, quotes), None
    for part in (sample, records):
        for record in part:
            if stray and any(record.cells):
                judge.check_after(stray, record)
            if record.fault or len(record.lines) > 1:
                yield from judge.rows(record)
            else:
                yield record.number, record.cells
            stray = record if record.fault else None
    judge.findings.warn()


class _Judge:
    """Decides what a broken record, or one of several lines, is, from how the rest of the file is written."""

    def __init__(self, name: str, sample: list[Record], separator: str, quotes: bool | None) -> None:
        self._name, self._separator, self._quotes = name, separator, quotes
        self.findings = Findings(name)
        sound = [record for record in sample if not record.fault and any(record.cells)]
        [(self._width, _)] = Counter(len(record.cells) for record in sound).most_common(1) or [(1, 0)]
        plain = [record.cells for record in sound if len(record.lines) == 1 and len(record.cells) == self._width]
        columns = enumerate(zip(*plain[1:], strict=True))
        self._numeric = [place for place, column in columns if cells.are_numbers(column)]
        single = (record.lines[0] for record in sound if len(record.lines) == 1 and len(record.cells) > 1)
        self._spaced = all(f"{separator} " in line for line in single)
        # A program that writes proper quotes leaves no stray ones.
        self._quotes_properly = any(map(self._needed_quotes, sound))
        # Many TSV files quote nothing, and no cell of theirs can hold the separator.
        self._lenient = separator in ("\t", NO_SEPARATOR) and not quotes

    def rows(self, record: Record) -> list[Row]:
        if record.fault:
            self._check_stray(record)
        elif not self._swallows_rows(record):
            return [(record.number, record.cells)]
        return list(enumerate(map(self._cut, record.lines), record.number))

    def check_after(self, stray: Record, following: Record) -> None:
        """If no whole row follows a stray mark, that mark did open a cell."""
        if not self._lenient and not following.fault and len(following.cells) < self._width:
            raise self._refusal(stray)

    def _check_stray(self, record: Record) -> None:
        if self._lenient:
            return
        cut_short = self._quotes_properly and not record.lines[0].endswith("\n")
        if self._quotes or cut_short or not self._are_rows(record.lines):
            raise self._refusal(record)
        self.findings.note(record.number, _STRAY)

    def _swallows_rows(self, record: Record) -> bool:
        """Whether a cell of several lines is really rows that lie between two stray marks."""
        if self._quotes or not self._are_rows(record.lines) or (self._width == 1 and self._quotes_properly):
            return False
        # Text that is quoted on purpose hardly ever has a row's tabs on line after line.
        plainly_rows = self._lenient and len(record.lines) > 2 and '""' not in "".join(record.lines)
        if self._width == 1 or (self._quotes_properly and not plainly_rows):
            advice = "If each of the lines is a row, pass --no-quotes."
            self.findings.note(record.number, f"quotation marks make one cell of several lines. {advice}")
            return False
        if len(record.lines) == 2 and not self._lenient:
            raise InputError(
                f"{self._name}, line {record.number}: are this line and the next one row, or two rows with stray "
                "quotation marks? Pass --quotes for one, or --no-quotes for two."
            )
        self.findings.note(record.number, f"{_STRAY} If it opens a cell of several lines, pass --quotes.")
        return True

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether most of the lines would each be a whole row. Where commas part the cells, the first must."""
        whole = [
            len(row) == self._width
            and bool(row[0] or not number)
            and all(cells.is_number(row[at]) or cells.is_missing(row[at]) for at in self._numeric)
            for number, row in enumerate(map(self._cut, filter(str.strip, lines)))
        ]
        return (whole[0] or self._separator == "\t") and 2 * sum(whole) > len(whole)

    def _needed_quotes(self, record: Record) -> bool:
        if len(record.lines) > 1:
            return '""' in "".join(record.lines) or not self._are_rows(record.lines)
        marks = ('"', "," if self._separator == NO_SEPARATOR else self._separator)
        return '"' in record.lines[0] and any(
            any(mark in cell for mark in marks) and '"' + cell.replace('"', '""') + '"' in record.lines[0]
            for cell in record.cells
        )

    def _cut(self, line: str) -> list[str]:
        """Cut a line without regard to quotes. A comma before a space is punctuation, unless all rows have one."""
        row = line.rstrip("\n").split(self._separator)
        if self._separator in ",;" and not self._spaced:
            row = re.split(f"{self._separator}(?! )", line.rstrip("\n"))
        return [enclosed[1] if (enclosed := _ENCLOSED.fullmatch(cell)) else cell for cell in row]

    def _refusal(self, record: Record) -> InputError:
        return InputError(
            f"{self._name}, line {record.number}: a quoted cell is not closed properly ({record.fault}). Write a "
            'quotation mark inside a quoted cell twice: "". If the file quotes no cells, pass --no-quotes.'
        )
