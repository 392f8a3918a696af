"""What Word and PowerPoint files share: a zip of XML parts, formulas, symbols and numbered lists."""

import contextlib
import io
import itertools
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from wordkin import lazy
from wordkin.records.documents.passages import Block, UnreadableError, shifted

LARGEST_XML = 200_000_000
"""Bytes of all the parts that are read, unpacked. A thousand pages have about a tenth of that."""
# The container of Office 97, in which newer versions still keep a file that has a password.
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_APART = "\0"
"""Becomes a space if it stands between letters or digits, so that 1 and a half is not 11/2."""

_etree = lazy.module("lxml.etree")

_WITHOUT_NAMESPACES = b"""<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
<template match="*">
<element name="{local-name()}" namespace=""><apply-templates select="@*|node()"/></element></template>
<template match="@*"><attribute name="{local-name()}"><value-of select="."/></attribute></template>
</stylesheet>"""
# The Symbol font draws these for the codes of other characters, either plain or moved up by 0xF000.
_SYMBOLS = dict(
    zip(
        b"ABGDEZHQIKLMNXOPRSTUFCYWabgdezhqiklmnxoprVstufcywjJ-\xa2\xa3\xa5\xac\xae\xb2\xb3\xb4\xb6\xb7\xb8\xb9\xbb\xd6\xd7",
        "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩαβγδεζηθικλµνξοπρςστυφχψωϕϑ−′≤∞←→″≥×∂•÷≠≈√⋅",
        strict=True,
    )
)
_TICKS = {0x6F: "☐", 0xA8: "☐", 0xFB: "✗", 0xFC: "✓", 0xFD: "☒", 0xFE: "☑", 0xE0: "→"}
_PRIVATE = re.compile("[\uf020-\uf0ff]")
_ROMAN = dict(
    zip(
        [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1],
        ["m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"],
        strict=True,
    )
)
_APART_WITHIN_A_WORD = re.compile(r"(?<=\w)\0+(?=\w)")
_ONE_TERM = re.compile(r"[\w.,]*|\([^()]*\)")


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._room = archive, LARGEST_XML
        self._simplify = _etree.XSLT(_etree.XML(_WITHOUT_NAMESPACES))
        [self.main] = self.related("", "officeDocument").values()
        self.title = self.part("docProps/core.xml").findtext("title", "")

    def part(self, name: str) -> Any:
        """A part's XML, without the namespaces, in which the dialects differ. A missing part is empty."""
        if name not in self._archive.NameToInfo:
            return _etree.Element("missing")
        # The archive gives no more bytes than it declares.
        self._room -= self._archive.getinfo(name).file_size
        if self._room < 0:
            raise UnreadableError(f"unpacks to more than {LARGEST_XML:,} bytes", "Split it into several documents.")
        parser = _etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        root = _etree.XML(self._archive.read(name), parser)
        _etree.strip_elements(root, _etree.Entity, with_tail=False)
        return self._simplify(root).getroot()

    def beside(self, name: str) -> Any:
        return self.part(posixpath.join(posixpath.dirname(self.main), name))

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The names of the parts of one kind that a part refers to, by the ids of the references."""
        folder, name = posixpath.split(part)
        return {
            one.get("Id"): posixpath.normpath(posixpath.join(folder, one.get("Target"))).lstrip("/")
            for one in self.part(posixpath.join(folder, "_rels", f"{name}.rels"))
            if one.get("Type", "").endswith(f"/{kind}")
        }


@contextlib.contextmanager
def opened(content: bytes, kind: str, program: str) -> Iterator[Package]:
    if content.startswith(COMPOUND_FILE):
        raise UnreadableError(f"has a password, or is in an old {program} format", "Save it anew without one.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            yield Package(archive)
    except (UnreadableError, MemoryError):
        raise
    # The archive, each decompressor and the parser have exception classes of their own.
    except Exception as error:
        raise UnreadableError(f"is damaged, or is not {kind}", f"Open it in {program} and save it again.") from error


def line_of(runs: Iterable[tuple[str, str]]) -> str:
    """Join pieces of text, each given after its kind: superscript, subscript or any other. Digits of two kinds part."""
    parts = []
    for kind, alike in itertools.groupby(runs, key=lambda run: run[0]):
        text = "".join(text for _, text in alike)
        parts.append(shifted(text, up=kind == "superscript") if kind.endswith("script") else text)
        if len(parts) > 1 and parts[-2][-1:].isdecimal() and parts[-1][:1].isdecimal():
            parts[-1] = _APART + parts[-1]
    return _APART_WITHIN_A_WORD.sub(" ", "".join(parts)).replace(_APART, "").replace("\xad", "").strip()


def row_blocks(cells: list[list[Block]]) -> list[Block]:
    """A table's row as one line, with a tab between its cells. One with headings in it only lays out the page."""
    if any(block.level is not None for cell in cells for block in cell):
        return list(itertools.chain(*cells))
    text = "\t".join(" ".join(" ".join(block.text.split()) for block in cell) for cell in cells).rstrip()
    return [Block(text)] if text else []


def spelt(text: str, font: str | None) -> str:
    """Text in a font of symbols, as the characters that the font draws."""
    if font == "Symbol":
        codes = (ord(character) % 0xF000 for character in text)
        return "".join(_SYMBOLS.get(code, chr(code)) for code in codes)
    return _PRIVATE.sub(lambda found: _TICKS.get(ord(found[0]) % 0xF000, " ") if font == "Wingdings" else " ", text)


def numeral(number: int, form: str) -> str:
    """The number of a list's item, in a form such as lowerLetter or romanUcPeriod."""
    form, written = form.lower(), ""
    if form == "none":
        return ""
    if "roman" in form and 0 < number < 4_000:
        for value, letters in _ROMAN.items():
            times, number = divmod(number, value)
            written += letters * times
    elif re.search("letter|alpha", form) and 0 < number < 1_000:
        written = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    else:
        return f"{number:02}" if form == "decimalzero" else str(number)
    return written.upper() if re.search("upper|uc", form) else written


def formula(element: Any, is_hidden: Callable[[Any], bool]) -> str:
    """An equation on one line, as in (a+b)/2 or x²."""
    if element.tag == "r":
        return "" if is_hidden(element) else element.findtext("t", "")
    if element.tag.endswith("Pr") or element.tag == "del":
        return ""
    written = [(child.tag, formula(child, is_hidden)) for child in element]
    parts = dict(written)
    base, terms = parts.get("e", ""), [text for tag, text in written if tag in ("e", "mr")]
    scripts = _script(parts.get("sub", ""), up=False) + _script(parts.get("sup", ""), up=True)

    def sign(name: str, default: str) -> str:
        return str(next(iter(element.xpath(f"*/{name}/@val")), default))

    match element.tag:
        case "f":
            return f"{_APART}{_grouped(parts['num'])}/{_grouped(parts['den'])}{_APART}"
        case "sSup" | "sSub" | "sSubSup":
            return base + scripts
        case "sPre":
            return _APART + scripts + base
        case "rad":
            return f"{_APART}{_script(parts.get('deg', ''), up=True)}√({base})"
        case "nary":
            return f"{sign('chr', '∫')}{scripts} {base}"
        case "d":
            return sign("begChr", "(") + sign("sepChr", "|").join(terms) + sign("endChr", ")")
        case "m" | "mr" | "eqArr":
            return (", " if element.tag == "mr" else "; ").join(terms)
        case "func" | "limLow" | "limUpp":
            return " ".join(filter(None, parts.values()))
        case "oMath":
            return _APART + "".join(text for _, text in written) + _APART
    return "".join(text for _, text in written)


def _script(text: str, *, up: bool) -> str:
    spelling = shifted(text := text.strip(), up=up)
    return f"{'^' if up else '_'}({text})" if text and spelling == text else spelling


def _grouped(text: str) -> str:
    return text.strip() if _ONE_TERM.fullmatch(text.strip()) else f"({text.strip()})"
