"""The one reader of users' files. Training takes their text; everything else takes their rows."""

import contextlib
import io
import logging
import os
from collections.abc import Iterable, Iterator

from wordkin.records import plain_text
from wordkin.records.events import sequences
from wordkin.records.formats import format_of, tables_in
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import NoCorpusError, Source, find_sources
from wordkin.records.table import Table, cell_texts
from wordkin.records.wikipedia import Articles

_log = logging.getLogger(__name__)


def read_tables(sources: Iterable[Source], options: ReadingOptions, processes: int = 1) -> Iterator[Table]:
    """Each table's rows are streamed, so use them before taking the next. Plain text is a table of passages."""
    for source in sources:
        with _opened(source) as stream:
            yield from filter(None, tables_in(format_of(source, stream, options), source, stream, options, processes))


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
            kind = format_of(source, stream, options)
            if kind == "text":
                with plain_text.decoded(stream, source, options.encoding) as text:
                    yield from plain_text.blocks(text, options.paragraphs)
                continue
            for table in filter(None, tables_in(kind, source, stream, options, processes)):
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
        return format_of(source, stream, options) == "text" and file.read(len(head)) == head and b"\0" not in head


@contextlib.contextmanager
def _opened(source: Source) -> Iterator[io.BufferedReader]:
    try:
        with source.open() as stream:
            yield stream
    except NoCorpusError as error:
        if source.named:
            raise
        _log.warning("Skipped %s: it %s.", source.name, error.reason)
