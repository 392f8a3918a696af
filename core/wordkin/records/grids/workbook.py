"""Excel workbooks."""

import contextlib
import itertools
import logging
import warnings
from collections.abc import Iterator
from typing import IO, Any

from wordkin.errors import InputError
from wordkin.records.grids import ooxml
from wordkin.records.grids.grid import Row, table_in
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import Source
from wordkin.records.table import TEXT, Table, folded

_log = logging.getLogger(__name__)

_NOTES_SHARE = 0.2
_ERROR = "%s has error values such as #N/A, the first in %s. They are read as empty."
_UNCOMPUTED = (
    "%s has formulas with no stored value, the first in %s. They are read as empty. "
    "To compute them, open the file in a spreadsheet and save it."
)


def workbook_tables(source: Source, file: IO[bytes], options: ReadingOptions) -> Iterator[Table]:
    with contextlib.ExitStack() as stack:
        with source.blamed():
            file = stack.enter_context(ooxml.transitional(file))
            workbook = stack.enter_context(_loaded(file, values=True))
            # openpyxl gives either values or formulas, so telling an empty cell from an uncomputed one takes both.
            placeholders = ooxml.placeholders(file)
            formulas = stack.enter_context(_loaded(file, values=False)) if placeholders else None
        if not workbook.worksheets:
            raise InputError(f"{source.name} has no sheet of cells. Save it again as an Excel workbook, or as CSV.")
        sheets = [
            sheet
            for sheet in workbook.worksheets
            if (folded(sheet.title) == folded(options.sheet) if options.sheet else sheet.sheet_state == "visible")
        ]
        tables = []
        for sheet in sheets:
            name = f"{source.name}, sheet {sheet.title!r}"
            rows = _rows(source, name, sheet, formulas and formulas[sheet.title], placeholders)
            tables.append(table_in(name, rows, options))
        used = [table for table in tables if table]
        chosen = _holding_the_text(used, options) if len(used) > 1 else used
        if not sheets or (used and not chosen):
            titles = ", ".join(map(repr, workbook.sheetnames))
            raise InputError(f"Which sheet of {source.name} holds the text? Choose a --sheet from: {titles}.")
        for table in used:
            if table in chosen:
                yield table
            else:
                _log.warning("Skipped %s. --sheet reads it.", table.name)


def _holding_the_text(tables: list[Table], options: ReadingOptions) -> list[Table]:
    """The sheets with the text column; else those laid out like the largest, if the rest are mere notes."""
    named = [table for table in tables if all(name in table for name in options.named_columns or [TEXT])]
    if named or options.named_columns:
        return named
    largest = max(tables, key=len)
    alike = [table for table in tables if list(map(folded, table.columns)) == list(map(folded, largest.columns))]
    if all(map(str.isdecimal, largest.columns)):
        # Without names, notes are laid out like any other column.
        alike = [table for table in alike if len(table) > _NOTES_SHARE * len(largest)]
    return alike if all(table in alike or _NOTES_SHARE * len(largest) >= len(table) for table in tables) else []


def _loaded(file: IO[bytes], values: bool) -> contextlib.closing[Any]:
    import openpyxl  # Slow to import.

    with warnings.catch_warnings(action="ignore"):
        return contextlib.closing(openpyxl.load_workbook(file, read_only=True, data_only=values, keep_links=False))


def _rows(source: Source, name: str, sheet: Any, formulas: Any, placeholders: list[int | None]) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    told: set[str] = set()

    def value(cell: Any, formula: Any) -> Any:
        if cell.data_type == "e":
            fault = _ERROR
        elif formula and formula.data_type == "f" and cell.data_type == "n" and cell.value in placeholders:
            fault = _UNCOMPUTED
        else:
            return unescape(cell.value) if isinstance(cell.value, str) else cell.value
        if fault not in told:
            told.add(fault)
            _log.warning(fault, name, cell.coordinate)
        return None

    with source.blamed():
        rows = itertools.zip_longest(_cells(sheet), _cells(formulas) if formulas else (), fillvalue=())
        for number, row in enumerate(rows, 1):
            yield number, list(itertools.starmap(value, itertools.zip_longest(*row)))


def _cells(sheet: Any) -> Iterator[Any]:
    # Some programs write a wrong size into the sheet, which would cut it short.
    sheet.reset_dimensions()
    yield from sheet.iter_rows()
