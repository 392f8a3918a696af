"""Cutting a text that comes as a string, just as a file with that text is cut."""

import re
from collections.abc import Collection
from typing import Literal

from wordkin.errors import InputError, require_one_of
from wordkin.records.documents.html import PAGE_START, html_blocks
from wordkin.records.documents.markdown import markdown_blocks
from wordkin.records.documents.passages import Passage, passages_of
from wordkin.records.documents.prose import SAMPLE, prose_blocks
from wordkin.text.markup import without_markup

TextFormat = Literal["text", "markdown", "html"]

_PAGE_START = re.compile(PAGE_START, re.DOTALL | re.IGNORECASE)
_FRAGMENT_START = re.compile(r"\s*<(?:p|div|h[1-6]|ul|ol|table|article|section|main)[\s>]", re.IGNORECASE)
_MARKDOWN_HEADING = re.compile(r"^#{1,6}[ \t]+\S|\S *\n={3,} *$", re.MULTILINE)


def split_text(text: str, format: TextFormat | None = None, earlier: Collection[str] = ()) -> list[Passage]:
    """Cut a text into passages.

    With no format, it is HTML if it begins like a page or is mostly tags, and Markdown if it has headings.
    """
    try:
        text.encode()
    except UnicodeError:
        raise InputError("The text holds half of a surrogate pair. Remove it.", "text") from None
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    format = format or _format_of(text)
    require_one_of(TextFormat, format=format)
    if format == "text":
        return list(passages_of(prose_blocks([text]), earlier))
    return list(passages_of(html_blocks(text) if format == "html" else markdown_blocks(text), earlier))


def _format_of(text: str) -> TextFormat:
    if _PAGE_START.match(text):
        return "html"
    # Markdown may hold HTML, and often begins with some.
    if _MARKDOWN_HEADING.search(text):
        return "markdown"
    sample = text[:SAMPLE]
    return "html" if _FRAGMENT_START.match(text) or 2 * len(without_markup(sample)) < len(sample) else "text"
