"""HTML as a browser shows it, without the parts that only lead to other pages."""

import re
from collections.abc import Mapping

from wordkin.records.documents.passages import Block, UnreadableError
from wordkin.records.documents.wrapping import joined

DEEPEST = 5_000
"""Elements within each other. Old pages that never close their tags get into the hundreds."""

UNSEEN = {"script", "style", "template", "noscript", "noembed", "noframes", "iframe", "object", "svg", "canvas"}
UNSEEN |= {"audio", "video", "select", "datalist", "textarea", "button", "annotation", "rt", "rp", "title", "nav"}

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _HEADINGS | {"p", "div", "pre", "blockquote", "address", "center", "hr", "figure", "figcaption", "body"}
_BLOCKS |= {"ul", "ol", "menu", "li", "dl", "dt", "dd", "table", "caption", "tr", "details", "summary", "dialog"}
_BLOCKS |= {"main", "article", "section", "aside", "header", "footer", "hgroup", "form", "fieldset", "legend"}
_CELLS = {"td", "th"}
_SPACES = {"img", "input", "button", "select", "textarea"}
_CONTENT = {"main", "article", "section", "blockquote", "figure"}
_CHROME_ROLES = {"navigation", "contentinfo", "search", "menu", "menubar", "toolbar"}
_CHROME_NAMES = {"nav", "navbar", "navigation", "navheader", "navfooter", "breadcrumb", "breadcrumbs", "footer"}
_CHROME_NAMES |= {"headerlink", "mw-editsection", "skip-link", "sr-only", "visually-hidden", "screen-reader-text"}
# A section is named for its subject, which may be navigation; and a page's classes say what it has, not what it is.
_NAMED_CHROME = {"div", "ul", "ol", "table", "span", "a"}
_HIDDEN_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
# The parser ignores these end tags while a div within is left open, which would hide the rest of the page.
_END_TAG, _END = re.compile(rb"</(nav|header|footer|aside|section|form|button|noscript)>", re.IGNORECASE), "end-of"
# These stand in a block until its white space has been collapsed.
_LINE_BREAK, _NEXT_CELL = "\0", "\1"
_FED_AT_ONCE = 1 << 16


def html_blocks(html: str) -> list[Block]:
    from lxml import etree

    page, content = _Page(), _END_TAG.sub(rb"<end-of name=\1 />\g<0>", html.encode())
    # No tree is built, and feeding lets a refusal stop the parser at once.
    parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True)
    for start in range(0, len(content) + 1, _FED_AT_ONCE):
        parser.feed(content[start : start + _FED_AT_ONCE])
    parser.close()
    return page.blocks


class _Page:
    """Takes the parser's events, and gathers the text into blocks."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._open: list[str] = []
        self._unseen: int | None = None
        """The depth of the open element whose text is left out."""
        self._banner: int | None = None
        """The depth of the open page header. Its blocks are taken back, unless it turns out to hold the title."""
        self._banner_start = 0
        self._banner_has_title = False
        self._contents = self._headings = self._preformatted = 0
        self._title: list[str] = []
        self._parts: list[str] = []
        self._gap = ""
        """What goes before the next text: a newline ends the block, and a tab begins a cell."""
        self._is_heading = self._is_code = self._in_row = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        depth = len(self._open)
        if depth >= DEEPEST:
            raise UnreadableError(f"has elements nested more than {DEEPEST:,} deep", "Close its tags.")
        if tag == _END:
            self._end_early(attributes.get("name", "").lower())
        self._open.append(tag)
        self._count(tag, 1)
        if self._unseen is not None:
            return
        if tag in _SPACES:
            self._parts.append(" ")
        if self._is_unseen(tag, attributes):
            self._unseen = depth
        elif tag in _CELLS:
            self._gap = "\t" if self._in_row else "\n"
        elif tag == "br":
            self._parts.append("\n" if self._preformatted else _LINE_BREAK)
        elif tag in _BLOCKS:
            # A cell's first paragraph stays in its row.
            self._gap = "\t" if self._gap == "\t" and tag in ("p", "div") else "\n"
            self._in_row &= tag != "tr"
            self._banner_has_title |= tag == "h1"
            if self._banner is None and not self._contents and (tag == "header" or attributes.get("role") == "banner"):
                self._end_block()
                self._banner, self._banner_start, self._banner_has_title = depth, len(self.blocks), False

    def end(self, tag: str) -> None:
        self._count(self._open.pop(), -1)
        if self._unseen is None and tag in _BLOCKS:
            self._gap = "\n"
        self._leave(len(self._open))

    def data(self, text: str) -> None:
        if self._unseen is not None:
            if self._open[self._unseen] == "title":
                self._title.append(text)
            return
        if not text.isspace():
            if self._gap == "\n":
                self._end_block()
            elif self._gap:
                self._parts.append(_NEXT_CELL)
            self._gap, self._is_heading, self._is_code = "", self._headings > 0, self._preformatted > 0
            self._in_row = True
        self._parts.append(text)

    def close(self) -> None:
        self._end_block()
        title = " ".join("".join(self._title).split())
        if title and self.blocks and not any(block.is_heading for block in self.blocks):
            self.blocks.insert(0, Block(title, is_heading=True))

    def _count(self, tag: str, step: int) -> None:
        if tag in _CONTENT:
            self._contents += step
        elif tag in _HEADINGS:
            self._headings += step
        elif tag == "pre":
            self._preformatted += step

    def _is_unseen(self, tag: str, attributes: Mapping[str, str]) -> bool:
        if tag in UNSEEN:
            # The headings of an accordion are buttons.
            return tag != "button" or not self._headings
        if (tag == "footer" and not self._contents) or (tag == "dialog" and "open" not in attributes):
            return True
        # A page that hides itself whole is shown by a script.
        if not attributes or tag in ("html", "body"):
            return False
        names = f"{attributes.get('class', '')} {attributes.get('id', '')}".lower().split()
        return (
            attributes.get("hidden", "until-found") != "until-found"
            or attributes.get("role") in _CHROME_ROLES
            or bool(_HIDDEN_STYLE.search(attributes.get("style", "")))
            or (tag in _NAMED_CHROME and "section" not in names and not _CHROME_NAMES.isdisjoint(names))
        )

    def _end_early(self, tag: str) -> None:
        for depth in (self._unseen, self._banner):
            if depth is not None and self._open[depth] == tag and tag not in self._open[depth + 1 :]:
                self._leave(depth)

    def _leave(self, depth: int) -> None:
        if depth == self._unseen:
            self._unseen = None
        if depth == self._banner:
            self._end_block()
            self._banner = None
            if not self._banner_has_title:
                del self.blocks[self._banner_start :]

    def _end_block(self) -> None:
        text, self._parts = "".join(self._parts).replace("\xad", ""), []
        if not self._is_code:
            text = "\n".join(filter(None, map(_collapsed, text.split(_LINE_BREAK))))
        if text.strip():
            self.blocks.append(Block(text.strip(), self._is_heading))


def _collapsed(line: str) -> str:
    cells = (
        joined([*filter(None, (" ".join(part.split()) for part in cell.split("\n")))])
        for cell in line.split(_NEXT_CELL)
    )
    return "\t".join(filter(None, cells))
