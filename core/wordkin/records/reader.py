"""The one reader of users' files: which format each is in, and its text, its rows or its passages."""

import codecs
import contextlib
import functools
import io
import itertools
import logging
import os
import re
import sqlite3
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from operator import itemgetter
from typing import Any, Literal, get_args

from wordkin.errors import InputError
from wordkin.records import limits, plain_text
from wordkin.records.dates import READINGS, TimeColumn
from wordkin.records.delimited import delimited_table, is_table
from wordkin.records.documents.html import PAGE_START, html_blocks
from wordkin.records.documents.mail import mail_blocks
from wordkin.records.documents.markdown import markdown_blocks, notebook_blocks
from wordkin.records.documents.office import slide_blocks, word_blocks
from wordkin.records.documents.passages import Block, Passage, UnreadableError, headed, passages_of
from wordkin.records.documents.pdf import pdf_blocks
from wordkin.records.documents.prose import SAMPLE, is_prose, prose_blocks, rst_blocks
from wordkin.records.excel import workbook_tables
from wordkin.records.json import json_table
from wordkin.records.options import ReadingOptions
from wordkin.records.parquet import ParquetTable
from wordkin.records.sources import NoCorpusError, Skipped, Source, find_sources, sidecar_kind
from wordkin.records.table import TEXT, Table, as_text, cell_texts
from wordkin.records.tmx import TmxTable
from wordkin.records.wikipedia import wikipedia_table
from wordkin.text.tokenizer import JOINER

Split = Literal["passages", "lines"]
Document = Literal["pdf", "word", "slides", "mail", "html", "markdown", "mdx", "notebook", "rst"]
Format = Literal[Document, "text", "delimited", "tabbed", "json", "workbook", "parquet", "tmx", "wikipedia"]

DOCUMENTS = get_args(Document)
LARGEST_FILE = 1_000_000_000
"""Bytes of a PDF, an Office file or a mailbox, pictures and all."""

_log = logging.getLogger(__name__)

_SUFFIXES: dict[Format, str] = {
    "pdf": ".pdf",
    "word": ".docx .docm .dotx",
    "slides": ".pptx .pptm .ppsx",
    "mail": ".eml .mbox",
    "html": ".html .htm .xhtml",
    "markdown": ".md .markdown .rmd .qmd",
    "mdx": ".mdx",
    "notebook": ".ipynb",
    "rst": ".rst",
    "delimited": ".csv .tsv .tab",
    "json": ".json .jsonl .ndjson",
    "workbook": ".xlsx .xlsm",
    "parquet": ".parquet",
    "tmx": ".tmx",
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_SAVED_AS = {".doc": ".docx", ".rtf": ".docx", ".odt": ".docx", ".ppt": ".pptx", ".odp": ".pptx", ".msg": ".eml"}
_DOCUMENT_BEGINNINGS: dict[Format, re.Pattern[bytes]] = {
    "pdf": re.compile(rb"%PDF-\d\.\d"),
    "word": re.compile(rb"PK\x03\x04.{0,20000}?word/(?:_rels/)?document", re.DOTALL),
    "html": re.compile(rb"(?:\xef\xbb\xbf)?" + PAGE_START.encode(), re.DOTALL | re.IGNORECASE),
    "mail": re.compile(rb"(?i)(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*+)*?(?:MIME-Version|Message-ID):"),
}
_TABLE_BEGINNINGS: dict[Format, re.Pattern[str]] = {
    "wikipedia": re.compile(r"\s*(<\?xml[^>]*>\s*)?<mediawiki\b"),
    "tmx": re.compile(r"(?:\s*+<[?!][^>]*+>)*+\s*<tmx\b"),
    "json": re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:'),
}
# These may begin with a page, as a file of scraped pages does, or hold one, and still be what their names say.
_NO_DOCUMENTS = (".txt", ".xls", ".ppt", ".zip")
_TEXT_SUFFIX = re.compile(r"|\.(te?xt|adoc|asciidoc|org|wiki|\d+)")
_JUDGED_BYTES = 1 << 16
_READ_AT_ONCE = 1 << 20
_LISTED = 20

# What R, pandas, spreadsheets and databases write for no value. As a user, it would join all guests into one.
_ABSENT = {"", "NA", "N/A", "#N/A", "NaN", "nan", "NaT", "<NA>", "None", "NULL", "null", "\\N"}


class PassageTable(Table):
    """A document, with a row for each passage."""

    def __init__(self, source: Source, passages: Iterable[Passage]) -> None:
        rows = (
            (f"{source.relative}#{number}", source.relative, passage.heading, passage.page, passage.text)
            for number, passage in enumerate(passages, 1)
        )
        super().__init__(source.name, ["id", "source", "heading", "page", TEXT], rows)


class InputFile:
    """An open file. One of its methods may be called, once."""

    def __init__(self, source: Source, stream: io.BufferedReader, options: ReadingOptions) -> None:
        self.source, self.stream, self._options = source, stream, options
        self.format = self._format()

    @functools.cached_property
    def head(self) -> str:
        """The text of its first bytes. If they are not text, that is reported when it is read."""
        try:
            text = codecs.getincrementaldecoder(self._options.encoding)().decode(self.stream.peek())
        except UnicodeError:
            return ""
        return re.sub(r"\r\n?", "\n", text.lstrip("\ufeff"))

    @functools.cached_property
    def split(self) -> Split | None:
        """How it is best cut; None for a table. With `options.paragraphs`, a paragraph counts as a line."""
        if self.format != "text":
            return "passages" if self.format in DOCUMENTS else None
        return "passages" if not self._options.paragraphs and is_prose(self.head[:SAMPLE]) else "lines"

    def decoded(self) -> contextlib.AbstractContextManager[io.TextIOWrapper]:
        return plain_text.decoded(self.stream, self.source, self._options.encoding)

    def text(self, processes: int = 1) -> Iterator[str]:
        """All its text in bounded parts. A newline ends a line of text, a paragraph of a document or a cell."""
        if self.format in DOCUMENTS:
            yield from (block.text.replace("\n", " ") + "\n" for block in self._blocks())
        elif self.format == "text":
            with self.decoded() as text:
                yield from plain_text.blocks(text, self._options.paragraphs)
        else:
            # Unlike another table's cell, an article is many passages, one a line.
            line_break = "\n" if self.format == "wikipedia" else " "
            for table in self.tables(processes):
                places = table.text_columns(self._options.text_column)
                for row in table.rows:
                    yield from (cell.replace("\n", line_break) + "\n" for cell in cell_texts(row, places))

    def passages(self, split: Split | None = None, earlier: Collection[str] = ()) -> Iterator[Passage]:
        """Cut a document or plain text, as `self.split` says unless told. `earlier` is as for `passages_of`."""
        split = split or self.split
        if self.format in DOCUMENTS:
            yield from headed(self._blocks()) if split == "lines" else passages_of(self._blocks(), earlier)
            return
        self._require_text()
        with self.decoded() as text:
            if split == "passages" and not self._options.paragraphs:
                yield from passages_of(prose_blocks(plain_text.blocks(text, paragraphs=False)), earlier)
            else:
                yield from map(Passage, plain_text.passages(self.source.name, text, self._options.paragraphs))

    def tables(self, processes: int = 1) -> Iterator[Table]:
        """Yield its tables, whose rows are streamed: use each before taking the next. Plain text gives its lines."""
        return filter(None, self._tables(processes))

    def _tables(self, processes: int) -> Iterator[Table]:
        source, kind, options = self.source, self.format, self._options
        if kind in DOCUMENTS:
            yield PassageTable(source, self.passages())
        elif kind == "text":
            yield Table(source.name, [TEXT], ((line.text,) for line in self.passages("lines")))
        elif kind in ("workbook", "parquet", "tmx"):
            with source.seekable(self.stream) as file:
                if kind == "workbook":
                    yield from workbook_tables(source, file, options)
                else:
                    yield TmxTable(source, file) if kind == "tmx" else ParquetTable(source, file, options.encoding)
        else:
            with self.decoded() as text:
                if kind == "wikipedia":
                    yield wikipedia_table(source, text, processes)
                else:
                    yield json_table(source, text, options) if kind == "json" else self._delimited(text)

    def _delimited(self, text: io.TextIOWrapper) -> Table:
        table = delimited_table(self.source.name, text, self._options, "\t" if self.format == "tabbed" else None)
        is_wanted = self.source.named or self._options.named_columns
        if table and len(table.columns) > 1 and not (is_wanted or table.worded_columns()):
            raise NoCorpusError(self.source.name, "is a table with no words", "")
        return table

    def _format(self) -> Format:
        source = self.source
        start = self.stream.peek()[:_JUDGED_BYTES]
        suffix = self.source.suffix
        if source.plain:
            return "text"
        if start.startswith(rb"{\rtf") or (suffix in _SAVED_AS and b"\0" in start):
            advice = f"Save it as {_SAVED_AS.get(suffix, '.docx')}."
            raise NoCorpusError(source.name, "is in a format that is not read", advice)
        if not source.named and (sidecar := sidecar_kind(source)):
            raise NoCorpusError(source.name, f"is {sidecar}", "Name it to have it read.")
        if suffix in _BY_SUFFIX:
            return _BY_SUFFIX[suffix]
        if start.startswith(b"PAR1\x15"):
            return "parquet"
        head = self.head[:_JUDGED_BYTES]
        documents = () if suffix.startswith(_NO_DOCUMENTS) else _DOCUMENT_BEGINNINGS.items()
        kinds = [kind for kind, beginning in documents if beginning.match(start)]
        kinds += [kind for kind, beginning in _TABLE_BEGINNINGS.items() if beginning.match(head)]
        if kinds:
            return kinds[0]
        # Nothing marks CSV but its name, or the user's asking for one of its columns.
        if self._options.named_columns and source.named:
            return "delimited"
        lines = io.StringIO(head).readlines()[: -1 if len(start) == _JUDGED_BYTES else None]
        return "tabbed" if not self._options.paragraphs and is_table(lines, self._options) else "text"

    def _require_text(self) -> None:
        """Refuse a program, a log or a calendar in a folder: training takes their lines, but they are no documents."""
        is_text = _TEXT_SUFFIX.fullmatch(self.source.suffix) and not self.stream.peek().startswith((b"#!", b"<?"))
        if not (self.source.named or is_text):
            raise NoCorpusError(self.source.name, "is no document, table or text file", "Name it to have it read.")

    def _blocks(self) -> list[Block]:
        """Read a document whole, so that it gives all its text or raises `NoCorpusError` and gives none."""
        name, kind = self.source.name, self.format
        try:
            if kind == "pdf":
                blocks, scanned = pdf_blocks(self._content(LARGEST_FILE))
                if scanned:
                    _log.warning("In %s, only a picture is on %s. Any text in it is left out.", name, _pages(scanned))
                return blocks
            if kind == "mail":
                blocks, attachments = mail_blocks(self._content(LARGEST_FILE))
                if attachments:
                    _log.info("What is attached to %s is left out: %s.", name, ", ".join(attachments[:_LISTED]))
                return blocks
            if kind in ("word", "slides"):
                return (word_blocks if kind == "word" else slide_blocks)(self._content(LARGEST_FILE))
            text = self._characters(self._content(limits.LONGEST_TEXT))
            if kind in ("markdown", "mdx"):
                return markdown_blocks(text, is_mdx=kind == "mdx")
            return {"html": html_blocks, "notebook": notebook_blocks, "rst": rst_blocks}[kind](text)
        except UnreadableError as error:
            raise NoCorpusError(name, error.reason, error.advice) from error

    def _content(self, most: int) -> bytes:
        content = io.BytesIO()
        while content.write(self.stream.read(_READ_AT_ONCE)):
            if content.tell() > most:
                raise UnreadableError(f"is larger than {most:,} bytes", "Split it into several documents.")
        return content.getvalue()

    def _characters(self, content: bytes) -> str:
        """Decode a document. A page that declares its encoding is read as a browser reads it."""
        from w3lib.encoding import html_body_declared_encoding, html_to_unicode, read_bom

        if self.format == "html" and (read_bom(content)[0] or html_body_declared_encoding(content)):
            return html_to_unicode(None, content)[1]
        with plain_text.decoded(io.BufferedReader(io.BytesIO(content)), self.source, self._options.encoding) as text:
            return text.read()


@contextlib.contextmanager
def opened(source: Source, options: ReadingOptions) -> Iterator[InputFile]:
    with source.open() as stream:
        yield InputFile(source, stream, options)


def read_tables(sources: Iterable[Source], options: ReadingOptions) -> Iterator[Table]:
    with Skipped() as skipped:
        for source in sources:
            with skipped.if_no_corpus(source), opened(source, options) as file:
                yield from file.tables()


def read_file(file: str | os.PathLike[str], options: ReadingOptions) -> Iterator[Table]:
    return read_tables(find_sources([file]), options)


def read_text(sources: Iterable[Source], options: ReadingOptions, processes: int = 1) -> Iterator[str]:
    """All the text, as training takes it. In a table of events, a line is one user's items."""
    if options.event_columns:
        yield from sequences(read_tables(sources, options), options)
        return
    with Skipped() as skipped:
        for source in sources:
            with skipped.if_no_corpus(source), opened(source, options) as file:
                yield from file.text(processes)


def format_of(source: Source, options: ReadingOptions) -> Format | None:
    """Recognise a file's format. None for one that is no corpus, and for a pipe, which would lose what was read."""
    if source.stamp:
        with contextlib.suppress(NoCorpusError), opened(source, options) as file:
            return file.format
    return None


def _pages(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in itertools.groupby(enumerate(numbers), lambda at: at[1] - at[0])]
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_LISTED]]
    return f"page{'s' * (len(numbers) > 1)} {', '.join(ranges)}{' and others' * (len(runs) > _LISTED)}"


def sequences(tables: Iterable[Table], options: ReadingOptions) -> Iterator[str]:
    times = TimeColumn(options.time_format)
    # A database with no name is a temporary file, in which any number of events can be sorted.
    with contextlib.closing(sqlite3.connect("", check_same_thread=False)) as database:
        try:
            # Only the last time may show how all are to be read, so each is kept under every reading.
            database.execute(f"CREATE TABLE events (user, item, {', '.join(f'time{at}' for at in READINGS)})")
            insert = f"INSERT INTO events VALUES (?, ?{', ?' * len(READINGS)})"
            for table in tables:
                database.executemany(insert, _events(table, options, times))
            ordered = database.execute(f"SELECT user, item FROM events ORDER BY user, time{times.reading()}, rowid")
            for _, events in itertools.groupby(ordered, itemgetter(0)):
                yield " ".join(item for _, item in events) + "\n"
        except sqlite3.OperationalError as error:
            raise InputError(f"Cannot sort the events: {error}. Set TMPDIR to a folder with room for them.") from error


def _events(table: Table, options: ReadingOptions, times: TimeColumn) -> Iterator[tuple[Any, ...]]:
    users = table.column(options.user_column or "", "--user-column")
    items = table.column(options.item_column or "", "--item-column")
    when = table.column(options.time_column, "--time-column") if options.time_column else None
    skipped: dict[str, list[int]] = {}
    untimed = [None] * len(READINGS)
    for number, row in enumerate(table.rows, 1):
        user, item = _id_in(row[users]), _id_in(row[items])
        time = None if when is None else as_text(row[when]).strip()
        if user in _ABSENT:
            lacking = "user"
        elif not item:
            lacking = "item"
        elif time in _ABSENT:
            lacking = "time"
        else:
            yield user, item, *(untimed if time is None else times.read(time, table.name, number))
            continue
        skipped.setdefault(lacking, [0, number])[0] += 1
    for lacking, (count, first) in skipped.items():
        counted = f"{count:,} row{'s' * (count > 1)}"
        _log.warning("Skipped %s of %s with no %s. The first is record %s.", counted, table.name, lacking, f"{first:,}")


def _id_in(cell: Any) -> str:
    return JOINER.join(unicodedata.normalize("NFC", as_text(cell).encode(errors="replace").decode()).split())
