"""Word's docx and PowerPoint's pptx files, which are zips of XML parts.

A Word file reads as it does with all tracked changes accepted. A slide is a page, with its title, text and notes.
"""

import contextlib
import dataclasses
import functools
import io
import itertools
import math
import posixpath
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from wordkin.records.documents.passages import FAINTEST, TITLE, Block, UnreadableError, parsing, shifted, titled
from wordkin.support import lazy

LARGEST_XML = 200_000_000
"""Bytes of all the parts that are read, unpacked. A thousand pages have about a tenth of that."""
# The container of Office 97, in which newer versions still keep a file that has a password.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_APART = "\0"
"""Becomes a space if it stands between letters or digits, so that 1 and a half is not 11/2."""

_etree = lazy.module("lxml.etree")

_WITHOUT_NAMESPACES = b"""<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
<template match="*">
<element name="{local-name()}" namespace=""><apply-templates select="@*|node()"/></element></template>
<template match="@*"><attribute name="{local-name()}"><value-of select="."/></attribute></template>
</stylesheet>"""
# The Symbol font draws these for the codes of other characters, either plain or moved up by 0xF000.
_SYMBOLS = str.maketrans(
    "ABGDEZHQIKLMNXOPRSTUFCYWabgdezhqiklmnxoprVstufcywjJ-\xa2\xa3\xa5\xac\xae\xb2\xb3\xb4\xb6\xb7\xb8\xb9\xbb\xd6\xd7",
    "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩαβγδεζηθικλµνξοπρςστυφχψωϕϑ−′≤∞←→″≥×∂•÷≠≈√⋅",
)
_TICKS = {0x6F: "☐", 0xA8: "☐", 0xFB: "✗", 0xFC: "✓", 0xFD: "☒", 0xFE: "☑", 0xE0: "→"}
_PRIVATE = re.compile("[\uf020-\uf0ff]")
_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl"}
_ROMAN |= {10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}
_APART_WITHIN_A_WORD = re.compile(r"(?<=\w)\0+(?=\w)")
_ONE_TERM = re.compile(r"[\w.,]*|\([^()]*\)")

_FRAME = {"dt", "ftr", "hdr", "sldNum", "sldImg"}
_PLACEHOLDER_LEVELS = {"ctrTitle": TITLE, "title": 1}

_Format = dict[str, str]
"""The value of each property, by its name."""

# A fallback repeats a text box for old programs, and properties hold no text.
_UNSEEN = {"del", "moveFrom", "rt", "Fallback", "pPr", "rPr", "sdtPr", "tblPr", "trPr", "tcPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_HIDING = ("vanish", "specVanish", "strike", "dstrike")
_HIGHLIGHTS = {"black": "000000", "white": "FFFFFF"}
_OFF = ("0", "false", "off")
_HEADING_STYLE, _CONTENTS_STYLE = re.compile(r"heading ?(\d)"), re.compile(r"toc ?\d")
_OUTLINE_LEVELS = 9
_USUAL_SIZE = 20
_LONGEST_INHERITANCE = 20
_WIDEST_SPAN = 64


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
    if content.startswith(_COMPOUND_FILE):
        raise UnreadableError(f"has a password, or is in an old {program} format", "Save it anew without one.")
    advice = f"Open it in {program} and save it again."
    with parsing(f"is damaged, or is not {kind}", advice), zipfile.ZipFile(io.BytesIO(content)) as archive:
        yield Package(archive)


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
        return "".join(chr(ord(character) % 0xF000) for character in text).translate(_SYMBOLS)
    return _PRIVATE.sub(lambda found: _TICKS.get(ord(found[0]) % 0xF000, " ") if font == "Wingdings" else " ", text)


def numeral(number: int, form: str) -> str:
    """The number of a list's item, in a form such as lowerLetter or romanUcPeriod."""
    form = form.lower()
    written = ""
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
    base = parts.get("e", "")
    terms = [text for tag, text in written if tag in ("e", "mr")]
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
    text = text.strip()
    spelling = shifted(text, up=up)
    return f"{'^' if up else '_'}({text})" if text and spelling == text else spelling


def _grouped(text: str) -> str:
    return text.strip() if _ONE_TERM.fullmatch(text.strip()) else f"({text.strip()})"


def slide_blocks(content: bytes) -> list[Block]:
    with opened(content, "a presentation", "PowerPoint") as package:
        names = package.related(package.main, "slide")
        blocks: list[Block] = []
        # A slide has two attributes named id, and the later one refers to its part.
        for page, listed in enumerate(package.part(package.main).iterfind("sldIdLst/sldId"), 1):
            for block in _slide(package, names[listed.get("id")], page):
                # The titles of later title slides head only their own slide.
                level = 1 if block.level == TITLE and blocks else block.level
                blocks.append(dataclasses.replace(block, level=level, page=page))
        return titled(package.title, blocks)


def _slide(package: Package, name: str, page: int) -> list[Block]:
    slide = package.part(name)
    if slide.get("show") in ("0", "false"):
        return []
    # The title comes first, wherever it was drawn.
    blocks = sorted(_blocks(slide), key=lambda block: block.level is None)
    for kind in ("diagramData", "notesSlide"):
        for part in package.related(name, kind).values():
            blocks += _blocks(package.part(part))
    # Without a title it would count as more of the slide before it.
    return [Block(f"Slide {page}", 1), *blocks] if blocks and blocks[0].level is None else blocks


def _blocks(parent: Any) -> Iterator[Block]:
    counts = Counter[str]()
    for element in parent:
        role = next(iter(element.xpath("*/nvPr/ph/@type")), None)
        if role in _FRAME or element.tag == "Fallback" or element.xpath("*/cNvPr[@hidden='1' or @hidden='true']"):
            continue
        if element.tag == "tr":
            yield from row_blocks([list(_blocks(cell)) for cell in element.iterfind("tc")])
        elif element.tag != "p":
            inner = list(_blocks(element))
            if role in _PLACEHOLDER_LEVELS and inner:
                inner = [Block(" ".join(one.text for one in inner), _PLACEHOLDER_LEVELS[role])]
            yield from inner
        elif text := line_of(_runs(element)):
            yield Block(f"{_number(element, counts)} {text}".lstrip())


def _runs(paragraph: Any) -> Iterator[tuple[str, str]]:
    for element in paragraph:
        own = next((one.attrib for one in element.iterfind("rPr")), dict[str, str]())
        if element.tag == "br":
            yield "", "\n"
        elif element.tag == "m":
            yield "", formula(element, lambda _: False)
        elif element.tag in ("r", "fld") and own.get("strike", "noStrike") == "noStrike":
            rise = float(own.get("baseline", "0").rstrip("%"))
            text = element.findtext("t", "")
            font = element.xpath("string(rPr/latin/@typeface)")
            # The font for symbols draws only the codes that no other font has.
            if _PRIVATE.match(text):
                font = element.xpath("string((rPr/latin/@typeface | rPr/sym/@typeface)[last()])")
            shift = "superscript" if rise > 0 else "subscript"
            yield shift if rise else "", spelt(text, font)


def _number(paragraph: Any, counts: Counter[str]) -> str:
    level = paragraph.xpath("string(pPr/@lvl)") or "0"
    automatic = paragraph.find("pPr/buAutoNum")
    for other in [one for one in counts if one > level or (one == level and automatic is None)]:
        del counts[other]
    if automatic is None:
        return ""
    counts[level] += 1
    return numeral(int(automatic.get("startAt", 1)) + counts[level] - 1, automatic.get("type", "")) + "."


def word_blocks(content: bytes) -> list[Block]:
    with opened(content, "a Word document", "Word") as package:
        return titled(package.title, _Document(package).blocks)


class _Document:
    def __init__(self, package: Package) -> None:
        styles = package.beside("styles.xml")
        self._styles = {style.get("styleId"): style for style in styles.iter("style")}
        self._inherited = functools.cache(self._inherit)
        self._defaults = _format(styles.find("docDefaults/rPrDefault/rPr"))
        self._numbering = _Numbering(package.beside("numbering.xml"))
        parts = package.beside("footnotes.xml"), package.beside("endnotes.xml")
        self._notes = {(note.tag, note.get("id")): note for part in parts for note in part}
        document = package.part(package.main)
        is_painted = document.find("background") is not None or document.find(".//anchor[@behindDoc='1']") is not None
        self.blocks = list(self._blocks(document, {"paper": "" if is_painted else "FFFFFF"}))

    def _blocks(self, parent: Any, around: _Format) -> Iterator[Block]:
        for element in parent:
            if element.tag == "p":
                yield from self._paragraph(element, around)
            elif element.tag == "tbl":
                # A table's style may shade its cells.
                is_plain = element.find("tblPr/tblStyle") is None and element.find("tblPr/shd") is None
                style = self._inherited(_format(element.find("tblPr")).get("tblStyle", ""))
                hiding = {name: style[name] for name in _HIDING if name in style}
                yield from self._blocks(element, around | hiding | ({} if is_plain else {"paper": ""}))
            elif element.tag == "tr":
                yield from self._row(element, around)
            elif element.tag not in _UNSEEN:
                yield from self._blocks(element, around)

    def _row(self, row: Any, around: _Format) -> list[Block]:
        own = _format(row.find("trPr"))
        if "del" in own or own.get("hidden", "0") not in _OFF:
            return []
        cells: list[list[Block]] = [[]] * min(int(own.get("gridBefore", 0)), _WIDEST_SPAN)
        for cell in row.xpath("tc | sdt/sdtContent/tc"):
            shape = _format(cell.find("tcPr"))
            cells.append(list(self._blocks(cell, around | {"paper": shape.get("paper", around["paper"])})))
            cells += [[]] * (min(int(shape.get("gridSpan", 1)), _WIDEST_SPAN) - 1)
        return row_blocks(cells)

    def _paragraph(self, paragraph: Any, around: _Format) -> Iterator[Block]:
        direct = _format(paragraph.find("pPr"))
        own = self._defaults | around | self._inherited(direct.get("pStyle", "")) | direct
        after: list[Block] = []
        text = line_of(self._runs(paragraph, own, after))
        mark = own | _format(paragraph.find("pPr/rPr"))
        is_gone = not text and (paragraph.find("pPr/rPr/del") is not None or _is_hidden(mark))
        number = "" if is_gone else self._numbering.next(own)
        if text and "contents" not in own:
            level = int(own.get("outlineLvl", _OUTLINE_LEVELS)) + 1
            yield Block(f"{number} {text}".lstrip(), level if level <= _OUTLINE_LEVELS else None)
        yield from after

    def _runs(self, parent: Any, own: _Format, after: list[Block]) -> Iterator[tuple[str, str]]:
        """Each piece of text after its vertical alignment. Text boxes and notes go into `after`."""
        shift = own.get("vertAlign", "baseline")
        beside = None
        for element in parent:
            if (tag := element.tag) == "r":
                direct = _format(element.find("rPr"))
                if _is_hidden(run := own | self._inherited(direct.get("rStyle", "")) | direct):
                    continue
                if beside and run.get("vertAlign", "baseline") == "baseline":
                    run["vertAlign"] = _alignment(run, beside)
                if run.get("vertAlign", "baseline") == "baseline":
                    beside = run
                yield from self._runs(element, run, after)
            elif tag == "t":
                yield shift, spelt(element.text or "", own.get("font"))
            elif tag == "sym":
                yield shift, spelt(chr(int(element.get("char"), 16)), element.get("font"))
            elif tag in _CHARACTERS:
                yield "", _CHARACTERS[tag]
            elif tag == "checkBox":
                box = _format(element)
                yield "", "☐" if box.get("checked", box.get("default", "0")) in _OFF else "☒"
            elif tag == "ddList":
                chosen = int(_format(element).get("result", 0))
                yield "", "".join(element.xpath("listEntry/@val")[chosen : chosen + 1])
            elif tag == "oMath":
                yield "", formula(element, lambda run: _is_hidden(own | _format(run.find("rPr[last()]"))))
            elif tag == "txbxContent":
                after += self._blocks(element, {"paper": ""})
            elif tag.endswith("noteReference"):
                note = self._notes.pop((tag.removesuffix("Reference"), element.get("id")), ())
                after += self._blocks(note, {"paper": own["paper"]})
            elif tag not in _UNSEEN and element.find("docPr[@hidden='1']") is None:
                yield from self._runs(element, own, after)

    def _inherit(self, id: str) -> _Format:
        """A style's properties, with those of the styles that it is based on."""
        gathered: _Format = {}
        for _ in range(_LONGEST_INHERITANCE):
            style = self._styles.get(id)
            about = _format(style)
            name = about.get("name", id).lower()
            own = dict[str, str]()
            if heading := _HEADING_STYLE.fullmatch(name):
                own["outlineLvl"] = str(int(heading[1]) - 1)
            elif name == "title":
                own["outlineLvl"] = str(TITLE - 1)
            elif _CONTENTS_STYLE.fullmatch(name):
                own["contents"] = name
            if style is not None:
                own = _format(style.find("pPr")) | _format(style.find("rPr")) | own
            gathered = own | gathered
            if not (id := about.get("basedOn", "")):
                break
        return gathered


class _Numbering:
    """Counts the paragraphs of each list, as Word does when it shows their numbers."""

    def __init__(self, definitions: Any) -> None:
        self._abstract = {one.get("abstractNumId"): one for one in definitions.iter("abstractNum")}
        self._lists = {one.get("numId"): one for one in definitions.iter("num")}
        self._counts = defaultdict[str, dict[int, int]](dict)
        self._begun: set[tuple[str, int]] = set()
        self._levels = functools.cache(self._levels_of)

    def next(self, paragraph: _Format) -> str:
        if (id := paragraph.get("numId", "")) not in self._lists:
            return ""
        levels = self._levels(id)
        counts = self._counts[_format(self._lists[id]).get("abstractNumId", "")]
        by_style = (at for at, level in levels.items() if level.get("pStyle", "-") == paragraph.get("pStyle"))
        at = int(paragraph.get("ilvl") or next(by_style, 0))
        if at not in levels:
            return ""
        # Lists of one definition count on from each other, unless one says where it starts.
        if "startOverride" in levels[at] and (id, at) not in self._begun:
            self._begun.add((id, at))
            counts.pop(at, None)
        starts = {depth: int(level.get("startOverride", level.get("start", 0))) for depth, level in levels.items()}
        counts[at] = counts.get(at, starts[at] - 1) + 1
        for depth, level in levels.items():
            if depth < at:
                counts.setdefault(depth, starts[depth])
            elif depth > at and level.get("lvlRestart") != "0":
                counts.pop(depth, None)

        def written(place: re.Match[str]) -> str:
            depth = int(place[1]) - 1
            form = "decimal" if "isLgl" in levels[at] else levels.get(depth, {}).get("numFmt", "decimal")
            return numeral(counts.get(depth, 1), form)

        is_bullet = levels[at].get("numFmt") == "bullet"
        return "" if is_bullet else re.sub(r"%(\d)", written, levels[at].get("lvlText", "")[:100])

    def _levels_of(self, id: str) -> dict[int, _Format]:
        abstract = self._abstract.get(_format(self._lists[id]).get("abstractNumId"))
        levels = defaultdict[int, _Format](dict)
        for level in (*([] if abstract is None else abstract.iter("lvl")), *self._lists[id].iter("lvlOverride", "lvl")):
            levels[int(level.get("ilvl")) % _OUTLINE_LEVELS] |= _format(level)
        return dict(levels)


def _format(properties: Any) -> _Format:
    found: _Format = {}
    for one in () if properties is None else properties:
        if one.tag == "numPr":
            found |= _format(one)
        elif one.tag == "rFonts":
            found["font"] = one.get("ascii", "")
        elif one.tag == "highlight" and one.get("val") != "none":
            found["highlight"] = _HIGHLIGHTS.get(one.get("val"), "")
        elif one.tag == "shd" and one.get("val", "clear") != "nil":
            is_clear = one.get("val", "clear") == "clear"
            if not is_clear or one.get("fill", "auto") != "auto":
                found["paper"] = one.get("fill", "").upper() if is_clear else ""
        else:
            found[one.tag] = one.get("val", "on")
    return found


def _alignment(run: _Format, beside: _Format) -> str:
    """Judge a run by its type. LibreOffice's superscript is small and raised; small alone may be a price's cents."""
    size, usual = (_half_points(one, "sz") or _USUAL_SIZE for one in (run, beside))
    rise = _half_points(run, "position") - _half_points(beside, "position")
    if size > 0.85 * usual:
        return "baseline" if abs(rise) < 3 else f"moved by {rise}"
    if abs(rise) <= 1:
        return "small"
    return "superscript" if rise > 0 else "subscript"


def _half_points(run: _Format, name: str) -> float:
    written = run.get(name, "0")
    if written.endswith("pt"):
        return 2 * float(written[:-2])
    return float(written) if written[-1:].isdecimal() else 0


def _is_hidden(run: _Format) -> bool:
    """Whether a run is hidden, struck out, in type of a point or less, or in the colour of the paper."""
    # The automatic colour turns white on dark shading, but stays black under a highlight.
    colour = run.get("color", "auto").replace("auto", "000000" if "highlight" in run else "")
    is_blank = run.get("sz") in ("0", "1", "2") or _are_alike(colour, run.get("highlight", run["paper"]))
    return is_blank or any(run.get(name, "0") not in _OFF for name in _HIDING)


@functools.lru_cache(100)
def _are_alike(colour: str, other: str) -> bool:
    is_known = re.fullmatch("[0-9a-fA-F]{12}", colour + other)
    return bool(is_known) and math.dist(bytes.fromhex(colour), bytes.fromhex(other)) < FAINTEST * 255
