"""The one reader of users' files. Training takes their text; everything else takes their rows or their passages."""

import contextlib
import io
import os
from collections.abc import Iterable, Iterator
from typing import Literal

from wordkin.records import plain_text
from wordkin.records.columns import TEXT
from wordkin.records.documents.files import document_blocks, document_format
from wordkin.records.documents.passages import Passage, headed, passages_of
from wordkin.records.documents.prose import SAMPLE, is_prose, prose_blocks
from wordkin.records.events import sequences
from wordkin.records.formats import format_of, tables_in
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import NoCorpusError, Skipped, Source, find_sources
from wordkin.records.table import Table, cell_texts
from wordkin.records.wikipedia import Articles

Split = Literal["passages", "lines"]


class PassageTable(Table):
    """A document, with a row for each passage."""

    def __init__(self, source: Source, passages: Iterable[Passage]) -> None:
        rows = (
            (f"{source.relative}#{number}", source.relative, passage.heading, passage.page, passage.text)
            for number, passage in enumerate(passages, 1)
        )
        super().__init__(source.name, ["id", "source", "heading", "page", TEXT], rows)


def read_tables(sources: Iterable[Source], options: ReadingOptions, processes: int = 1) -> Iterator[Table]:
    """Each table's rows are streamed, so use them before taking the next. Plain text is a table of its lines."""
    with Skipped() as skipped:
        for source in sources:
            with skipped.if_no_corpus(source):
                yield from tables_of(source, options, processes)


def tables_of(source: Source, options: ReadingOptions, processes: int = 1) -> Iterator[Table]:
    with source.open() as stream:
        if document := document_format(source, stream):
            passages = passages_of(document_blocks(document, source, stream, options.encoding))
            yield from filter(None, [PassageTable(source, passages)])
        else:
            yield from filter(None, tables_in(format_of(source, stream, options), source, stream, options, processes))


def read_file(file: str | os.PathLike[str], options: ReadingOptions) -> Iterator[Table]:
    return read_tables(find_sources([file]), options)


def read_text(sources: Iterable[Source], options: ReadingOptions, processes: int = 1) -> Iterator[str]:
    """All the text in bounded parts. A newline ends a passage: a line of a text file, a paragraph of a document, a
    cell of a table, or a user's events."""
    if options.event_columns:
        yield from sequences(read_tables(sources, options, processes), options)
        return
    with Skipped() as skipped:
        for source in sources:
            with skipped.if_no_corpus(source), source.open() as stream:
                yield from _text_in(source, stream, options, processes)


def _text_in(source: Source, stream: io.BufferedReader, options: ReadingOptions, processes: int) -> Iterator[str]:
    if document := document_format(source, stream):
        blocks = document_blocks(document, source, stream, options.encoding)
        yield from (block.text.replace("\n", " ") + "\n" for block in blocks)
    elif (kind := format_of(source, stream, options)) == "text":
        with plain_text.decoded(stream, source, options.encoding) as text:
            yield from plain_text.blocks(text, options.paragraphs)
    else:
        for table in filter(None, tables_in(kind, source, stream, options, processes)):
            places = table.text_columns(options.text_column)
            line_break = "\n" if isinstance(table, Articles) else " "
            for row in table.rows:
                yield from (cell.replace("\n", line_break) + "\n" for cell in cell_texts(row, places))


def split_of(source: Source, options: ReadingOptions) -> Split | None:
    """How a file is best cut, judging by its start. None for a table, a dump, or a file that is no corpus.

    It opens the file, so a pipe would lose what was read. With `options.paragraphs`, a paragraph counts as a line.
    """
    try:
        with source.open() as stream:
            if document_format(source, stream):
                return "passages"
            if format_of(source, stream, options) != "text":
                return None
            with plain_text.decoded(stream, source, options.encoding) as text:
                return "passages" if not options.paragraphs and is_prose(text.read(SAMPLE)) else "lines"
    except NoCorpusError:
        return None


def read_passages(source: Source, options: ReadingOptions, split: Split | None = None) -> Iterator[Passage]:
    """Cut a document or a file of plain text. With no `split`, it is cut as `split_of` says, and a pipe by lines."""
    split = split or (split_of(source, options) if source.stamp else None)
    with source.open() as stream:
        if document := document_format(source, stream):
            blocks = document_blocks(document, source, stream, options.encoding)
            yield from headed(blocks) if split == "lines" else passages_of(blocks)
            return
        # Whatever else the file is, it may be no corpus.
        format_of(source, stream, options)
        with plain_text.decoded(stream, source, options.encoding) as text:
            if split == "passages" and not options.paragraphs:
                yield from passages_of(prose_blocks(plain_text.blocks(text, paragraphs=False)))
            else:
                yield from map(Passage, plain_text.passages(source.name, text, options.paragraphs))


def is_document(source: Source) -> bool:
    """Whether the source is a PDF, a Word document, HTML or Markdown. A pipe cannot be asked, and counts as none."""
    if source.stamp is None:
        return False
    with contextlib.suppress(NoCorpusError), source.open() as stream:
        return document_format(source, stream) is not None
    return False


def is_plain_text(source: Source, options: ReadingOptions) -> bool:
    """Whether the source is an uncompressed text file."""
    if source.path is None:
        return False
    with contextlib.suppress(NoCorpusError), source.open() as stream, source.raw() as file:
        head = stream.peek()
        is_text = not document_format(source, stream) and format_of(source, stream, options) == "text"
        return is_text and file.read(len(head)) == head and b"\0" not in head
    return False
