"""Excel workbooks."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import IO, Any

from wordkin.errors import InputError
from wordkin.records.grid import Row, table_in
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import Source
from wordkin.records.table import TEXT, Table, plain


def workbook_tables(source: Source, file: IO[bytes], options: ReadingOptions) -> Iterator[Table]:
    """The sheet named, or the only one in use; else every sheet that has the text column."""
    import openpyxl  # Slow to import.

    with source.blamed(), warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    with contextlib.closing(workbook):
        sheets = [
            sheet
            for sheet in workbook.worksheets
            if (plain(sheet.title) == plain(options.sheet) if options.sheet else sheet.sheet_state == "visible")
        ]
        tables = [table_in(f"{source.name}, sheet {sheet.title!r}", _rows(source, sheet), options) for sheet in sheets]
        tables = [table for table in tables if table]
        if several := len(tables) > 1:
            tables = [table for table in tables if all(name in table for name in options.text_column or [TEXT])]
        if not sheets or (several and not tables):
            titles = ", ".join(map(repr, workbook.sheetnames))
            raise InputError(f"Which sheet of {source.name} holds the text? Choose a --sheet from: {titles}.")
        yield from tables


def _rows(source: Source, sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    # Some programs write a wrong size into the sheet, which would cut it short.
    sheet.reset_dimensions()
    with source.blamed():
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]
