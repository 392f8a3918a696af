"""HTML as a reader sees it or can unfold it, without the parts that only lead to other pages."""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder

from wordkin.records.documents.passages import FAINTEST, Block, UnreadableError, shifted, titled
from wordkin.records.documents.prose import joined
from wordkin.support import lazy

Style = dict[str, str]

_css, _colours = lazy.module("tinycss2"), lazy.module("tinycss2.color3")

_ZERO = r"0*\.?0+[a-z%]*"
_CONCEALING = {
    "display": "none",
    "content-visibility": "hidden",
    "mso-hide": "all",
    "opacity": _ZERO,
    "clip": r"rect\(([01](px)?[, ]*){4}\)",
    "clip-path": r"inset\((50|100)%\)",
    "transform": r"scale\(0\)",
    **dict.fromkeys(("left", "right", "top", "margin-left", "margin-top", "text-indent"), r"-(999|\d{4,})[a-z]+"),
}
_HIDING = {name: re.compile(value) for name, value in (_CONCEALING | {"visibility": "hidden|collapse"}).items()}
_FLAT, _TINY = re.compile(rf"{_ZERO}|1px"), re.compile(rf"{_ZERO}|(1|0?\.\d+)p[xt]")
_TELLING_PROPERTY = re.compile(
    "|".join(_HIDING) + "|color|(-webkit-)?background|font(-size)?$|position|overflow|(max-)?(height|width)|padding"
    "|text-decoration|vertical-align|float|animation|transition"
)
_NAME = re.compile(r"[.#]?[\w-]+")
_PLAIN_SELECTOR = re.compile(r"[-\w.#\s>]+")
_RULES_OF_A_NAME = 100
_UNKNOWN = dict.fromkeys(("color", "background-color", "font"), "")
_ATTRIBUTES = ("color", "color"), ("bgcolor", "background-color"), ("background", "background")
_WHITE = (1.0, 1.0, 1.0, 1.0)
_BOXES = ("block", "flex", "grid", "table", "list-item")
_SMALL = re.compile(r"0?\.\d+r?em|\d\d%|.*small(er)?")

DEEPEST = 5_000
"""Elements within each other. Old pages that never close their tags get into the hundreds."""

PAGE_START = r"\s*+(?:<\?xml[^>]{0,200}>\s*+)?(?><!--.{0,2000}?-->\s*+){0,3}<(?:!doctype\s+html|html|head|body)[\s>]"

UNSEEN = {"script", "style", "template", "noscript", "noembed", "noframes", "iframe", "object", "svg", "canvas"}
UNSEEN |= {"audio", "video", "select", "datalist", "textarea", "annotation", "rt", "rp", "title", "del", "s", "strike"}

_LEVELS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {*_LEVELS, "p", "div", "pre", "blockquote", "address", "center", "hr", "figure", "figcaption", "body"}
_BLOCKS |= {"ul", "ol", "menu", "li", "dl", "dt", "dd", "table", "caption", "tr", "details", "summary", "dialog"}
_BLOCKS |= {"main", "article", "section", "aside", "header", "footer", "hgroup", "form", "fieldset", "legend", "nav"}
_SPACED = {"img", "input", "button", "select", "textarea"}
_CONTENT = {"main", "article", "section", "blockquote", "figure"}
# What MathML writes before, between and after the parts of a formula.
_FORMULAS = {"mfrac": (" ", "/", " "), "msqrt": ("√(", "", ")"), "mroot": ("root(", ", ", ")")}

_NAVIGATION = {"nav", "navbar", "navigation", "navheader", "navfooter", "breadcrumb", "breadcrumbs", "menubar"}
_NAVIGATION |= {"headerlink", "mw-editsection", "toolbar"}
_TELLING = {*_LEVELS, "main", "article", "p"}
_FRAME = {"header", "banner", "footer", "contentinfo"}
_SUSPECT = _NAVIGATION | _FRAME | {"aside"}
# Frameworks define these in a sheet of their own, and undo them for some screens with the others.
_HIDING_CLASSES = {".hidden", ".hide", ".d-none", ".is-hidden", ".sr-only", ".visually-hidden", ".screen-reader-text"}
_SHOWING_CLASS = re.compile(r"(?::|\bd-\w\w-)(?:block|flex|grid|inline|table)")
_FOLD = re.compile(r"(?<![a-z])(?:tab|pane|tabpanel|collaps\w+|accordion|answer|faq|spoiler|toggle)s?(?![a-z])")
_CONTROLS = ("aria-controls", "data-target", "data-bs-target", "popovertarget", "href")

# The parser ignores these end tags while a div within is left open, which would hide the rest of the page.
_END_TAG = re.compile(rb"</(nav|header|footer|aside|section|form|button|noscript)>", re.IGNORECASE)
_END = "end-of"
# These stand in a block until its white space has been collapsed.
_LINE_BREAK, _NEXT_CELL = "\0", "\1"
# Python takes these for white space, so they begin no block.
_UP, _DOWN, _BACK, _EDGE = "\x1c\x1d\x1e\x1f"
_SHIFTS = {"sup": _UP, "super": _UP, "sub": _DOWN}
_SHIFTED = re.compile("([\x1c\x1d])([^\0\1\x1c-\x1e]*)\x1e")
_BETWEEN_DIGITS = re.compile(r"\x1f(?<=\d.)\x1f*(?=\d)")
_MARK = re.compile("[\xad\x1c-\x1f]")
_WIDEST_SPAN = 50
_FED_AT_ONCE = 1 << 16


class _Rule(NamedTuple):
    subject: frozenset[str]
    """The tag, classes and id of the element that it styles."""
    ancestors: frozenset[str]
    style: Style
    is_certain: bool
    """False if it depends on the screen, the pointer or anything else that is not followed here."""


class Ink(NamedTuple):
    """What text inherits from the elements around it. A colour is None where it is not known."""

    colour: Any = None
    background: Any = None
    is_tiny: bool = False
    is_invisible: bool = False

    @property
    def shows(self) -> bool:
        if self.colour and self.background and math.dist(self.colour, self.background) < FAINTEST:
            return False
        return not ((self.colour and self.colour[3] == 0) or self.is_tiny or self.is_invisible)

    def under(self, style: Style) -> "Ink":
        if not style:
            return self
        colour, background, is_tiny, is_invisible = self
        if "color" in style:
            # A gradient may show through letters that have no colour of their own.
            colour = None if any("background-clip" in name for name in style) else _colour(style["color"])
        if backgrounds := [value for name, value in style.items() if name.startswith("background")]:
            background = _colour(backgrounds[0]) if len(backgrounds) == 1 else None
        elif style.get("position") in ("absolute", "fixed"):
            background = None
        if "font-size" in style or "font" in style:
            is_tiny = bool(_TINY.fullmatch(style.get("font-size", "")))
        if "visibility" in style:
            is_invisible = style["visibility"] != "visible"
        return Ink(colour, background, is_tiny, is_invisible)


class Styles:
    """The rules of a page's own `<style>` elements."""

    def __init__(self, sheets: tuple[str, ...], has_linked_sheet: bool) -> None:
        rules = [rule for sheet in sheets for rule in _rules_in(_css.parse_stylesheet(sheet), is_certain=True)]
        uncertain = (name for rule in rules if not rule.is_certain for name in rule.style)
        self._is_partial = has_linked_sheet or any(name.startswith("background") for name in uncertain)
        self.ink = Ink(background=None if self._is_partial else _WHITE)
        # What one rule hides and a narrower one shows, as .panel and .panel.open do, can be unfolded.
        shown = {(name, one) for rule in rules for name in _shown_by(rule.style) for one in _own_names(rule)}
        self._rules = defaultdict[str, list[tuple[tuple[int, ...], _Rule]]](list)
        for order, rule in enumerate(rules):
            unfolds = {name for name in _HIDING if all((name, one) in shown for one in _own_names(rule))}
            unfolds.difference_update(_shown_by(rule.style))
            style = {name: value for name, value in rule.style.items() if name not in unfolds}
            marks = [name[0] for name in (*rule.subject, *rule.ancestors)]
            weight = marks.count("#"), marks.count("."), len(marks), order
            if style and rule.is_certain and len(alike := self._rules[min(rule.subject)]) < _RULES_OF_A_NAME:
                alike.append((weight, rule._replace(style=style)))

    def of(self, names: set[str], attributes: Mapping[str, str], ancestors: Mapping[str, int]) -> Style:
        """An element's own style, given its tag, classes and id, and those of the elements around it."""
        style: Style = {"color": ""} if "a" in names else {}
        if attributes:
            # Where some rules are unknown, any class may set these anew.
            style |= _UNKNOWN if self._is_partial and "class" in attributes else {}
            style |= {name: attributes[attribute] for attribute, name in _ATTRIBUTES if attribute in attributes}
        for _, rule in sorted([weighed for name in names for weighed in self._rules.get(name, ())]):
            if rule.subject <= names and all(map(ancestors.get, rule.ancestors)):
                style |= rule.style
        return style | _inline(attributes["style"]) if "style" in attributes else style


def conceals(style: Style) -> bool:
    """Whether a style takes an element out of sight with all that is in it."""
    if any(_HIDING[name].fullmatch(style[name]) for name in style.keys() & _CONCEALING.keys()):
        return True
    if style.get("overflow") != "hidden":
        return False
    is_flat = any(_FLAT.fullmatch(style.get(name, "")) for name in ("height", "max-height", "width", "max-width"))
    return is_flat and all(_FLAT.fullmatch(value) for name, value in style.items() if name.startswith("padding"))


def is_a_box(style: Style, parent: Style) -> bool:
    """Whether an element is laid out by itself, and not as a part of its line."""
    is_item = parent.get("display", "").endswith(("flex", "grid"))
    return is_item or style.get("display", "").startswith(_BOXES) or style.get("float", "none") != "none"


def may_stand_out(style: Style) -> bool:
    """Whether an element is raised or small, as the cents of a price are, or has a class that might make it so."""
    is_raised = "top" in style or style.get("vertical-align", "baseline") != "baseline"
    is_small = style.get("font") == "" or _SMALL.fullmatch(style.get("font-size", ""))
    return bool(is_raised or is_small or style.get("display") == "inline-block")


def _shown_by(style: Style) -> Iterator[str]:
    return (name for name, value in style.items() if name in _HIDING and not _HIDING[name].fullmatch(value))


def _own_names(rule: _Rule) -> frozenset[str]:
    return frozenset(name for name in rule.subject if name[0] in ".#") or rule.subject


styles_of = functools.lru_cache(8)(Styles)
"""The pages of one site tend to have the same sheets."""


def _rules_in(nodes: list[Any], is_certain: bool) -> Iterator[_Rule]:
    for node in nodes:
        prelude = _css.serialize(getattr(node, "prelude", ())).strip()
        if node.type == "qualified-rule":
            style = _declared(node.content)
            for selector in prelude.split(",") if style else ():
                *ancestors, subject = re.split(r"[\s>+~]+", selector.strip())
                names = frozenset(_NAME.findall(re.split(r"[:\[]", subject)[0]))
                is_plain = bool(names and _PLAIN_SELECTOR.fullmatch(selector))
                yield _Rule(names, frozenset(_NAME.findall(" ".join(ancestors))), style, is_certain and is_plain)
        elif node.type == "at-rule" and node.lower_at_keyword == "media" and node.content and prelude != "print":
            yield from _rules_in(_css.parse_rule_list(node.content), is_certain and prelude in ("all", "screen"))


def _declared(declarations: Any) -> Style:
    parsed = _css.parse_blocks_contents(declarations, skip_comments=True)
    telling = (one for one in parsed if one.type == "declaration" and _TELLING_PROPERTY.match(one.lower_name))
    style = {one.lower_name: _css.serialize(one.value).strip().lower() for one in telling}
    if "text-decoration-line" in style:
        style["text-decoration"] = style.pop("text-decoration-line")
    if "background" in style:
        style["background-color"] = style.pop("background")
    # What an animation starts from is not how it stays.
    if any(name.startswith(("animation", "transition")) for name in style):
        return {name: value for name, value in style.items() if name == "display" or name not in (*_HIDING, "overflow")}
    return style


_inline = functools.lru_cache(1_000)(_declared)


@functools.lru_cache(1_000)
def _colour(written: str) -> Any:
    colour = _colours.parse_color(written)
    return colour if isinstance(colour, tuple) else None


def html_blocks(html: str) -> list[Block]:
    from lxml import etree

    content = _END_TAG.sub(rb"<end-of name=\1 />\g<0>", html.encode())
    # Feeding lets a refusal stop the parser at once.
    parser = etree.HTMLParser(target=_Tree(), encoding="utf-8", huge_tree=True)
    for start in range(0, len(content) + 1, _FED_AT_ONCE):
        parser.feed(content[start : start + _FED_AT_ONCE])
    root = parser.close()
    try:
        return titled(root.findtext("html/head/title", ""), _Page(root).read())
    except RecursionError:
        raise UnreadableError("has styles nested too deeply", "Close their brackets.") from None


class _Tree:
    """Builds the page from the parser's events. lxml's own tree drops what is deep, in silence."""

    def __init__(self) -> None:
        self._builder = TreeBuilder()
        self._open = list[str | None]()
        self._builder.start("page", {})
        self.data = self._builder.data

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) >= DEEPEST:
            raise UnreadableError(f"has elements nested more than {DEEPEST:,} deep", "Close its tags.")
        if tag != _END:
            self._builder.start(tag, dict(attributes))
        elif (name := attributes.get("name", "").lower()) in self._open:
            for depth in reversed(range(len(self._open))):
                ended, self._open[depth] = self._open[depth], None
                if ended and self._builder.end(ended).tag == name:
                    break
        self._open.append(None if tag == _END else tag)

    def end(self, _: str) -> None:
        if tag := self._open.pop():
            self._builder.end(tag)

    def close(self) -> Element:
        return self._builder.end("page")


@dataclass(slots=True)
class _Open:
    """An element whose children are being read."""

    element: Element
    children: Iterator[Element]
    names: set[str]
    style: Style
    ink: Ink
    level: int | None = None
    closing: str = ""
    count: int = 0
    """The number of a list's last item, or of a row's next column."""
    column: int = 0
    """Where a row's last cell began."""
    spanned: dict[int, int] = field(default_factory=dict)
    """For how many more of a table's rows each column is taken."""
    previous: Element | None = None


class _Page:
    def __init__(self, root: Element) -> None:
        elements = list(root.iter())
        has_linked_sheet = any("stylesheet" in one.get("rel", "").lower() for one in root.iter("link"))
        sheets = (one.text or "" for one in root.iter("style") if one.get("media") != "print")
        self._styles = styles_of(tuple(sheets), has_linked_sheet)
        targets = (value for one in elements for name, value in one.items() if name in _CONTROLS)
        self._controlled = {id.lstrip("#") for target in targets for id in target.split()}
        self._has_main = any(one.tag in ("main", "article") or one.get("role") == "main" for one in elements)
        self._open = [_Open(root, iter(root), set(), {}, self._styles.ink)]
        self._around = defaultdict[str, int](int)
        self._contents: dict[Element, _Contents] = {}
        self._blocks, self._parts = list[Block](), list[str]()
        self._gap = ""
        """What goes before the next text, once the block has been ended: a number, or the marks of empty cells."""
        self._ends_block = self._is_code = self._is_new_cell = False
        self._level: int | None = None

    def read(self) -> list[Block]:
        while self._open:
            parent = self._open[-1]
            if (child := next(parent.children, None)) is None:
                self._leave()
            else:
                self._enter(child, parent)
                parent.previous = child
        self._end_block()
        return self._blocks

    def _enter(self, element: Element, parent: _Open) -> None:
        tag = element.tag
        names = {tag}
        if element.attrib:
            names.update([f"#{element.get('id', '')}"], [f".{name}" for name in element.get("class", "").split()])
        style = self._styles.of(names, element.attrib, self._around)
        if tag in _SPACED:
            self._parts.append(" ")
        if self._is_hidden(element, names, style, parent) or self._is_clutter(element, names, parent):
            self._write(element.tail, parent)
            return
        if "visibility" in style and self._unfolds(element, parent):
            style = style | {"visibility": "visible"}
        opening, closing = _marks_around(element, style, parent)
        level = _LEVELS.get(tag, parent.level)
        opened = _Open(element, iter(element), names, style, parent.ink.under(style), level, closing)
        self._lay_out(opened, parent)
        self._open.append(opened)
        for name in names:
            self._around[name] += 1
        if parent.previous is not None and parent.element.tag in _FORMULAS:
            self._parts += _FORMULAS[parent.element.tag][1]
        if closing == _BACK:
            self._gap += opening
        else:
            self._write(opening, opened)
        self._write(element.text, opened)

    def _lay_out(self, opened: _Open, parent: _Open) -> None:
        element, tag = opened.element, opened.element.tag
        if tag == "br":
            self._parts.append("\n" if self._around["pre"] else _LINE_BREAK)
        elif tag in ("td", "th"):
            self._begin_cell(element, parent, self._open[max(-2, -len(self._open))].spanned)
            self._is_new_cell = True
        # A cell's first paragraph stays in its row.
        elif tag in _BLOCKS and not (self._is_new_cell and tag in ("p", "div")):
            self._ends_block, self._is_new_cell = True, False
            self._gap = "" if tag in ("tr", "li") else self._gap
        if tag == "ol":
            opened.count = _number(element.get("start"), 1) - 1
        elif tag == "li" and parent.element.tag == "ol":
            parent.count = _number(element.get("value"), parent.count + 1)
            is_counted = parent.element.get("type", "1") == "1" and "reversed" not in parent.element.attrib
            self._gap = f"{parent.count}. " if is_counted else ""

    def _begin_cell(self, cell: Element, row: _Open, spanned: dict[int, int]) -> None:
        """Leave a gap for each column since the last cell began, counting those that cells above reach into."""
        column = row.count
        while spanned.get(column, 0) > 0:
            spanned[column] -= 1
            column += 1
        self._gap += _NEXT_CELL * (column - row.column)
        row.column = column
        row.count = column + min(_number(cell.get("colspan"), 1), _WIDEST_SPAN)
        if (below := _number(cell.get("rowspan"), 1) - 1) and column < _WIDEST_SPAN:
            spanned |= dict.fromkeys(range(column, row.count), below)

    def _leave(self) -> None:
        left = self._open.pop()
        for name in left.names:
            self._around[name] -= 1
        tag = left.element.tag
        if tag == "tr" and (spanned := self._open[-1].spanned):
            spanned |= {column: rows - 1 for column, rows in spanned.items() if column >= left.count and rows > 0}
        if left.closing == _BACK and self._gap.endswith((_UP, _DOWN)):
            self._gap = self._gap[:-1]
        else:
            self._parts += left.closing
        ends_cell = tag in ("p", "div") and self._open[-1].element.tag in ("td", "th")
        if tag in _BLOCKS and not (ends_cell and self._open[-1].element[-1] is left.element):
            self._ends_block = True
            self._gap = "" if tag in ("tr", "li") else self._gap
        if self._open:
            self._write(left.element.tail, self._open[-1])

    def _write(self, text: str | None, within: _Open) -> None:
        if not text or not within.ink.shows:
            return
        if not text.isspace():
            if self._ends_block:
                self._end_block()
            text = self._gap + text
            self._gap, self._ends_block, self._is_new_cell = "", False, False
            self._level = within.level
            self._is_code = self._around["pre"] > 0
        self._parts.append(text)

    def _end_block(self) -> None:
        text, self._parts = "".join(self._parts), []
        if _MARK.search(text):
            # Twice, for the power of a power.
            text = _SHIFTED.sub(_spelt, _SHIFTED.sub(_spelt, text))
            text = _MARK.sub("", _BETWEEN_DIGITS.sub(" ", text))
        if not self._is_code:
            text = "\n".join(filter(None, map(_collapsed, text.split(_LINE_BREAK))))
        if text.strip():
            self._blocks.append(Block(text.replace(_NEXT_CELL, "\t").rstrip().lstrip("\n "), self._level))

    def _is_hidden(self, element: Element, names: set[str], style: Style, parent: _Open) -> bool:
        if element.tag in UNSEEN or "line-through" in style.get("text-decoration", ""):
            return True
        # A page that hides itself whole is shown by a script.
        if element.tag in ("html", "body"):
            return False
        by_class = names & _HIDING_CLASSES and not _SHOWING_CLASS.search(element.get("class", ""))
        by_markup = "hidden" in element.attrib or (element.tag == "dialog" and "open" not in element.attrib)
        return bool(by_class or by_markup or (style and conceals(style))) and not self._unfolds(element, parent)

    def _unfolds(self, element: Element, parent: _Open) -> bool:
        """Whether it is a tab, an answer or the like, which a click brings into view."""
        if element.get("hidden") == "until-found" or element.get("id", " ") in self._controlled:
            return True
        if _FOLD.search(f"{element.get('class', '')} {element.get('role', '')}".lower()):
            return True
        if (before := parent.previous) is None or element.tag not in _BLOCKS:
            return False
        switches = (before, *before[:1]) if before.tag in (*_LEVELS, "dt") else (before,)
        return any(one.tag == "button" or {"onclick", "aria-expanded"} & one.attrib.keys() for one in switches)

    def _is_clutter(self, element: Element, names: set[str], parent: _Open) -> bool:
        """Whether it is plainly a way to somewhere else, or the frame of every page. In doubt it is not."""
        roles = {element.tag, element.get("role")}
        # A section is named for its subject, which may be navigation; and a page's classes say what it has.
        if element.tag in ("div", "ul", "ol", "table", "span", "a") and ".section" not in names:
            roles |= {name[1:].lower() for name in names if name[0] in ".#"}
        if roles.isdisjoint(_SUSPECT) and (element.tag != "a" or self._blocks):
            return False
        is_outside = not any(self._around[tag] for tag in _CONTENT)
        is_beside_main = is_outside and self._has_main
        if element.tag == "a" and is_outside and not self._blocks and not "".join(self._parts).strip():
            is_alone = not (element.tail or "").strip() and parent.level is None
            return is_alone and element.get("href", "").startswith("#")
        is_frame = roles & _FRAME and is_outside and (self._has_main or parent.element.tag == "body")
        if not (is_frame or roles & _NAVIGATION or (is_beside_main and "aside" in roles)):
            return False
        if element not in self._contents:
            self._contents |= _contents_of(element)
        within = self._contents[element]
        if within.tags & {"main", "article", "h1"}:
            return False
        if is_frame and not (roles & {"header", "banner"} and within.tags & _LEVELS.keys()):
            return True
        return 2 * within.linked > within.characters or bool(roles & _NAVIGATION and "p" not in within.tags)


class _Contents(NamedTuple):
    characters: int
    linked: int
    """How many of them are in links."""
    tags: set[str]


def _contents_of(root: Element) -> dict[Element, _Contents]:
    """Measure an element and all within it, from the last to the first, so that each adds up its children."""
    found: dict[Element, _Contents] = {}
    for element in reversed(list(root.iter())):
        characters = len((element.text or "").strip())
        linked = 0
        tags = {element.tag} & _TELLING
        for child in element:
            characters += found[child].characters + len((child.tail or "").strip())
            linked += found[child].linked
            tags |= found[child].tags
        found[element] = _Contents(characters, characters if element.tag == "a" else linked, tags)
    return found


def _marks_around(element: Element, style: Style, parent: _Open) -> tuple[str, str]:
    """What goes before and after an element's text, so that its digits join no others."""
    tag, around = element.tag, parent.element.tag
    if around in ("msub", "msup", "msubsup") and parent.previous is not None:
        return _DOWN if around != "msup" and parent.previous is parent.element[0] else _UP, _BACK
    if tag not in ("td", "th") and (shift := _SHIFTS.get(tag) or _SHIFTS.get(style.get("vertical-align", ""))):
        return shift, _BACK
    if tag in _FORMULAS:
        return _FORMULAS[tag][0], _FORMULAS[tag][2]
    if around == "mfrac" and len(element) > 1:
        return "(", ")"
    # An item of a list of tasks. Other boxes are a form's, or the switches of menus.
    if tag == "input" and element.get("type") == "checkbox" and "disabled" in element.attrib:
        return "☒" if "checked" in element.attrib else "☐", " "
    if tag in _SPACED or ((style or parent.style) and is_a_box(style, parent.style)):
        return " ", " "
    return (_EDGE, _EDGE) if tag in ("small", "a") or (style and may_stand_out(style)) else ("", "")


def _spelt(found: re.Match[str]) -> str:
    return shifted(_MARK.sub("", found[2]), up=found[1] == _UP)


def _number(written: str | None, default: int) -> int:
    return int(written) if written and re.fullmatch(r"\d{1,9}", written) else default


def _collapsed(line: str) -> str:
    cells = []
    for cell in line.split(_NEXT_CELL):
        parts = (" ".join(part.split()) for part in cell.split("\n"))
        cells.append(joined(list(filter(None, parts))))
    return "\t".join(cells).rstrip()
