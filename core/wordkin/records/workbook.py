"""Excel workbooks."""

import contextlib
import logging
import warnings
from collections.abc import Iterator
from typing import IO, Any

from wordkin.errors import InputError
from wordkin.records.grid import Row, table_in
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import Source
from wordkin.records.table import TEXT, Table, folded

_log = logging.getLogger(__name__)

_NOTES_SHARE = 0.2


def workbook_tables(source: Source, file: IO[bytes], options: ReadingOptions) -> Iterator[Table]:
    import openpyxl  # Slow to import.

    with source.blamed(), warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    with contextlib.closing(workbook):
        sheets = [
            sheet
            for sheet in workbook.worksheets
            if (folded(sheet.title) == folded(options.sheet) if options.sheet else sheet.sheet_state == "visible")
        ]
        tables = [table_in(f"{source.name}, sheet {sheet.title!r}", _rows(source, sheet), options) for sheet in sheets]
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
    return alike if all(table in alike or _NOTES_SHARE * len(largest) >= len(table) for table in tables) else []


def _rows(source: Source, sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    # Some programs write a wrong size into the sheet, which would cut it short.
    sheet.reset_dimensions()
    with source.blamed():
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]
