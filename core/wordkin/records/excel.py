"""Excel workbooks, as a table for each sheet that holds the text."""

import contextlib
import itertools
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from wordkin.errors import InputError
from wordkin.records.grid import Row, table_in
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import Source, scratch_file
from wordkin.records.table import TEXT, Table, folded
from wordkin.support import lazy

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
            file = _transitional(file, stack.enter_context(scratch_file()))
            workbook = stack.enter_context(_loaded(file, values=True))
            # openpyxl gives either values or formulas, so telling an empty cell from an uncomputed one takes both.
            placeholders = _placeholders_of(file)
            formulas = stack.enter_context(_loaded(file, values=False)) if placeholders else None
        if not workbook.worksheets:
            raise InputError(f"{source.name} has no sheet of cells. Save it again as an Excel workbook, or as CSV.")
        if options.sheet:
            sheets = [sheet for sheet in workbook.worksheets if folded(sheet.title) == folded(options.sheet)]
        else:
            sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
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


_STRICT = re.compile(rb"""(?<==["'])http://purl\.oclc\.org/ooxml/(\w+)/""")
_TRANSITIONAL = rb"http://schemas.openxmlformats.org/\1/2006/"
_RECALCULATE = re.compile(rb'fullCalcOnLoad="(1|true)"')
_FORMULA = re.compile(rb"[<:]f[ >]")
_WITHOUT_VALUE = re.compile(rb"(?:f|/)>\s*(?:<(?:\w+:)?v ?/>|<v></v>)?\s*</(?:\w+:)?c>")
_LAST_OPENING = lazy.pattern(rb"(?r)<(?!/|(?:\w+:)?v\b)(?=[^<>]*>)")
_PIECE = 1 << 20


def _transitional(file: IO[bytes], scratch: IO[bytes]) -> IO[bytes]:
    """The workbook in the usual dialect. For what is read here, Strict differs only in the names of its namespaces."""
    with zipfile.ZipFile(file) as archive:
        if not _has(archive, "_rels/.rels", _STRICT):
            return file
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
            for name in (name for name in archive.namelist() if name.endswith((".xml", ".rels"))):
                with copy.open(name, "w", force_zip64=True) as part:
                    part.writelines(_STRICT.sub(_TRANSITIONAL, piece) for piece in _pieces(archive, name))
    return scratch


def _placeholders_of(file: IO[bytes]) -> list[int | None]:
    """What stands in this workbook for the value of a formula never computed. It is empty if there can be none.

    Libraries that write formulas store nothing, or store 0 and ask for the whole workbook to be computed on opening.
    """
    with zipfile.ZipFile(file) as archive:
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
        with_formulas = [name for name in sheets if _has(archive, name, _FORMULA)]
        if with_formulas and _has(archive, "xl/workbook.xml", _RECALCULATE):
            return [None, 0]
        return [None] if any(_has(archive, name, _WITHOUT_VALUE) for name in with_formulas) else []


def _has(archive: zipfile.ZipFile, name: str, pattern: re.Pattern[bytes]) -> bool:
    return name in archive.NameToInfo and any(map(pattern.search, _pieces(archive, name)))


def _pieces(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """An XML part, cut neither within a tag nor between a formula and its value."""
    with archive.open(name) as part:
        rest = b""
        while more := part.read(_PIECE):
            opening = _LAST_OPENING.search(more)
            cut = opening.start() if opening else len(more)
            yield rest + more[:cut]
            rest = more[cut:]
        yield rest
