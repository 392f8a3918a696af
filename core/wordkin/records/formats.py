"""Which format a file is in, and the reader of each format that holds tables."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import Literal

from wordkin.records import plain_text
from wordkin.records.columns import TEXT
from wordkin.records.delimited import delimited_table, is_tabbed_table
from wordkin.records.excel import workbook_tables
from wordkin.records.json import json_table
from wordkin.records.options import ReadingOptions
from wordkin.records.parquet import ParquetTable
from wordkin.records.sources import NoCorpusError, Source, sidecar_kind
from wordkin.records.table import Table
from wordkin.records.tmx import TmxTable
from wordkin.records.wikipedia import wikipedia_table

Format = Literal["text", "delimited", "tabbed", "json", "workbook", "parquet", "tmx", "wikipedia"]
_SUFFIXES: dict[str, Format] = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".tab": "delimited",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".xlsx": "workbook",
    ".xlsm": "workbook",
    ".parquet": "parquet",
    ".tmx": "tmx",
}
_PARQUET = b"PAR1\x15"
_BEGINNINGS: dict[Format, re.Pattern[str]] = {
    "wikipedia": re.compile(r"\s*(<\?xml[^>]*>\s*)?<mediawiki\b"),
    "tmx": re.compile(r"(?:\s*+<[?!][^>]*+>)*+\s*<tmx\b"),
    "json": re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:'),
}
_JUDGED_BYTES = 1 << 16


def format_of(source: Source, stream: io.BufferedReader, options: ReadingOptions) -> Format:
    if source.plain:
        return "text"
    if not source.named and (sidecar := sidecar_kind(source)):
        raise NoCorpusError(source, f"is {sidecar}", "Name it to have it read.")
    if source.suffix in _SUFFIXES:
        return _SUFFIXES[source.suffix]
    if (start := stream.peek()[:_JUDGED_BYTES]).startswith(_PARQUET):
        return "parquet"
    head = glimpse(start, options.encoding)
    if kind := next((kind for kind, beginning in _BEGINNINGS.items() if beginning.match(head)), None):
        return kind
    # Nothing marks CSV but its name, or the user's asking for one of its columns.
    if options.named_columns and source.named:
        return "delimited"
    lines = io.StringIO(head, newline=None).readlines()
    whole_lines = lines[:-1] if len(start) == _JUDGED_BYTES else lines
    return "tabbed" if not options.paragraphs and is_tabbed_table(whole_lines, options) else "text"


def tables_in(
    kind: Format, source: Source, stream: io.BufferedReader, options: ReadingOptions, processes: int
) -> Iterator[Table]:
    if kind in ("workbook", "parquet", "tmx"):
        with source.seekable(stream) as file:
            if kind == "workbook":
                yield from workbook_tables(source, file, options)
            elif kind == "tmx":
                yield TmxTable(source, file)
            else:
                yield ParquetTable(source, file, options.encoding)
        return
    with plain_text.decoded(stream, source, options.encoding) as text:
        if kind == "text":
            yield Table(source.name, [TEXT], zip(plain_text.passages(source.name, text, options.paragraphs)))
        elif kind == "wikipedia":
            yield wikipedia_table(source, text, processes)
        elif kind == "json":
            yield json_table(source, text, options)
        else:
            table = delimited_table(source.name, text, options, "\t" if kind == "tabbed" else None)
            if (
                table
                and len(table.columns) > 1
                and not (source.named or options.named_columns or table.worded_columns())
            ):
                raise NoCorpusError(source, "is a table with no words", "")
            yield table


def glimpse(start: bytes, encoding: str) -> str:
    """The text of a file's first bytes. If they are not text, that is reported when the file is read."""
    try:
        return codecs.getincrementaldecoder(encoding)().decode(start).lstrip("\ufeff")
    except UnicodeError:
        return ""
