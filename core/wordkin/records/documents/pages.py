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
_NUMBERS_IN_A_LINE = 12
_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(r"[-–—(\[ ]*(?:page )?(?:\d{1,4}|[ivx]{1,7})(?: ?(?:/|of) ?\d+)?[-–—)\] ]*", re.IGNORECASE)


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
    """Leave out page numbers, and running headers and footers: outer lines that recur, but for the page's number."""
    largest = LARGER * body_size(pages)
    outer = [(page, line) for page in pages for line in set(_outer_lines(page)) if line.size <= largest]
    counts, least = Counter(form for page, line in outer for form in _forms(page, line)), 2 if len(pages) < 5 else 3
    recurring = {line for page, line in outer if any(counts[form] >= least for form in _forms(page, line))}
    heights = Counter(round(line.height) for _, line in outer)
    running = Counter(round(line.height) for _, line in outer if line in recurring)
    margins = {height for height, count in heights.items() if count >= len(pages) / 3 and running[height] >= count / 5}
    framing = Counter(page.number for page, _ in outer)
    with_body = {page.number for page in pages if len(page.lines) > framing[page.number]}

    def is_running(page: Page, line: Line) -> bool:
        # The header of a short section hardly recurs, but it stands where the others do.
        is_like_others = round(line.height) in margins and (
            _is_at_edge(line, page) or (line in recurring and page.number in with_body)
        )
        return is_like_others or bool(_PAGE_NUMBER.fullmatch(line.text))

    dropped = {(page.number, line) for page, line in outer if is_running(page, line)}
    return [
        dataclasses.replace(page, lines=[line for line in page.lines if (page.number, line) not in dropped])
        for page in pages
    ]


def _forms(page: Page, line: Line) -> Iterator[tuple[object, ...]]:
    """What a running line has in common with that of another page: all of it, or all but a number that keeps step."""
    yield round(line.height), line.text
    for found in itertools.islice(_NUMBER.finditer(line.text), _NUMBERS_IN_A_LINE):
        yield round(line.height), line.text[: found.start()], int(found[0]) - page.number, line.text[found.end() :]


def _is_at_edge(line: Line, page: Page) -> bool:
    return not 0.08 < line.height / page.height < 0.92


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
