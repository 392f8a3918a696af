"""Lines placed on pages, which is all that a PDF knows of its text, and which of them only frame the page."""

import dataclasses
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

SOFT_HYPHEN = "\xad"
"""Ends a line that has a hyphen, which may or may not belong to its word."""
LARGER = 1.15
"""Type that is this many times the size of the body is a heading's."""

_MARGIN_LINES = 3
_NUMBER = re.compile(r"\d+|^[ivxlc]{1,7}$")
_PAGE_NUMBER = re.compile(r"\W{0,3}(?:page )?#(?: ?(?:/|of) ?#)?\W{0,3}")


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    left: float
    height: float
    """Of its baseline above the foot of the page, in points."""
    size: float
    is_heading: bool = False


@dataclass(frozen=True)
class Bookmark:
    title: str
    height: float


@dataclass(frozen=True)
class Page:
    number: int
    height: float
    lines: list[Line]
    has_picture: bool
    bookmarks: list[Bookmark] = field(default_factory=list)


def without_margins(pages: list[Page]) -> list[Page]:
    """Leave out page numbers, and running headers and footers: outer lines that recur, but for their numbers."""
    largest = LARGER * body_size(pages)
    outer = [[line for line in _outer_lines(page) if line.size <= largest] for page in pages]
    counts = Counter(key for lines in outer for key in set(map(_recurring, lines)))
    least = 2 if len(pages) < 5 else 3
    heights = Counter(height for lines in outer for height in {round(line.height) for line in lines})
    running: Counter[int] = Counter()
    for (_, height), count in counts.items():
        running[height] += count if count >= least else 0

    margins = {height for height, count in heights.items() if count >= len(pages) / 3 and running[height] >= count / 5}

    def is_running(line: Line, page: Page) -> bool:
        text, height = key = _recurring(line)
        # The header of a short section hardly recurs, but it stands where the others do.
        is_like_others = height in margins and (counts[key] >= least or _is_at_edge(line, page))
        return is_like_others or bool(_PAGE_NUMBER.fullmatch(text))

    kept = []
    for page, lines in zip(pages, outer, strict=True):
        dropped = {line for line in lines if is_running(line, page)}
        kept.append(dataclasses.replace(page, lines=[line for line in page.lines if line not in dropped]))
    return kept


def _is_at_edge(line: Line, page: Page) -> bool:
    return not 0.08 < line.height / page.height < 0.92


def _recurring(line: Line) -> tuple[str, int]:
    return _NUMBER.sub("#", line.text.lower()), round(line.height)


def _outer_lines(page: Page) -> Iterator[Line]:
    """The first and the last few lines, if a gap sets them apart from the rest."""
    lines = sorted(page.lines, key=lambda line: line.height)
    if page.has_picture:
        # A scanner's stamp may be all that the page has.
        yield from (line for line in lines if _is_at_edge(line, page))
    for inward, low, high in ((lines, 0, 0.2), (lines[::-1], 0.85, 1)):
        for count, (line, inner) in enumerate(itertools.pairwise(inward[: _MARGIN_LINES + 1]), 1):
            if low <= line.height / page.height <= high and abs(line.height - inner.height) > 1.8 * line.size:
                yield from inward[:count]
                break


def body_size(pages: list[Page]) -> float:
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page.lines):
        sizes[round(line.size, 1)] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=0)
