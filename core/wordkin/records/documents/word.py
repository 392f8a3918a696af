"""Word's docx files, as they read with all tracked changes accepted."""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from wordkin.records.documents.office import Package, formula, line_of, numeral, opened, row_blocks, spelt
from wordkin.records.documents.passages import FAINTEST, TITLE, Block, titled

_Format = dict[str, str]
"""The value of each property, by its name."""

# A fallback repeats a text box for old programs, and properties hold no text.
_UNSEEN = {"del", "moveFrom", "rt", "Fallback", "pPr", "rPr", "sdtPr", "tblPr", "trPr", "tcPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_HIDING = ("vanish", "specVanish", "strike", "dstrike")
_HIGHLIGHTS = {"black": "000000", "white": "FFFFFF"}
_OFF = ("0", "false", "off")
_HEADING_STYLE, _CONTENTS_STYLE = re.compile(r"heading ?(\d)"), re.compile(r"toc ?\d")
_LEVELS = 9
_USUAL_SIZE = 20
_LONGEST_INHERITANCE = 20
_WIDEST_SPAN = 64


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
            level = int(own.get("outlineLvl", _LEVELS)) + 1
            yield Block(f"{number} {text}".lstrip(), level if level <= _LEVELS else None)
        yield from after

    def _runs(self, parent: Any, own: _Format, after: list[Block]) -> Iterator[tuple[str, str]]:
        """Each piece of text after its vertical alignment. Text boxes and notes go into `after`."""
        shift, beside = own.get("vertAlign", "baseline"), None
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
            name, own = about.get("name", id).lower(), dict[str, str]()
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
        levels, counts = self._levels(id), self._counts[_format(self._lists[id]).get("abstractNumId", "")]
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
            levels[int(level.get("ilvl")) % _LEVELS] |= _format(level)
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
    """LibreOffice writes a superscript as small type that is raised. Small type alone may be a price's cents."""
    size, usual = (_half_points(one, "sz") or _USUAL_SIZE for one in (run, beside))
    rise = _half_points(run, "position") - _half_points(beside, "position")
    if size > 0.85 * usual:
        return "baseline" if abs(rise) < 3 else f"moved by {rise}"
    return "superscript" if rise > 1 else "subscript" if rise < -1 else "small"


def _half_points(run: _Format, name: str) -> float:
    written = run.get(name, "0")
    return 2 * float(written[:-2]) if written.endswith("pt") else float(written) if written[-1:].isdecimal() else 0


def _is_hidden(run: _Format) -> bool:
    """Hidden, struck out, in type of a point or less, or in the colour of the paper."""
    # The automatic colour turns white on dark shading, but stays black under a highlight.
    colour = run.get("color", "auto").replace("auto", "000000" if "highlight" in run else "")
    is_blank = run.get("sz") in ("0", "1", "2") or _are_alike(colour, run.get("highlight", run["paper"]))
    return is_blank or any(run.get(name, "0") not in _OFF for name in _HIDING)


@functools.lru_cache(100)
def _are_alike(colour: str, other: str) -> bool:
    is_known = re.fullmatch("[0-9a-fA-F]{12}", colour + other)
    return bool(is_known) and math.dist(bytes.fromhex(colour), bytes.fromhex(other)) < FAINTEST * 255
