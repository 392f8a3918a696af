"""A document's blocks of text, and cutting them into passages of a size that suits search."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from icu4py.breakers import WordBreaker

from wordkin import lazy
from wordkin.errors import InputError
from wordkin.records.documents.wrapping import wide_characters
from wordkin.text.sentences import sentences


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, a heading, a list item, a table's row or a piece of code. It is never empty."""

    text: str
    is_heading: bool = False
    page: int | None = None


class UnreadableError(InputError):
    """A document whose text cannot be had. The caller that knows the file's name puts it before the reason."""

    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(f"The text {reason}. {advice}", "text")
        self.reason, self.advice = reason, advice


SMALLEST = 400
"""Paragraphs are gathered until they reach this `size`."""
LARGEST = 1_500
"""No passage has a greater `size`."""
LONGEST_HEADING = 200
"""Characters of `Passage.heading`."""

# What follows a place decides whether a sentence ends there.
_LOOK_AHEAD = 50
_LINE_BREAK, _SPACE, _GRAPHEME = map(lazy.pattern, (r"\n", r"\s", r"\X"))


@dataclass(frozen=True)
class Passage:
    text: str
    heading: str | None = None
    """The nearest heading above it."""
    page: int | None = None
    """Counted from 1."""


def size(text: str) -> int:
    """The length in characters. One of Chinese, Japanese or Korean says about as much as three letters."""
    return len(text) + 2 * wide_characters(text)


def passages_of(blocks: Iterable[Block]) -> Iterator[Passage]:
    """Each paragraph is a line of a passage, and a heading is the first line of the passage below it."""
    held: Passage | None = None
    for passage, goes_on in _gathered(blocks):
        # The short end of a section joins the passage before it.
        if held and goes_on and size(passage.text) < SMALLEST:
            held = Passage(f"{held.text}\n{passage.text}", held.heading, held.page)
        else:
            yield from _cut(held) if held else ()
            held = passage
    yield from _cut(held) if held else ()


def headed(blocks: Iterable[Block]) -> Iterator[Passage]:
    """Each block as it is, with its heading."""
    heading = None
    for block in blocks:
        heading = _label(block) if block.is_heading else heading
        yield Passage(block.text, heading, block.page)


def _label(heading: Block) -> str:
    return " ".join(heading.text.split())[:LONGEST_HEADING].rstrip()


def _gathered(blocks: Iterable[Block]) -> Iterator[tuple[Passage, bool]]:
    """Runs of blocks, each with whether it has the section and page of the run before it.

    A run ends as soon as it is large enough, so that an edit changes few passages but its own.
    """
    texts: list[str] = []
    heading, page, total, has_body, goes_on = None, None, 0, False, False
    for block in blocks:
        begins = block.is_heading or block.page != page
        if (has_body and (begins or total >= SMALLEST)) or total >= LARGEST:
            yield Passage("\n".join(texts), heading, page), goes_on
            texts, total, has_body, goes_on = [], 0, False, not begins
        texts.append(block.text)
        heading = _label(block) if block.is_heading else heading
        page, total, has_body = block.page, total + size(block.text) + 1, not block.is_heading
    if texts:
        yield Passage("\n".join(texts), heading, page), goes_on


def _cut(passage: Passage) -> Iterator[Passage]:
    """Cut it into the fewest pieces that fit, of about one size."""
    text, start, left = passage.text, 0, size(passage.text)
    while left > 0:
        end = len(text)
        if left > LARGEST:
            most = LARGEST
            while (found := size(text[start : start + most])) > LARGEST:
                most = most * LARGEST // found
            most = min(most, len(text) - start)
            even = left / math.ceil(left / LARGEST) * most / found
            end = start + _best_break(text[start : start + most + _LOOK_AHEAD], most, even)
        if piece := text[start:end].strip():
            yield Passage(piece, passage.heading, passage.page)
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
