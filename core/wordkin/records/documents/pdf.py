"""A PDF's lines of text and its bookmarks, from PDFium."""

import contextlib
import ctypes
import math
import threading
import unicodedata
from typing import Any

from wordkin import lazy
from wordkin.errors import WordkinError
from wordkin.extras import require
from wordkin.records import limits
from wordkin.records.documents.pages import SOFT_HYPHEN, Bookmark, Line, Page, without_margins
from wordkin.records.documents.passages import Block, UnreadableError
from wordkin.records.documents.reflow import page_blocks

# PDFium may be used by only one thread at a time, even for different files.
_LOCK = threading.Lock()
# PDFium puts U+0002 for a hyphen that ends a line, with no line break after it.
_LINE = lazy.pattern(r"[^\s\x02](?:[^\r\n\x02]*[^\s\x02])?\x02?")
_HYPHEN = lazy.pattern(r"[\w\p{M}][-‐\xad]|.\x02")
_UNREADABLE = lazy.pattern(r"[\p{Cc}\p{Co}\p{Cs}\ufffd-\uffff\xad]")
# Fonts often name a glyph by its ligature, its Arabic letter form, or the radical that looks the same.
_GLYPH_FORMS = lazy.pattern(r"[\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+")
_LINES_OF_A_STAMP = 5


def pdf_blocks(content: bytes) -> tuple[list[Block], list[int]]:
    """The text, and the numbers of the pages that are only pictures."""
    try:
        pdfium = require("pypdfium2", "It")
    except WordkinError as error:
        raise UnreadableError(f"is a PDF. {error}", "") from error
    try:
        with _LOCK, contextlib.closing(pdfium.PdfDocument(content)) as document:
            pages = _pages(pdfium.raw, document)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UnreadableError("is an encrypted PDF", "Save a copy without the password.") from error
        raise UnreadableError("is damaged, or is not a PDF", "Download or export it again.") from error
    pages = without_margins(pages)
    scanned = [page.number for page in pages if page.has_picture and not page.lines]
    if not any(page.lines for page in pages):
        reason = "is a scanned PDF, with no text" if scanned else "is a PDF with no text"
        raise UnreadableError(reason, "Have its text recognised first, for example by OCRmyPDF.")
    return page_blocks(pages), scanned


def _pages(raw: Any, document: Any) -> list[Page]:
    pages, characters = [], 0
    for index in range(len(document)):
        with contextlib.closing(document[index]) as page, contextlib.closing(page.get_textpage()) as text:
            if (characters := characters + text.count_chars()) > limits.LONGEST_TEXT:
                raise UnreadableError(f"has more than {limits.LONGEST_TEXT:,} characters", "Split it.")
            lines = _lines(raw, text.raw)
            has_picture = len(lines) <= _LINES_OF_A_STAMP and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            pages.append(Page(index + 1, page.get_height() or 1, lines, has_picture))
    for bookmark in document.get_toc():
        destination, title = bookmark.get_dest(), _plain(bookmark.get_title())
        if title and destination and (index := destination.get_index()) is not None and index < len(pages):
            pages[index].bookmarks.append(Bookmark(title, _height(raw, destination)))
    return pages


def _height(raw: Any, destination: Any) -> float:
    has, values = [ctypes.c_int() for _ in range(3)], [ctypes.c_float() for _ in range(3)]
    raw.FPDFDest_GetLocationInPage(destination, *has, *values)
    return values[1].value if has[1] else math.inf


def _lines(raw: Any, page: Any) -> list[Line]:
    # Asking for the whole text at once would leave out some characters, and so lose the others' places.
    codes = (raw.FPDFText_GetUnicode(page, index) for index in range(raw.FPDFText_CountChars(page)))
    characters = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
    lines = []
    for found in _LINE.finditer(characters):
        if text := _plain(found[0]):
            # A line may begin with a raised number or a large initial, so it is measured in the middle too.
            start, middle = _place(raw, page, found.start()), found.start() + len(found[0]) // 2
            while characters[middle] == " ":
                middle += 1
            _, height, size = _place(raw, page, middle)
            if _HYPHEN.search(found[0][-2:]):
                text = text.rstrip("-‐") + SOFT_HYPHEN
            lines.append(Line(text, start[0], height, size))
    return lines


def _place(raw: Any, page: Any, index: int) -> tuple[float, float, float]:
    """A character's distance along and across the direction of its text, and its size."""
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    raw.FPDFText_GetCharOrigin(page, index, x, y)
    raw.FPDFText_GetMatrix(page, index, matrix)
    scale = math.hypot(matrix.a, matrix.b) or 1
    cos, sin = matrix.a / scale, matrix.b / scale
    size = abs(raw.FPDFText_GetFontSize(page, index)) * scale
    place = x.value * cos + y.value * sin, y.value * cos - x.value * sin, size
    return place if math.isfinite(sum(place)) else (0, 0, 0)


def _plain(text: str) -> str:
    text = " ".join(text.split())
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        text = _GLYPH_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
    return _UNREADABLE.sub("", text).strip()
