"""CSV and TSV."""

import contextlib
import csv
import io
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterator

from wordkin.errors import InputError
from wordkin.records.grid import HEADER_WITHIN, Row, table_in
from wordkin.records.limits import LONGEST_TEXT, lines_of, take
from wordkin.records.options import ReadingOptions
from wordkin.records.table import Table, folded

# Among equally good ones the first wins, being the least likely to be mere punctuation.
_SEPARATORS = "\t|;,"
_NO_SEPARATOR = "\x1f"
_SAMPLE_CHARACTERS = 1 << 18
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')


def delimited_table(name: str, text: io.TextIOWrapper, options: ReadingOptions) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_TEXT))
    lines = lines_of(name, text)
    head = take(lines, _SAMPLE_CHARACTERS, _SAMPLE_CHARACTERS)
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])):
        separator, head[0] = hint[1], "\n"
    else:
        separator = _separator(head, options)
    advice = f"Put a cell that holds {separator!r} in double quotes."
    table = table_in(name, _rows(name, itertools.chain(head, lines), separator), options, advice)
    table.typed = False
    return table


def _separator(head: list[str], options: ReadingOptions) -> str:
    """Choose the separator that shows the wanted column names, or else that gives rows of one width."""
    best, best_fit = _NO_SEPARATOR, (False, 0.5)
    for separator in _SEPARATORS:
        rows: list[list[str]] = []
        with contextlib.suppress(csv.Error):
            reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
            rows += (row for row in reader if "".join(row).strip())
        named = [row for row in rows[:HEADER_WITHIN] if options.wanted_names <= set(map(folded, row))]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths or (named and max(map(len, named)) == 1):
            continue
        fit = (bool(named), max(widths.values()) / len(rows))
        if fit > best_fit:
            best, best_fit = separator, fit
    return best


def _rows(name: str, lines: Iterator[str], separator: str) -> Iterator[Row]:
    taken: list[str] = []
    returned: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := returned.popleft() if returned else next(lines, ""):
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            if separator not in ("\t", _NO_SEPARATOR):
                raise InputError(
                    f"{name}, line {number}: a quoted cell is not closed properly ({error}). "
                    'Write a quotation mark inside a quoted cell twice: "".'
                ) from error
        # Many TSV files quote nothing, so a quotation mark that opens no proper cell is just text.
        yield number, taken[0].rstrip("\n").split(separator)
        number += 1
        returned.extendleft(reversed(taken[1:]))
        taken.clear()
