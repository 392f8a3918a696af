"""A document's blocks of text, and cutting them into passages of a size that suits search."""

import contextlib
import itertools
import math
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from icu4py.breakers import WordBreaker

from wordkin.errors import InputError
from wordkin.support import lazy
from wordkin.text.scripts import sentences

SMALLEST = 400
"""Paragraphs are gathered until they reach this `size`."""
LARGEST = 1_500
"""No passage is cut to a greater `size`."""
LONGEST_HEADING = 200
TITLE = 0
"""The level of a document's title, which stands above all its headings."""
FAINTEST = 0.04
"""Text is hidden if its colour is nearer than this to that of its ground, with red, green and blue from 0 to 1."""

_LONGEST_TRAIL = 400
_HELD = 1 << 18
# What follows a place decides whether a sentence ends there.
_LOOK_AHEAD = 50
_LINE_BREAK, _SPACE, _GRAPHEME = map(lazy.pattern, (r"\n", r"\s", r"\X"))
_WIDE = lazy.pattern(r"[\p{East_Asian_Width=W}\p{East_Asian_Width=F}]+")
_RAISED = str.maketrans("0123456789+-−–=()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
# Other letters are mostly an ordinal's ending or the mark of a note.
_EXPONENT = re.compile(r"[-−+.,\w]{0,3}\d|\w[-−+/]\w|[-−]?[nxk]\b")
_FIGURES = re.compile(r"[-−–+=(), ]*[0-9][-−–+=(), 0-9]*")
_PLACEHOLDER = re.compile(
    r"untitled|^microsoft \w+ -|^(word |powerpoint )?(document|presentation) ?\d*$|^\w+:\S+$"
    r"|\.(docx?|pptx?|xlsx?|pdf|txt|html?|dvi|indd|fm)$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, a heading, a list item, a table's row or a piece of code. It is never empty."""

    text: str
    level: int | None = None
    """A heading's depth, from 1."""
    page: int | None = None


@dataclass(frozen=True)
class Passage:
    text: str
    """The title and the headings above it, and then its paragraphs, a line each."""
    heading: str | None = None
    """The nearest heading above it."""
    page: int | None = None
    """Counted from 1."""

    @property
    def body(self) -> str:
        """The text below the headings, by which it is known again after an edit."""
        below = f"\n{self.text}".partition(f"\n{self.heading}\n")[2]
        return below if self.heading and below else self.text


class UnreadableError(InputError):
    """A document whose text cannot be had. The caller that knows the file's name puts it before the reason."""

    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(f"The text {reason}. {advice}", "text")
        self.reason, self.advice = reason, advice

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.reason, self.advice)


@contextlib.contextmanager
def parsing(reason: str, advice: str) -> Iterator[None]:
    """Turn whatever a parser raises into an `UnreadableError`. The reason may quote it as {error}."""
    try:
        yield
    except (UnreadableError, MemoryError):
        raise
    # Each archive, decompressor and parser has exception classes of its own.
    except Exception as error:
        raise UnreadableError(reason.format(error=error), advice) from error


def shifted(text: str, *, up: bool) -> str:
    """Spell a superscript or a subscript so that its digits do not join the number before it."""
    if _FIGURES.fullmatch(text):
        return text.translate(_RAISED if up else _LOWERED)
    if _EXPONENT.match(text):
        return f"{'^' if up else '_'}({text})"
    return text


def titled(title: str, blocks: list[Block]) -> list[Block]:
    """Put a title from a file's properties first, unless the text has its own or a program made it up."""
    if not (blocks and title.strip()) or _PLACEHOLDER.search(title.strip()) or blocks[0].level == TITLE:
        return blocks
    return [Block(title.strip(), TITLE, blocks[0].page), *blocks]


def wide_characters(text: str) -> int:
    """How many characters take two columns, as those of Chinese, Japanese and Korean do."""
    return 0 if text.isascii() else sum(map(len, _WIDE.findall(text)))


def size(text: str) -> int:
    """The length in characters. One of Chinese, Japanese or Korean says about as much as three letters."""
    return len(text) + 2 * wide_characters(text)


def passages_of(blocks: Iterable[Block], earlier: Collection[str] = ()) -> Iterator[Passage]:
    """Cut at headings, then paragraphs, then sentences. Lines that were an `earlier` passage's body stay one."""
    starts = {body.partition("\n")[0] for body in earlier}
    for opening, trail, body in _sections(blocks):
        room = LARGEST - max(size("\n".join(lines)) + bool(lines) for lines in (opening, trail))
        pieces = [piece for block in body for piece in _cut(block.text, room)] if body[0].text else [""]
        for run in _gathered(pieces, room, earlier, starts):
            yield Passage("\n".join(filter(None, [*opening, run])), trail[-1] if trail else None, body[0].page)
            opening = trail


def headed(blocks: Iterable[Block]) -> Iterator[Passage]:
    """Each block as it is, with its heading."""
    heading = None
    for block in blocks:
        heading = heading if block.level is None else _label(block)
        yield Passage(block.text, heading, block.page)


def _sections(blocks: Iterable[Block]) -> Iterator[tuple[list[str], list[str], list[Block]]]:
    """Runs of paragraphs on one page, each after the headings of its first passage and those of its others."""
    above: list[Block] = []
    unshown: list[Block] = []
    body: list[Block] = []
    held = 0

    def section() -> tuple[list[str], list[str], list[Block]]:
        trail = [_label(heading) for heading in above]
        while len(trail) > 2 and size("".join(trail)) > _LONGEST_TRAIL:
            del trail[1]
        # A heading with nothing below it is in no trail, so it is shown once, before the next one.
        fresh = [_label(heading) for heading in unshown]
        opening = [label for label in trail if label not in fresh] + fresh
        return _distinct(opening), _distinct(trail), body or [Block("", None, unshown[-1].page)]

    for block in blocks:
        is_heading = block.level is not None
        # A page often shows its title again below a few words, which are not worth a passage.
        if is_heading and [(one.level, one.text) for one in above] == [(TITLE, block.text)] and block.level != TITLE:
            continue
        if (body and (is_heading or block.page != body[0].page)) or held > (_HELD if body else _LONGEST_TRAIL):
            yield section()
            unshown, body, held = [], [], 0
        held += size(block.text)
        if block.level is not None:
            above = [heading for heading in above if (heading.level or TITLE) < block.level] + [block]
            unshown.append(block)
        if not is_heading or _label(block) != " ".join(block.text.split()):
            body.append(block)
    if body or unshown:
        yield section()


def _label(heading: Block) -> str:
    label = " ".join(heading.text.split())[:LONGEST_HEADING]
    return (label if size(label) <= LONGEST_HEADING else label[: LONGEST_HEADING // 3]).rstrip()


def _distinct(labels: list[str]) -> list[str]:
    return [label for at, label in enumerate(labels) if label not in labels[at + 1 :]]


def _gathered(pieces: list[str], room: int, earlier: Collection[str], starts: set[str]) -> Iterator[str]:
    waiting: list[str] = []
    at = 0
    while at < len(pieces):
        if pieces[at].partition("\n")[0] in starts and (count := _known_run(pieces, at, earlier)):
            yield from _runs(waiting, room)
            yield "\n".join(pieces[at : at + count])
            waiting, at = [], at + count
        else:
            waiting.append(pieces[at])
            at += 1
    yield from _runs(waiting, room)


def _known_run(pieces: list[str], start: int, earlier: Collection[str]) -> int:
    """The most pieces from `start` on that make up an earlier passage."""
    runs = itertools.accumulate(pieces[start : start + LARGEST // 2], "{}\n{}".format)
    fitting = itertools.takewhile(lambda run: len(run) <= LARGEST, runs)
    return max((count for count, run in enumerate(fitting, 1) if run in earlier), default=0)


def _runs(pieces: list[str], room: int) -> list[str]:
    """Join short pieces. A short one at the end joins the run before it."""
    runs: list[str] = []
    for piece in pieces:
        if runs and size(runs[-1]) < SMALLEST and size(runs[-1] + piece) < room:
            runs[-1] += f"\n{piece}"
        else:
            runs.append(piece)
    if len(runs) > 1 and size(runs[-1]) < SMALLEST and size(runs[-2] + runs[-1]) < room:
        runs[-2:] = ["\n".join(runs[-2:])]
    return runs


def _cut(text: str, room: int) -> Iterator[str]:
    """Cut a text into the fewest pieces that fit, of about one size."""
    start, left = 0, size(text)
    while left > 0:
        end = len(text)
        if left > room:
            most = room
            while (found := size(text[start : start + most])) > room:
                most = most * room // found
            most = min(most, len(text) - start)
            even = left / math.ceil(left / room) * most / found
            end = start + _best_break(text[start : start + most + _LOOK_AHEAD], most, even)
        # A tab at the start stands for an empty cell.
        if piece := text[start:end].rstrip().lstrip("\n "):
            yield piece
        start, left = end, left - size(text[start:end])


def _best_break(text: str, most: int, wanted: float) -> int:
    for places, least in _breaks(text, most):
        if allowed := [place for place in places if least < place <= most]:
            return min(allowed, key=lambda place: abs(place - wanted))
    return most


def _breaks(text: str, most: int) -> Iterator[tuple[Iterable[int], int]]:
    """The places where a piece may end, best kind first, each kind with the shortest piece that it is worth."""
    yield (found.start() for found in _LINE_BREAK.finditer(text)), most // 3
    yield (end for _, end in sentences(text)), most // 8
    yield (found.start() for found in _SPACE.finditer(text)), most // 3
    yield itertools.accumulate(map(len, WordBreaker(text, "en"))), most // 3
    yield (found.end() for found in _GRAPHEME.finditer(text)), most // 3
