"""The one reader of users' files. Training takes their text; everything else takes their rows."""

import contextlib
import io
import logging
import os
import re
from collections.abc import Iterable, Iterator
from typing import Literal

from wordkin.records import plain_text
from wordkin.records.delimited import delimited_table
from wordkin.records.events import sequences
from wordkin.records.json_lines import json_table
from wordkin.records.options import ReadingOptions
from wordkin.records.parquet import ParquetTable
from wordkin.records.sources import Source, find_sources
from wordkin.records.table import TEXT, Table, cell_texts
from wordkin.records.wikipedia import Articles, wikipedia_table
from wordkin.records.workbook import workbook_tables

_log = logging.getLogger(__name__)

_Format = Literal["text", "delimited", "json", "workbook", "parquet", "wikipedia"]
_SUFFIXES: dict[str, _Format] = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".tab": "delimited",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".xlsx": "workbook",
    ".xlsm": "workbook",
    ".parquet": "parquet",
}
_BEGINNINGS: dict[_Format, re.Pattern[bytes]] = {
    "parquet": re.compile(rb"PAR1\x15"),
    "wikipedia": re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<mediawiki\b"),
    "json": re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"[^"\n]*"\s*:'),
}


def read_tables(sources: Iterable[Source], options: ReadingOptions, processes: int = 1) -> Iterator[Table]:
    """Each table's rows are streamed, so use them before taking the next. Plain text is a table of passages."""
    for source in sources:
        with _opened(source) as stream:
            yield from filter(None, _tables(_format(source, stream, options), source, stream, options, processes))


def read_file(file: str | os.PathLike[str], options: ReadingOptions) -> Iterator[Table]:
    return read_tables(find_sources([file]), options)


def read_text(sources: Iterable[Source], options: ReadingOptions, processes: int = 1) -> Iterator[str]:
    """All the text in bounded parts. A newline ends a passage: a line of a text file, a cell of a table, or a
    user's events."""
    if options.event_columns:
        yield from sequences(read_tables(sources, options, processes), options)
        return
    for source in sources:
        with _opened(source) as stream:
            kind = _format(source, stream, options)
            if kind == "text":
                with plain_text.decoded(stream, source, options.encoding) as text:
                    yield from plain_text.blocks(text, options.paragraphs)
                continue
            for table in filter(None, _tables(kind, source, stream, options, processes)):
                places = table.text_columns(options.text_column)
                line_break = "\n" if isinstance(table, Articles) else " "
                for row in table.rows:
                    yield from (cell.replace("\n", line_break) + "\n" for cell in cell_texts(row, places))


def is_plain_text(source: Source, options: ReadingOptions) -> bool:
    """Whether the source is an uncompressed text file."""
    if source.path is None:
        return False
    with source.open() as stream, source.raw() as file:
        head = stream.peek()
        return _format(source, stream, options) == "text" and file.read(len(head)) == head and b"\0" not in head


@contextlib.contextmanager
def _opened(source: Source) -> Iterator[io.BufferedReader]:
    try:
        with source.open() as stream:
            yield stream
    except plain_text.BinaryFileError:
        if source.named:
            raise
        _log.warning("Skipped %s: it is a binary file, not text.", source.name)


def _format(source: Source, stream: io.BufferedReader, options: ReadingOptions) -> _Format:
    if source.suffix in _SUFFIXES:
        return _SUFFIXES[source.suffix]
    head = stream.peek()
    # Nothing marks CSV but its name, or the user's asking for one of its columns.
    fallback: _Format = "delimited" if options.named_columns and source.named else "text"
    return next((kind for kind, beginning in _BEGINNINGS.items() if beginning.match(head)), fallback)


def _tables(
    kind: _Format, source: Source, stream: io.BufferedReader, options: ReadingOptions, processes: int
) -> Iterator[Table]:
    if kind == "wikipedia":
        yield wikipedia_table(source, stream, processes)
    elif kind in ("workbook", "parquet"):
        with source.seekable(stream) as file:
            yield from workbook_tables(source, file, options) if kind == "workbook" else [ParquetTable(source, file)]
    else:
        with plain_text.decoded(stream, source, options.encoding) as text:
            if kind == "text":
                yield Table(source.name, [TEXT], zip(plain_text.passages(source.name, text, options.paragraphs)))
            else:
                yield (json_table if kind == "json" else delimited_table)(source.name, text, options)
