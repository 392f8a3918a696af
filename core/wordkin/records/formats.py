"""Which format a file is in, and the reader of each format that holds tables."""

import io
import re
from collections.abc import Iterator
from typing import Literal

from wordkin.records import plain_text
from wordkin.records.delimited import delimited_table
from wordkin.records.json_lines import json_table
from wordkin.records.options import ReadingOptions
from wordkin.records.parquet import ParquetTable
from wordkin.records.sources import Source
from wordkin.records.table import TEXT, Table
from wordkin.records.wikipedia import wikipedia_table
from wordkin.records.workbook import workbook_tables

Format = Literal["text", "delimited", "json", "workbook", "parquet", "wikipedia"]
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
}
_BEGINNINGS: dict[Format, re.Pattern[bytes]] = {
    "parquet": re.compile(rb"PAR1\x15"),
    "wikipedia": re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<mediawiki\b"),
    "json": re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"[^"\n]*"\s*:'),
}


def format_of(source: Source, stream: io.BufferedReader, options: ReadingOptions) -> Format:
    if source.suffix in _SUFFIXES:
        return _SUFFIXES[source.suffix]
    head = stream.peek()
    # Nothing marks CSV but its name, or the user's asking for one of its columns.
    fallback: Format = "delimited" if options.named_columns and source.named else "text"
    return next((kind for kind, beginning in _BEGINNINGS.items() if beginning.match(head)), fallback)


def tables_in(
    kind: Format, source: Source, stream: io.BufferedReader, options: ReadingOptions, processes: int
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
