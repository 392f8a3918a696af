"""Word's docx files, as they read with all tracked changes accepted."""

import io
import posixpath
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field

from wordkin.records.documents.passages import Block, UnreadableError

LARGEST_PART = 200_000_000
"""Bytes of XML, unpacked. A thousand pages have about a tenth of that."""
DEEPEST = 250

# A fallback repeats a text box for old programs, and the last three hold the formatting from before a tracked change.
_UNSEEN = {"del", "moveFrom", "rt", "Fallback", "pPrChange", "rPrChange", "trPrChange"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = ("footnote", "endnote")
_HEADING_STYLE, _CONTENTS_STYLE = re.compile(r"heading ?\d|title"), re.compile(r"toc ?\d")
_BODY_LEVEL = "9"
_LONGEST_INHERITANCE = 20
_FED_AT_ONCE = 1 << 16


def word_blocks(content: bytes) -> list[Block]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            relations, reader = _Relations(), _Reader()
            _parse(archive, "_rels/.rels", relations)
            main = relations.targets["officeDocument"].lstrip("/")
            for name in ("styles.xml", "footnotes.xml", "endnotes.xml"):
                if (part := posixpath.join(posixpath.dirname(main), name)) in archive.namelist():
                    _parse(archive, part, reader)
            _parse(archive, main, reader)
            return reader.blocks
    except (UnreadableError, MemoryError):
        raise
    # The archive, each decompressor and the parser have exception classes of their own.
    except Exception as error:
        raise UnreadableError("is damaged, or is not a Word document", "Open it in Word and save it again.") from error


class _Relations:
    def __init__(self) -> None:
        self.targets: dict[str, str] = {}

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.targets[posixpath.basename(attributes.get("Type", ""))] = attributes.get("Target", "")

    def close(self) -> None:
        pass


@dataclass
class _Paragraph:
    """Also a style, which is a paragraph's properties under a name."""

    parts: list[str] = field(default_factory=list)
    style: str = ""
    level: str | None = None
    name: str = ""
    after: list[Block] = field(default_factory=list)
    """Its text boxes and footnotes."""


class _Reader:
    """Takes the parser's events for the styles, then the notes, then the document."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._styles: dict[str, _Paragraph] = {}
        self._notes: dict[tuple[str, str], list[Block]] = {}
        self._open: list[str] = []
        self._paragraphs: list[_Paragraph] = []
        self._outputs = [self.blocks]
        """Where an ended paragraph goes: the document, or the open note, row or text box."""
        self._unseen: int | None = None

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._open.append(tag := _local(tag))
        if len(self._open) > DEEPEST:
            raise UnreadableError(f"has elements nested more than {DEEPEST} deep", "Save it again from Word.")
        if self._unseen is not None:
            return
        given = {_local(name): value for name, value in attributes.items()} if attributes else {}
        if tag in _UNSEEN:
            self._unseen = len(self._open)
        elif tag in ("p", "style"):
            self._paragraphs.append(_Paragraph())
            if "styleId" in given:
                self._styles[given["styleId"]] = self._paragraphs[-1]
        elif tag in _NOTES:
            self._outputs.append(self._notes.setdefault((tag, given.get("id", "")), []))
        elif tag in ("tr", "txbxContent"):
            self._outputs.append([])
        elif self._paragraphs:
            self._apply(tag, given, self._paragraphs[-1])

    def _apply(self, tag: str, given: dict[str, str], paragraph: _Paragraph) -> None:
        value = given.get("val", "")
        if tag in _CHARACTERS and self._open[-2] == "r":
            paragraph.parts.append(_CHARACTERS[tag])
        elif tag in ("pStyle", "basedOn"):
            paragraph.style = value
        elif tag == "outlineLvl":
            paragraph.level = value
        elif tag == "name":
            paragraph.name = value.lower()
        elif tag == "vanish" and self._open[-3:-1] == ["r", "rPr"] and value not in ("0", "false", "off"):
            self._unseen = len(self._open) - 2
        elif tag.endswith("noteReference"):
            paragraph.after += self._notes.pop((tag.removesuffix("Reference"), given.get("id", "")), [])

    def data(self, text: str) -> None:
        if self._unseen is None and self._open[-1] == "t" and self._paragraphs:
            self._paragraphs[-1].parts.append(text)

    def end(self, _: str) -> None:
        depth, tag = len(self._open), self._open.pop()
        if self._unseen is not None:
            self._unseen = None if depth == self._unseen else self._unseen
        elif tag in ("p", "style"):
            self._outputs[-1] += self._ended(self._paragraphs.pop())
        elif tag in _NOTES:
            self._outputs.pop()
        elif tag == "txbxContent":
            boxed = self._outputs.pop()
            (self._paragraphs[-1].after if self._paragraphs else self._outputs[-1]).extend(boxed)
        elif tag == "tr":
            cells = self._outputs.pop()
            # A table with headings in it only lays out the page.
            is_row = cells and not any(cell.is_heading for cell in cells)
            self._outputs[-1] += [Block("\t".join(cell.text for cell in cells))] if is_row else cells

    def close(self) -> None:
        pass

    def _ended(self, paragraph: _Paragraph) -> list[Block]:
        lineage = [paragraph]
        while lineage[-1].style and len(lineage) < _LONGEST_INHERITANCE:
            style = lineage[-1].style
            lineage.append(self._styles.get(style) or _Paragraph(name=style.lower()))
        text = "".join(paragraph.parts).replace("\xad", "").strip()
        if not text or any(_CONTENTS_STYLE.fullmatch(one.name) for one in lineage):
            return paragraph.after
        levels = ("0" if _HEADING_STYLE.fullmatch(one.name) else one.level for one in lineage)
        return [Block(text, is_heading=next(filter(None, levels), _BODY_LEVEL) != _BODY_LEVEL), *paragraph.after]


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _parse(archive: zipfile.ZipFile, part: str, target: _Relations | _Reader) -> None:
    from lxml import etree

    # The archive gives no more bytes than it declares.
    if archive.getinfo(part).file_size > LARGEST_PART:
        raise UnreadableError(f"unpacks to more than {LARGEST_PART:,} bytes", "Split it into several documents.")
    parser = etree.XMLParser(target=target, resolve_entities=False)
    with archive.open(part) as stream:
        while chunk := stream.read(_FED_AT_ONCE):
            parser.feed(chunk)
    parser.close()
