"""CSV and TSV."""

import contextlib
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from wordkin.records import cells
from wordkin.records.grids.grid import Row, table_in
from wordkin.records.grids.headers import HEADER_WITHIN, find_header
from wordkin.records.grids.quoting import NO_SEPARATOR, records_in, rows_in
from wordkin.records.limits import LONGEST_TEXT, SAMPLE_ROWS, lines_of, sample_of, take
from wordkin.records.options import ReadingOptions
from wordkin.records.table import Table, folded

# Among equally good ones the first wins, being the least likely to be mere punctuation.
_SEPARATORS = ["\t", "|", ";", ",", "::"]
_SAMPLE_CHARACTERS = 1 << 18
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
# The csv module takes a separator of one character only.
_STAND_IN = "\x1e"


def delimited_table(name: str, text: io.TextIOWrapper, options: ReadingOptions, separator: str | None = None) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_TEXT))
    lines = lines_of(name, text)
    head = take(lines, _SAMPLE_CHARACTERS, _SAMPLE_CHARACTERS)
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])):
        separator, head[0] = hint[1], "\n"
    separator = separator or _separator(head, options)
    rows = rows_in(name, *_with_one_character(itertools.chain(head, lines), separator), options.quotes)
    if separator == "::":
        rows = ((number, [cell.replace(_STAND_IN, "::") for cell in row]) for number, row in rows)
    advice = f"Put a cell that holds {separator!r} in double quotes."
    table = table_in(name, _with_row_names(rows) if separator == "\t" else rows, options, advice)
    table.typed = False
    return table


def is_tabbed_table(lines: list[str], options: ReadingOptions) -> bool:
    """Whether a text file's first lines are a table's rows. Tabs that indent prose, or part a list, make none."""
    filled = [line for line in lines[:SAMPLE_ROWS] if line.strip()]
    if not any("\t" in line.strip() for line in filled[:HEADER_WITHIN]) or any("__label__" in line for line in filled):
        return False
    numbered = _with_row_names((record.number, record.cells) for record in records_in(iter(filled), "\t"))
    header = find_header(rows := [row for _, row in numbered], options)
    body = rows[header.rows.stop :]
    if not body or 2 * sum(not row[0] for row in body) > len(body):
        return False
    widths = Counter(map(len, body))
    if header.evident and 10 * widths[width := len(rows[header.rows.start])] >= 8 * len(body):
        return width > 1
    # With no header to go by, it takes rows all of one width, and a single column that could be the text.
    columns = list(zip(*body, strict=False))
    if len(widths) > 1 or len(rows[0]) != len(columns) or min(len(body), len(columns)) < 2:
        return False
    prose = sum(map(cells.are_prose, columns))
    worded = [column for column in columns if not (cells.are_numbers(column) or cells.are_serial(column))]
    return bool(options.named_columns or (prose and header.rows)) or 1 in (prose, len(worded))


def _separator(head: list[str], options: ReadingOptions) -> str:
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
        yield [record.cells for record in records_in(iter(head), mark) if "".join(record.cells).strip()]


def _is_punctuation(separator: str, head: list[str], rows: list[list[str]]) -> bool:
    """Whether commas belong to one column of prose: each has a space after it, and not every row has one."""
    widths = list(itertools.dropwhile(lambda width: width == 1, map(len, rows)))
    spaced = separator in ",;" and not re.search(f"{separator}[^ \\d]|\\D{separator}\\d", "".join(head))
    return spaced and 10 * widths.count(1) > len(widths)


def _with_one_character(lines: Iterator[str], separator: str) -> tuple[Iterator[str], str]:
    return (lines, separator) if len(separator) == 1 else ((line.replace("::", _STAND_IN) for line in lines), _STAND_IN)


def _with_row_names(rows: Iterator[Row]) -> Iterator[Row]:
    """R's write.table numbers the rows, in a column for which the header has no cell."""
    head = sample_of(rows)
    names, *body = [row for _, row in head] or [[]]
    numbered = all(len(row) == len(names) + 1 and row[0].isdecimal() for row in body if row)
    if numbered and len(names) > 1 and any(row[-1] for row in body if row):
        head[0] = head[0][0], ["", *names]
    return itertools.chain(head, rows)
