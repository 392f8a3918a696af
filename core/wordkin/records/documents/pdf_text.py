"""A PDF's text. LiteParse finds the columns, paragraphs and tables, and PDFium supplies what that would lose."""

import functools
import io
import itertools
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import liteparse
import pypdfium2 as pdfium

from wordkin.records.documents.passages import LONGEST_HEADING, TITLE, Block, UnreadableError, shifted, titled
from wordkin.records.documents.pdf_characters import DIGITS, NOT_A_LETTER, Drawn, flatten, readable
from wordkin.records.documents.prose import ends_sentence, joined
from wordkin.text.scripts import sentences

MOST_PAGES = 20_000

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_BROKEN_WORD = re.compile(r"\b([^\W\d_]++)-\n([^\W\d_]+)")
_PAGE_NUMBER = re.compile(r"[-–—(\[ ]*(?:page )?(?:\d{1,3}|[ivx]{1,7})(?: ?(?:/|of) ?\d+)?[-–—)\] ]*", re.IGNORECASE)
_ONLY_FIGURES = re.compile(r"(?:[A-Z]{3})?\W*+\d[\W\d]*+\w{0,3}\W?")
_FEWEST_CELLS, _MOST_CELLS, _SHORT_CELL = 3, 500, 25
_BROWSER_OR_OFFICE = re.compile("Skia|Microsoft|LibreOffice|Quartz|cairo")
_FEWEST_SEAMS = 3
_FEWEST_AT_ONCE, _MOST_BATCHES = 16, 20
_SMALLER, _LARGER = 0.95, 1.25
_SHORT_LINE = 40
_STRAY = -1
_LONGEST_PREFIX = 10
_LINES_THAT_SHOW_HYPHENATION = 100


@dataclass(eq=False, slots=True)
class _Line:
    text: str
    top: float
    height: float
    block: int
    """Tells the lines of one paragraph or heading from those of the next."""
    level: int | None = None
    is_row: bool = False
    left: float = 0
    is_spread: bool = False
    """Whether it has a gap as wide as those between a table's cells."""


def read_pdf(content: bytes) -> tuple[list[Block], list[int]]:
    try:
        document, content = _opened(content)
        pages = [_lines(laid_out, drawn) for drawn, laid_out in _both_readings(document, content)]
        sizes = [line.height for lines in pages for line in lines if line.height for _ in line.text[::10]]
        usual = statistics.median_high(sizes or [0])
        _drop_running_lines(pages, [document.get_page_size(at)[1] for at in range(len(pages))], usual)
        pages = list(map(_with_cells_in_their_rows, pages))
        # LiteParse takes no line at the very top of a page for a heading.
        for first in (lines[0] for lines in pages if lines and lines[0].height > _LARGER * usual):
            first.level = first.level or 1
        _mark_bookmarks(pages, document)
        pictures = [pdfium.raw.FPDF_PAGEOBJ_IMAGE]
        scanned = [at + 1 for at, lines in enumerate(pages) if not lines and any(document[at].get_objects(pictures))]
    except (pdfium.PdfiumError, liteparse.ParseError, StopIteration) as error:
        if getattr(error, "err_code", None) in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UnreadableError("is an encrypted PDF", "Save a copy without the password.") from None
        raise UnreadableError("is damaged, or is not a PDF", "Download or export it again.") from None
    if not (blocks := _blocks(pages, document.get_metadata_value("Producer"))):
        reason = "is a scanned PDF, with no text" if scanned else "is a PDF with no text"
        raise UnreadableError(reason, "Have its text recognised first, for example by OCRmyPDF.")
    blocks = titled(readable(document.get_metadata_value("Title")), blocks)
    # Without a title among its properties, a heading that it begins with is one, unless another page begins alike.
    first, *others = (lines[0] for lines in pages if lines)
    if first.level and not any(one.level and math.isclose(one.height, first.height, rel_tol=0.03) for one in others):
        blocks[0] = replace(blocks[0], level=blocks[0].level and TITLE)
    return blocks, scanned


def _opened(content: bytes) -> tuple[Any, bytes]:
    """Open a PDF, making a form's answers and any text that was typed over a page part of its pages."""
    # LiteParse would hand anything that does not begin like a PDF to LibreOffice.
    content = content[content.find(b"%PDF-") :]
    document = pdfium.PdfDocument(content)
    if len(document) > MOST_PAGES:
        raise UnreadableError(f"has more than {MOST_PAGES:,} pages", "Split it into several documents.")
    if not (document.get_formtype() or b"/FreeText" in content):
        return document, content
    document.init_forms()
    for page in document:
        flatten(page, document.formenv)
    flat = io.BytesIO()
    document.save(flat)
    return pdfium.PdfDocument(flat.getvalue()), flat.getvalue()


def _both_readings(document: Any, content: bytes) -> Iterator[tuple[Drawn, Any]]:
    """Each page by PDFium and by LiteParse. That has a PDFium of its own, so it can read ahead on a thread."""
    parser = liteparse.LiteParse(
        ocr_enabled=False, extract_blocks=True, keep_headers_footers=True, max_pages=MOST_PAGES, quiet=True
    )
    # Each batch opens the file anew, so a long one is read in a few.
    step = max(_FEWEST_AT_ONCE, len(document) // _MOST_BATCHES)

    def laid_out() -> Iterator[list[Any]]:
        yield from (batch.result.pages for batch in parser.parse_batches(content, step))

    with ThreadPoolExecutor(1) as pool:
        batches = laid_out()
        ahead = pool.submit(next, batches)
        for start in range(0, len(document), step):
            drawn = [Drawn(document[at]) for at in range(start, min(start + step, len(document)))]
            pages = ahead.result()
            ahead = pool.submit(next, batches)
            yield from zip(drawn, pages, strict=True)


def _lines(page: Any, drawn: Drawn) -> list[_Line]:
    """A page's lines in reading order. They are spelt from its pieces of text, since a block's own is Markdown."""
    items = page.text_items
    lines = list[_Line]()
    tabled = list[str]()
    unplaced = {at for at, item in enumerate(items) if drawn.shows(item)}
    for number, block in enumerate(page.blocks):
        if block.kind != "table":
            own = [items[at] for at in block.text_item_indices if at in unplaced]
            unplaced.difference_update(block.text_item_indices)
            lines += _in_lines(own, number, block.level if block.kind == "heading" else None, drawn)
            continue
        for row in filter(None, [block.header, *block.rows]):
            tabled += (cell.text for cell in row)
            if text := "\t".join(drawn.spelt(cell.text, cell.bbox or block.bbox) for cell in row).rstrip():
                lines.append(_Line(text, block.bbox.y if block.bbox else 0, 0, number, is_row=True))
    # LiteParse leaves out some text, above all around what it takes for a table. That follows the block above it.
    in_tables = NOT_A_LETTER.sub("", "".join(tabled))
    lost = [items[at] for at in sorted(unplaced) if NOT_A_LETTER.sub("", items[at].text) not in in_tables]
    ends = {line.block: at for at, line in enumerate(lines, 1)}
    following = defaultdict(list)
    for line in _in_lines(lost, _STRAY, None, drawn):
        above = max((other for other in lines if other.top <= line.top), key=lambda other: other.top, default=None)
        following[ends[above.block] if above else 0].append(line)
    for at in sorted(following, reverse=True):
        lines[at:at] = following[at]
    return _in_mended_order(lines, drawn, page.width)


def _in_mended_order(lines: list[_Line], drawn: Drawn, width: float) -> list[_Line]:
    """Reorder the lines as they were drawn, where LiteParse read across short columns or took a table for columns."""
    is_mixed = drawn.seams_broken_in("".join(line.text for line in lines).replace("\t", "")) >= _FEWEST_SEAMS
    if is_mixed or drawn.has_reversed_words:
        pieces = list(filter(drawn.shows, itertools.starmap(liteparse.TextItem, drawn.pieces())))
        is_in_columns = sum(piece.width if piece.width < width / 2 else -piece.width for piece in pieces) > 0
        if pieces and (is_in_columns or drawn.has_reversed_words):
            return _drawn_anew(pieces, lines, drawn)
    # Columns of text may be drawn row by row too, but they fill their lines.
    beside = [len(line.text) for line in lines if drawn.follows_another(line.text)]
    if len(beside) >= _FEWEST_CELLS and statistics.median(beside) < max(_SHORT_CELL, 0.75 * max(beside)):
        return _as_drawn(lines, drawn)
    return lines


def _drawn_anew(pieces: list[Any], mixed: list[_Line], drawn: Drawn) -> list[_Line]:
    lines = list(_in_lines(pieces, 0, None, drawn))
    levels = {line.text: line.level for line in mixed}
    usual = statistics.median(line.height for line in lines)
    for above, line in itertools.pairwise([lines[0], *lines]):
        line.level = levels.get(line.text, 1 if line.height > _LARGER * usual else None)
        line.block = above.block + (line.level != above.level)
    return lines


def _as_drawn(lines: list[_Line], drawn: Drawn) -> list[_Line]:
    places, place = {}, 0
    for line in lines:
        if line.height and (own := drawn.place_of(line.left, line.top, line.height)) >= 0:
            place = own
        places[line] = place
    return sorted(lines, key=places.__getitem__)


def _in_lines(items: list[Any], block: int, level: int | None, drawn: Drawn) -> Iterator[_Line]:
    rows: list[list[Any]] = []
    for item in items:
        if not rows or not rows[-1][0].y - item.height / 2 < item.y < rows[-1][0].y + rows[-1][0].height * 0.7:
            rows.append([])
        rows[-1].append(item)
    for row in rows:
        box = row[0]
        if len(row) > 1:
            row.sort(key=lambda item: item.x)
            main = max(row, key=lambda item: len(item.text) * item.height**4)
            width = row[-1].x + row[-1].width - row[0].x
            box = liteparse.TextItem(_spaced(row, main), row[0].x, main.y, width, main.height)
        if text := drawn.spelt(box.text, box):
            is_spread = any(two.x - one.x - one.width > 4 * box.height for one, two in itertools.pairwise(row))
            yield _Line(text, box.y, box.height, block, level, left=box.x, is_spread=is_spread)


def _spaced(row: list[Any], main: Any) -> str:
    parts: list[str] = []
    for left, item in itertools.pairwise([row[0], *row]):
        is_raised = item.y + item.height < main.y + 0.75 * main.height and item.text.isdecimal()
        gap = " " if item.x - left.x - left.width > 0.12 * item.height else ""
        parts += gap, shifted(item.text, up=True) if is_raised else item.text
    is_backward = 3 * len(_RIGHT_TO_LEFT.findall("".join(parts))) > sum(map(len, parts))
    return "".join(parts[::-1] if is_backward else parts)


def _drop_running_lines(pages: list[list[_Line]], heights: list[float], usual: float) -> None:
    """Leave out the lines in the margins that are page numbers, or that recur but for the page's number."""
    alike = defaultdict[tuple[int, str], list[tuple[int, _Line]]](list)
    for number, (lines, height) in enumerate(zip(pages, heights, strict=True), 1):
        for line in lines:
            if _is_in_a_margin(line, lines, height, usual):
                # A page's number is a line of its own on some pages, and ends the footer on others.
                alike[round(line.top / 4), DIGITS.sub("0", line.text).removesuffix(" 0/0")].append((number, line))
    running = set[_Line]()
    for found in alike.values():
        if _PAGE_NUMBER.fullmatch(found[0][1].text) or (len(found) > 1 and _differ_by_page(found, usual)):
            running.update(line for _, line in found)
    for lines in pages:
        lines[:] = [line for line in lines if line not in running]


def _is_in_a_margin(line: _Line, lines: list[_Line], height: float, usual: float) -> bool:
    """Whether a line may be a header or footer. Further in than an inch, only small type and bare numbers may."""
    depth = min(line.top + line.height / 2, height - line.top - line.height / 2) / height
    if line.is_row or depth > 0.15 or line.height > _LARGER * usual:
        return False
    if depth > 0.085 and line.height > _SMALLER * usual and not _PAGE_NUMBER.fullmatch(line.text):
        return False
    if depth < 0.05 and line.height < _SMALLER * usual:
        return True
    inward = 1 if line.top < height / 2 else -1
    gaps = sorted(gap for other in lines if (gap := (other.top - line.top) * inward) > line.height / 2)
    # It may be one of two lines that a gap sets apart, but not the only text of its page.
    return any(later - earlier > 1.6 * line.height for earlier, later in itertools.pairwise([0, *gaps[:2]]))


def _differ_by_page(found: list[tuple[int, _Line]], usual: float) -> bool:
    """Whether lines differ only by a page's number. Unlike an invoice's, that is the page's or rises in small type."""
    pages = [page for page, _ in found]
    is_small = all(line.height < _SMALLER * usual for _, line in found)
    for column in zip(*(map(int, re.findall(r"\d{1,9}", line.text)) for _, line in found), strict=False):
        numbers = list(column)
        rises = numbers == sorted(numbers) and numbers[-1] < max(1_000, pages[-1])
        is_behind = len({page - number for page, number in zip(pages, numbers, strict=True)}) == 1
        if len(set(numbers)) > 1 and not (rises and (is_small or (is_behind and numbers[0] <= pages[0]))):
            return False
    return True


def _with_cells_in_their_rows(lines: list[_Line]) -> list[_Line]:
    """Join a line to the one on its left, if it follows that or is only figures, as an invoice's amounts are."""
    cells = []
    for one, two in itertools.pairwise(lines):
        # A paragraph's last line may be a bare year.
        is_tail = one.block == two.block and len(one.text) > _SHORT_CELL
        is_level = abs(one.top - two.top) < two.height / 2
        if is_level or (two.height and not is_tail and _ONLY_FIGURES.fullmatch(two.text)):
            cells.append(two)
    if not _FEWEST_CELLS <= len(cells) <= _MOST_CELLS:
        return lines
    moved = set[_Line]()
    for cell in sorted(cells, key=lambda line: line.left):
        level = (line for line in lines if abs(line.top - cell.top) < line.height / 2 and line not in moved)
        if row := max((line for line in level if line.left < cell.left), key=lambda line: line.left, default=None):
            row.text = f"{cell.text}\t{row.text}" if _RIGHT_TO_LEFT.search(cell.text) else f"{row.text}\t{cell.text}"
            row.is_row, row.level = True, None
            moved.add(cell)
    return [line for line in lines if line not in moved]


def _mark_bookmarks(pages: list[list[_Line]], document: Any) -> None:
    """Mark the headings by the bookmarks, which know them and their depths better than the type shows them."""
    marks = [(mark, target.get_index()) for mark in document.get_toc() if (target := mark.get_dest())]
    marks = [(mark, at) for mark, at in marks if at is not None and at < len(pages) and pages[at]]
    for line in itertools.chain(*pages) if len(marks) > 1 else ():
        line.level = None
    for number, (mark, at) in enumerate(marks):
        title = readable(mark.get_title())
        if not (run := _spelling(_letters(title), pages[at])) and title:
            # A title that the page lacks is put at its top.
            run = [_Line(title, 0, 0, 0)]
            pages[at].insert(0, run[0])
        for line in run:
            line.level = mark.level + 1
            line.block = _STRAY - 1 - number


def _spelling(title: str, lines: list[_Line]) -> list[_Line]:
    """Up to three lines that end in a title's letters, in the largest type. "Appendix B" may come before those."""
    runs = []
    for end, line in enumerate(lines, 1):
        last = _letters(line.text)
        if not (title.endswith(last) or last.endswith(title)):
            continue
        for start in range(end - 1, max(end - 4, -1), -1):
            letters = _letters("".join(one.text for one in lines[start:end]))
            spells_title = letters.endswith(title) and len(letters) - len(title) <= _LONGEST_PREFIX
            if spells_title and lines[start].block >= _STRAY:
                runs.append(lines[start:end])
                break
    return max(runs, key=lambda run: run[0].height, default=[])


@functools.lru_cache(1_000)
def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).casefold() or text


def _blocks(pages: list[list[_Line]], producer: str) -> list[Block]:
    """Join lines into blocks. A sentence that runs over a page's or column's end stays whole, where it begins."""
    unbroken = _Hyphens("\n".join(line.text for lines in pages for line in lines), producer).unbroken
    blocks: list[Block] = []
    unended: int | None = None
    for page, lines in enumerate(pages, 1):
        for place, paragraph in enumerate(_paragraphs(lines)):
            text = unbroken([line.text for line in paragraph])
            first = paragraph[0]
            level = first.level if len(text) <= LONGEST_HEADING else None
            is_prose = level is None and not (first.is_row or first.is_spread)
            is_stray = first.block == _STRAY
            if unended is not None and is_prose and not is_stray and (text[0].islower() or not place):
                end = sentences(text)[0][1] if blocks[unended].page != page else len(text)
                blocks[unended] = replace(blocks[unended], text=unbroken([blocks[unended].text, text[:end]]))
                if not (text := text[end:].strip()):
                    unended = None if ends_sentence(blocks[unended].text) else unended
                    continue
            blocks.append(Block(text, level, page))
            if not is_stray:
                unended = len(blocks) - 1 if is_prose and len(text) > _SHORT_LINE and not ends_sentence(text) else None
    return blocks


def _paragraphs(lines: list[_Line]) -> Iterator[list[_Line]]:
    """Cut lines into paragraphs. LiteParse runs together those that only a gap parts, and a narrow table's rows."""
    for _, block in itertools.groupby(lines, key=lambda line: (line.block, line.is_row and line)):
        own = list(block)
        steps = [below.top - above.top for above, below in itertools.pairwise(own)]
        usual = statistics.median_low(steps or [0])
        cuts = {at for at, step in enumerate(steps, 1) if step > 1.4 * usual > 0 or step > 2.2 * own[at].height > 0}
        cuts.update(at for at, step in enumerate(steps, 1) if step < 0 and ends_sentence(own[at - 1].text))
        in_figures = [line.text.rstrip("%)")[-1:].isdecimal() for line in own]
        # Two lines of prose may end in figures by chance, but hardly three.
        thirds = [at for at in range(2, len(own)) if all(in_figures[at - 2 : at + 1])]
        cuts.update(thirds, (at - 1 for at in thirds))
        cuts.update(at for at in range(1, len(own)) if own[at - 1].is_spread or own[at].is_spread)
        yield from (own[start:end] for start, end in itertools.pairwise([0, *sorted(cuts), len(own)]))


class _Hyphens:
    """Tells a hyphen that only breaks a word from one that is the word's own, by the document's other words."""

    def __init__(self, text: str, producer: str) -> None:
        strings = set(text.lower().replace("-\n", "-\0").split())
        broken = _BROKEN_WORD.findall(" ".join(one for one in strings if "\0" in one).replace("\0", "\n"))
        whole = " ".join(one for one in strings if "\0" not in one) if broken else ""
        self._words = set(re.findall(r"\w+", whole))
        self._pairs = set(re.findall(r"\b(?=(\w++)-(\w+))", whole))
        # Browsers and word processors break a word only at its own hyphen, unless told. A long text would show more.
        would_show = _BROWSER_OR_OFFICE.search(producer) or text.count("\n") >= _LINES_THAT_SHOW_HYPHENATION
        self._never_breaks = bool(would_show) and not any(start + end in self._words for start, end in broken)

    def unbroken(self, lines: list[str]) -> str:
        text = "\n".join(lines)
        return joined((_BROKEN_WORD.sub(self._mended, text) if "-\n" in text else text).split("\n"))

    def _mended(self, broken: re.Match[str]) -> str:
        start, end = halves = broken[1].lower(), broken[2].lower()
        are_words = min(len(start), len(end)) > 2 and {start, end} <= self._words
        is_own = halves in self._pairs or are_words or self._never_breaks or not broken[2][0].islower()
        return broken[1] + ("-" if is_own and start + end not in self._words else "") + broken[2]
