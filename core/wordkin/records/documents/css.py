"""Enough of CSS to tell which text of a page is hidden. A rule that is not understood hides nothing."""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from wordkin import lazy
from wordkin.records.documents.passages import FAINTEST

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
_TELLING = re.compile(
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


@functools.lru_cache(1_000)
def _inline(style: str) -> Style:
    return _declared(style)


def _declared(declarations: Any) -> Style:
    parsed = _css.parse_blocks_contents(declarations, skip_comments=True)
    telling = (one for one in parsed if one.type == "declaration" and _TELLING.match(one.lower_name))
    style = {one.lower_name: _css.serialize(one.value).strip().lower() for one in telling}
    if "text-decoration-line" in style:
        style["text-decoration"] = style.pop("text-decoration-line")
    if "background" in style:
        style["background-color"] = style.pop("background")
    # What an animation starts from is not how it stays.
    if any(name.startswith(("animation", "transition")) for name in style):
        return {name: value for name, value in style.items() if name == "display" or name not in (*_HIDING, "overflow")}
    return style


@functools.lru_cache(1_000)
def _colour(written: str) -> Any:
    colour = _colours.parse_color(written)
    return colour if isinstance(colour, tuple) else None
