"""CSV and TSV: which mark parts the cells, and which quotation marks enclose them."""

import contextlib
import csv
import io
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterator
from typing import NamedTuple

from wordkin.errors import InputError
from wordkin.records.grid import HEADER_WITHIN, Findings, Row, find_header, table_in
from wordkin.records.limits import LONGEST_TEXT, SAMPLE_ROWS, lines_of, sample_of, take
from wordkin.records.options import ReadingOptions
from wordkin.records.table import Table, are_numbers, are_prose, are_serial, folded, is_missing, is_number

NO_SEPARATOR = "\x1f"

_STRAY = "a quotation mark that encloses no cell is read as text."
_ENCLOSED = re.compile(r'\A *"([^"]*)" *\Z')


class Record(NamedTuple):
    number: int
    lines: list[str]
    """The lines that it takes in the file."""
    cells: list[str]
    fault: str | None = None
    """Why its quotation marks cannot be CSV's. It is then one line, cut at every separator."""


def _records_in(lines: Iterator[str], separator: str) -> Iterator[Record]:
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


def _rows_in(name: str, lines: Iterator[str], separator: str, quotes: bool | None) -> Iterator[Row]:
    if quotes is False:
        yield from enumerate((line.rstrip("\n").split(separator) for line in lines), 1)
        return
    records = _records_in(lines, separator)
    sample = sample_of(records)
    judge = _Judge(name, sample, separator, quotes)
    stray = None
    for record in itertools.chain(sample, records):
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
        self._numeric = [place for place, column in columns if are_numbers(column)]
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
        """Refuse a stray quotation mark if no whole row follows it, since it then did open a cell."""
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
            and all(is_number(row[at]) or is_missing(row[at]) for at in self._numeric)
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
        return [_ENCLOSED.sub(r"\1", cell) for cell in row]

    def _refusal(self, record: Record) -> InputError:
        return InputError(
            f"{self._name}, line {record.number}: a quoted cell is not closed properly ({record.fault}). Write a "
            'quotation mark inside a quoted cell twice: "". If the file quotes no cells, pass --no-quotes.'
        )


# Among equally good ones the first wins, being the least likely to be mere punctuation.
_SEPARATORS = ["\t", "|||", "|", ";", ",", "::"]
_SAMPLE_CHARACTERS = 1 << 18
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
# The csv module takes a separator of one character only.
_STAND_IN = "\x1e"


def delimited_table(name: str, text: io.TextIOWrapper, options: ReadingOptions, separator: str | None = None) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_TEXT))
    lines = lines_of(name, text)
    head = take(lines, _SAMPLE_CHARACTERS, _SAMPLE_CHARACTERS)
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])):
        separator = hint[1]
        head[0] = "\n"
    separator = separator or separator_of(head, options)
    lines, mark = _with_one_character(itertools.chain(head, lines), separator)
    rows = _rows_in(name, lines, mark, options.quotes)
    advice = f"Put a cell that holds {separator!r} in double quotes."
    if separator == "|||":
        rows = enumerate(([cell.strip() for cell in line.split(mark)] for line in lines), 1)
        advice = "Take ||| out of the cells."
    elif separator == "::":
        rows = ((number, [cell.replace(mark, "::") for cell in row]) for number, row in rows)
    elif separator == "\t":
        rows = _with_row_names(rows)
    table = table_in(name, rows, options, advice)
    table.typed = False
    return table


def is_table(lines: list[str], options: ReadingOptions) -> bool:
    """Whether a text file's first lines are rows parted by tabs. Tabs that indent prose, or part a list, make none."""
    filled = [line for line in lines[:SAMPLE_ROWS] if line.strip()]
    has_tabs = any("\t" in line.strip() for line in filled[:HEADER_WITHIN])
    if not has_tabs or any("__label__" in line for line in filled) or separator_of(filled, options) != "\t":
        return False
    numbered = _with_row_names((record.number, record.cells) for record in _records_in(iter(filled), "\t"))
    rows = [row for _, row in numbered]
    header = find_header(rows, options)
    body = rows[header.rows.stop :]
    if not body or 2 * sum(not row[0] for row in body) > len(body):
        return False
    if header.evident:
        return len(rows[header.rows.start]) > 1
    # With no header to go by, it takes rows all of one width, and a single column that could be the text.
    if len(set(map(len, rows))) > 1 or len(body) < 2:
        return False
    columns = list(zip(*body, strict=True))
    prose = sum(map(are_prose, columns))
    worded = [column for column in columns if not (are_numbers(column) or are_serial(column))]
    return bool(options.named_columns or (prose and header.rows)) or 1 in (prose, len(worded))


def separator_of(head: list[str], options: ReadingOptions) -> str:
    """Choose the separator that shows the wanted column names, or else that gives rows of one width."""
    best, best_fit = NO_SEPARATOR, (False, 0.5)
    for separator in _SEPARATORS + [" "] * bool(options.event_columns):
        if not any(separator in line for line in head):
            continue
        for rows in _readings(head, separator):
            named = [row for row in rows[:HEADER_WITHIN] if options.wanted_names <= set(map(folded, row))]
            widths = Counter(len(row) for row in rows if len(row) > 1)
            if not widths or (max(map(len, named)) == 1 if named else _is_punctuation(separator, head, rows)):
                continue
            fit = (bool(named), max(widths.values()) / len(rows))
            if fit > best_fit and not (separator == " " and best != NO_SEPARATOR):
                best, best_fit = separator, fit
    return best


def _readings(head: list[str], separator: str) -> Iterator[list[list[str]]]:
    """The sample's rows, if every opening quotation mark begins a cell, and if some are stray."""
    lines, mark = _with_one_character(iter(head), separator)
    head = list(lines)
    with contextlib.suppress(csv.Error):
        yield [row for row in csv.reader(head, delimiter=mark, skipinitialspace=True) if "".join(row).strip()]
    if any('"' in line for line in head):
        yield [record.cells for record in _records_in(iter(head), mark) if "".join(record.cells).strip()]


def _is_punctuation(separator: str, head: list[str], rows: list[list[str]]) -> bool:
    """Whether commas belong to one column of prose: each has a space after it, and not every row has one."""
    widths = list(itertools.dropwhile(lambda width: width == 1, map(len, rows)))
    spaced = separator in ",;" and not re.search(f"{separator}[^ \\d]|\\D{separator}\\d", "".join(head))
    return spaced and 10 * widths.count(1) > len(widths)


def _with_one_character(lines: Iterator[str], separator: str) -> tuple[Iterator[str], str]:
    if len(separator) == 1:
        return lines, separator
    return (line.replace(separator, _STAND_IN) for line in lines), _STAND_IN


def _with_row_names(rows: Iterator[Row]) -> Iterator[Row]:
    """Add the header's cell that R's write.table leaves out, above the numbers of the rows."""
    head = sample_of(rows)
    names, *body = [row for _, row in head] or [[]]
    numbered = all(len(row) == len(names) + 1 and row[0].isdecimal() for row in body if row)
    if numbered and len(names) > 1 and any(row[-1] for row in body if row):
        head[0] = head[0][0], ["", *names]
    return itertools.chain(head, rows)
