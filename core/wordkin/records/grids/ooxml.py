"""The two things about an xlsx file that openpyxl does not see: the Strict dialect, and formulas never computed."""

import contextlib
import re
import tempfile
import zipfile
from collections.abc import Iterator
from typing import IO

from wordkin import lazy

_STRICT = re.compile(rb"""(?<==["'])http://purl\.oclc\.org/ooxml/(\w+)/""")
_TRANSITIONAL = rb"http://schemas.openxmlformats.org/\1/2006/"
_RECALCULATE = re.compile(rb'fullCalcOnLoad="(1|true)"')
_FORMULA = re.compile(rb"[<:]f[ >]")
_WITHOUT_VALUE = re.compile(rb"(?:f|/)>\s*(?:<(?:\w+:)?v ?/>|<v></v>)?\s*</(?:\w+:)?c>")
_LAST_OPENING = lazy.pattern(rb"(?r)<(?!/|(?:\w+:)?v\b)(?=[^<>]*>)")
_PIECE = 1 << 20


@contextlib.contextmanager
def transitional(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """The workbook in the usual dialect. For what is read here, Strict differs only in the names of its namespaces."""
    with contextlib.ExitStack() as stack:
        archive = stack.enter_context(zipfile.ZipFile(file))
        if _has(archive, "_rels/.rels", _STRICT):
            file = stack.enter_context(tempfile.TemporaryFile())
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
                for name in (name for name in archive.namelist() if name.endswith((".xml", ".rels"))):
                    with copy.open(name, "w", force_zip64=True) as part:
                        part.writelines(_STRICT.sub(_TRANSITIONAL, piece) for piece in _pieces(archive, name))
        yield file


def placeholders(file: IO[bytes]) -> list[int | None]:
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
            cut = opening.start() if (opening := _LAST_OPENING.search(more)) else len(more)
            yield rest + more[:cut]
            rest = more[cut:]
        yield rest
