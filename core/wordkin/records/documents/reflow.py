"""From lines on pages back to paragraphs, headings and whole words."""

import dataclasses
import itertools
import statistics
from collections import defaultdict, deque
from collections.abc import Iterator

from wordkin import lazy
from wordkin.records.documents.pages import LARGER, SOFT_HYPHEN, Line, Page, body_size
from wordkin.records.documents.passages import LONGEST_HEADING, Block
from wordkin.records.documents.wrapping import ends_sentence, joined, runs_on
from wordkin.text.sentences import sentences

_HEADING_LINES = 3
_LINES_THAT_SHOW_HYPHENATION = 100
_WORD, _LAST_WORD = lazy.pattern(r"\w*"), lazy.pattern(r"(?r)\w*")
_SPELLINGS = lazy.pattern(r"\b\w+"), lazy.pattern(r"\b\w++-\w+")
_BROKEN_WORD = lazy.pattern(rf"\b(\w++){SOFT_HYPHEN}\n(\w*)")


def page_blocks(pages: list[Page]) -> list[Block]:
    """A sentence that runs over the end of a page stays whole, on the page where it begins."""
    body, outlined, spellings = body_size(pages), any(page.bookmarks for page in pages), _spellings(pages)
    steps = [(a.height - b.height) / a.size for page in pages for a, b in itertools.pairwise(page.lines) if a.size]
    spacing = statistics.median_low([step for step in steps if 0.8 < step < 3] or [1.2])
    blocks: list[Block] = []
    last: list[Line] = []
    for page in pages:
        for place, lines in enumerate(_paragraphs(_with_headings(page), spacing)):
            text = _unbroken([line.text for line in lines], spellings)
            if place == 0 and len(last) > 1 and not ends_sentence(last[-1].text) and _runs_on(last, lines[0]):
                end = sentences(text)[0][1]
                blocks[-1] = dataclasses.replace(blocks[-1], text=_unbroken([blocks[-1].text, text[:end]], spellings))
                text = text[end:].strip()
            is_large = not outlined and lines[0].size > LARGER * body and len(text) <= LONGEST_HEADING
            blocks += [Block(text, lines[0].is_heading or is_large, page.number)] if text else []
            last = lines if text else []
    return [dataclasses.replace(block, text=block.text.replace(SOFT_HYPHEN, "-")) for block in blocks]


def _paragraphs(lines: list[Line], spacing: float) -> Iterator[list[Line]]:
    paragraph: list[Line] = []
    for line in lines:
        if paragraph and _begins_anew(paragraph, line, spacing):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    if paragraph:
        yield paragraph


def _begins_anew(paragraph: list[Line], line: Line, spacing: float) -> bool:
    above = paragraph[-1]
    step, is_indented = above.height - line.height, line.left - above.left > 0.8 * line.size
    # What follows a raised or lowered character comes as a line of its own.
    if is_indented and abs(step) < 0.6 * max(above.size, line.size) and not (above.is_heading or line.is_heading):
        return False
    is_apart = step > 1.2 * spacing * line.size or (is_indented and step > 0 and ends_sentence(above.text))
    return is_apart or not _runs_on(paragraph, line)


def _runs_on(paragraph: list[Line], line: Line) -> bool:
    above = paragraph[-1]
    if above.is_heading or line.is_heading or max(above.size, line.size) > LARGER * min(above.size, line.size):
        return False
    before = paragraph[-2].text if len(paragraph) > 1 else ""
    return above.text[-1] == SOFT_HYPHEN or runs_on(before, above.text, line.text)


def _with_headings(page: Page) -> list[Line]:
    """Mark the lines that spell a bookmark's title. A title that the page lacks is put where it points."""
    if not page.bookmarks or not page.lines:
        return page.lines
    lines: list[Line | None] = list(page.lines)
    places, lacking = _places_of_titles(page.lines), deque[Line]()
    for bookmark in page.bookmarks:
        spans = places[_letters(bookmark.title)]
        while spans and not all(line and not line.is_heading for line in lines[spans[0]]):
            spans.popleft()
        if spans:
            first, *others = page.lines[span := spans.popleft()]
            text = joined([line.text for line in (first, *others)]).replace(f"{SOFT_HYPHEN} ", "")
            lines[span] = [dataclasses.replace(first, text=text, is_heading=True), *[None] * len(others)]
        else:
            lacking.append(Line(bookmark.title, 0, bookmark.height, 0, is_heading=True))
    marked = []
    for line in filter(None, lines):
        while lacking and lacking[0].height >= line.height:
            marked.append(lacking.popleft())
        marked.append(line)
    return [*marked, *lacking]


def _places_of_titles(lines: list[Line]) -> dict[str, deque[slice]]:
    """The runs of lines that spell each possible title, the largest first. "Appendix B" may come before a title."""
    places = defaultdict[str, deque[slice]](deque)
    for start in sorted(range(len(lines)), key=lambda start: -lines[start].size):
        words = lines[start].text.split(maxsplit=2)
        for end in range(start + 1, min(start + _HEADING_LINES, len(lines)) + 1):
            below = "".join(line.text for line in lines[start + 1 : end])
            for skipped in range(len(words)):
                places[_letters("".join(words[skipped:]) + below)].append(slice(start, end))
    return places


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).casefold() or text


def _spellings(pages: list[Page]) -> set[str]:
    """The document's words, and its pairs of words with a hyphen between them."""
    text = "\n".join(line.text for page in pages for line in page.lines).lower()
    whole, broken = _BROKEN_WORD.sub("", text), _BROKEN_WORD.findall(text)
    found = {word[0] for spelling in _SPELLINGS for word in spelling.finditer(whole, overlapped=True)}
    # Most word processors break a word only at its own hyphen. Where they do more, a long text shows it.
    if text.count("\n") >= _LINES_THAT_SHOW_HYPHENATION and not any(start + end in found for start, end in broken):
        found.update(map("-".join, broken))
    return found


def _unbroken(lines: list[str], spellings: set[str]) -> str:
    """Join lines. A hyphen that ends one stays only if it seems to be the word's own, as in "well-known"."""
    parts: list[str] = []
    for line in lines:
        if not parts or parts[-1][-1] != SOFT_HYPHEN:
            parts.append(line)
            continue
        above = parts.pop()[:-1]
        start, end = (found[0].lower() if found else "" for found in (_LAST_WORD.match(above), _WORD.match(line)))
        is_pair = f"{start}-{end}" in spellings or (min(len(start), len(end)) > 2 and {start, end} <= spellings)
        is_own = start + end not in spellings and (is_pair or not line[0].islower())
        parts.append(above + ("-" if is_own else "") + line)
    return joined(parts)
