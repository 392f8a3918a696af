"""PowerPoint's pptx files: each slide's title, its text and its notes. A slide is a page."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from typing import Any

from wordkin.records.documents.office import Package, formula, line_of, numeral, opened, row_blocks, spelt
from wordkin.records.documents.passages import TITLE, Block, titled

_FRAME = {"dt", "ftr", "hdr", "sldNum", "sldImg"}
_LEVELS = {"ctrTitle": TITLE, "title": 1}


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
            yield from (
                [Block(" ".join(one.text for one in inner), _LEVELS[role])] if role in _LEVELS and inner else inner
            )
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
            text, fonts = element.findtext("t", ""), element.xpath("rPr/latin/@typeface | rPr/sym/@typeface")
            # The font for symbols draws only the codes that no other font has.
            font = (
                fonts[-1]
                if fonts and "\uf020" <= text[:1] <= "\uf0ff"
                else element.xpath("string(rPr/latin/@typeface)")
            )
            yield "superscript" if rise > 0 else "subscript" if rise < 0 else "", spelt(text, font)


def _number(paragraph: Any, counts: Counter[str]) -> str:
    level = paragraph.xpath("string(pPr/@lvl)") or "0"
    automatic = paragraph.find("pPr/buAutoNum")
    for other in [one for one in counts if one > level or (one == level and automatic is None)]:
        del counts[other]
    if automatic is None:
        return ""
    counts[level] += 1
    return numeral(int(automatic.get("startAt", 1)) + counts[level] - 1, automatic.get("type", "")) + "."
