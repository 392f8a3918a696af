"""Which files are documents, and their text."""

import io
import itertools
import logging
import re
from typing import Literal

from wordkin.records import limits, plain_text
from wordkin.records.documents.html import html_blocks
from wordkin.records.documents.markdown import markdown_blocks
from wordkin.records.documents.passages import Block, UnreadableError
from wordkin.records.documents.pdf import pdf_blocks
from wordkin.records.documents.word import word_blocks
from wordkin.records.sources import NoCorpusError, Source

DocumentFormat = Literal["pdf", "word", "html", "markdown"]
LARGEST_FILE = 1_000_000_000
"""Bytes of a PDF or a Word document, pictures and all."""
PAGE_START = r"\s*+(?:<\?xml[^>]{0,200}>\s*+)?(?><!--.{0,2000}?-->\s*+){0,3}<(?:!doctype\s+html|html|head|body)[\s>]"

_log = logging.getLogger(__name__)

_SUFFIXES: dict[str, DocumentFormat] = {
    ".pdf": "pdf",
    **dict.fromkeys((".docx", ".docm", ".dotx"), "word"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
}
_BEGINNINGS: dict[DocumentFormat, re.Pattern[bytes]] = {
    "pdf": re.compile(rb"%PDF-\d\.\d"),
    "word": re.compile(rb"PK\x03\x04.{0,20000}?word/(?:_rels/)?document", re.DOTALL),
    "html": re.compile(rb"(?:\xef\xbb\xbf)?" + PAGE_START.encode(), re.DOTALL | re.IGNORECASE),
}
# These may begin with a page, as a file of scraped pages does, or hold one, and still be what their names say.
_OTHER_SUFFIXES = (".txt", ".csv", ".tsv", ".tab", ".xls", ".ppt", ".zip")
# The container of Office 97, in which newer versions still keep a file that has a password.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_READ_AT_ONCE = 1 << 20
_LISTED_RANGES = 20


def document_format(source: Source, stream: io.BufferedReader) -> DocumentFormat | None:
    """None if the file is no document. One of a kind that cannot be read raises `NoCorpusError`."""
    head, suffix = stream.peek(), source.suffix
    if (suffix == ".doc" and head.startswith(_COMPOUND_FILE)) or head.startswith(rb"{\rtf"):
        raise NoCorpusError(source, "is in an old Word format", "Save it as .docx.")
    if suffix in _SUFFIXES or suffix.startswith(_OTHER_SUFFIXES):
        return _SUFFIXES.get(suffix)
    return next((kind for kind, beginning in _BEGINNINGS.items() if beginning.match(head)), None)


def document_blocks(kind: DocumentFormat, source: Source, stream: io.BufferedReader, encoding: str) -> list[Block]:
    """A document is read whole, so it gives all its text or raises `NoCorpusError` and gives none."""
    try:
        content = _content(stream, LARGEST_FILE if kind in ("pdf", "word") else limits.LONGEST_TEXT)
        if kind == "pdf":
            blocks, scanned = pdf_blocks(content)
            if scanned:
                _log.warning(
                    "In %s, only a picture is on %s. Any text in it is left out.", source.name, _pages(scanned)
                )
            return blocks
        if kind == "word":
            if content.startswith(_COMPOUND_FILE):
                raise UnreadableError("has a password, or is in an old Word format", "Save it as .docx without one.")
            return word_blocks(content)
        if kind == "html":
            return html_blocks(_declared(content) or _decoded(content, source, encoding))
        return markdown_blocks(_decoded(content, source, encoding))
    except UnreadableError as error:
        raise NoCorpusError(source, error.reason, error.advice) from error


def _content(stream: io.BufferedReader, most: int) -> bytes:
    content = io.BytesIO()
    while content.write(stream.read(_READ_AT_ONCE)):
        if content.tell() > most:
            raise UnreadableError(f"is larger than {most:,} bytes", "Split it into several documents.")
    return content.getvalue()


def _declared(page: bytes) -> str | None:
    """A page in the encoding that it declares, as a browser reads it."""
    from w3lib.encoding import html_body_declared_encoding, html_to_unicode, read_bom

    return html_to_unicode(None, page)[1] if read_bom(page)[0] or html_body_declared_encoding(page) else None


def _decoded(content: bytes, source: Source, encoding: str) -> str:
    with plain_text.decoded(io.BufferedReader(io.BytesIO(content)), source, encoding) as text:
        return text.read()


def _pages(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in itertools.groupby(enumerate(numbers), lambda at: at[1] - at[0])]
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_LISTED_RANGES]]
    more = " and others" if len(runs) > _LISTED_RANGES else ""
    return f"page{'s' if len(numbers) > 1 else ''} {', '.join(ranges)}{more}"
