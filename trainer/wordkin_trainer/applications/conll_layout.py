"""How one CoNLL file is laid out: what parts its cells, and which columns hold the tokens and the tags.

This is judged from many lines together, since one alone can mislead: `# text = an e-mail` ends in what may be a tag.
"""

import contextlib
import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from wordkin import InputError
from wordkin.heads.tagger import OUTSIDE
from wordkin.records.columns import folded

_SAMPLE_LINES = 5_000
_SEPARATORS = "\t ,;|"
# CoNLL-U has no column for names, so corpora put them among the fields of its last, as in SpaceAfter=No|NER=B-PER.
_TAG = re.compile(r"(?:(?:.*\|)?(?:ner?|name)=)?(?:(?P<place>[BIESLUM])[-_](?P<label>[^|]+)|O)(?:\|.*)?", re.IGNORECASE)
_QUOTED = re.compile(r'"((?:[^"]|"")++)"')
_COMMENT = re.compile(r'"?#')
_NUMBER = re.compile(r"\d[\d.:E+-]*")
_PHRASES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "NC", "VC", "PC"}
"""The chunks that CoNLL-2003 tags in the column before its names."""

Cells = list[str]


def _tag_in(cells: Cells, place: int) -> str | None:
    if not 0 <= place < len(cells) or not (tag := _TAG.fullmatch(cells[place])):
        return None
    return f"{tag['place'].upper()}-{tag['label']}" if tag["place"] else OUTSIDE


def _cells_of(line: str, separator: str) -> Cells:
    """Empty cells at the end are dropped, and so are the quotation marks that a spreadsheet puts around a cell."""
    if separator not in line or separator == " ":
        return line.split()
    cells = [
        quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell for cell in line.split(separator)
    ]
    if separator != "\t" and '"' in line:
        with contextlib.suppress(csv.Error):
            [cells] = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    token: int
    tag: int
    other_tags: tuple[int, ...] = ()
    counter: int | None = None
    """A column that numbers the tokens."""
    sentence_ids: tuple[int, ...] = ()
    """Columns that change only where a sentence does."""

    def cells(self, line: str) -> Cells:
        """A short line that begins with white space has a blank first cell."""
        cells = _cells_of(line, self.separator)
        return ["", *cells] if line[:1].isspace() and 0 < len(cells) < self.width and cells[0] else cells

    def token_and_tag(self, cells: Cells) -> tuple[str, str] | None:
        """A line with cells to spare has the separator in its token. One with too few may lack the token."""
        spare = len(cells) - self.width
        for shift in (spare, 0) if spare > 0 and self.separator != "\t" else (0, spare):
            if self.tag < self.token and (tag := _tag_in(cells, self.tag)):
                return " ".join(cells[self.token : self.token + max(shift, 0) + 1]), tag
            if self.token < self.tag and (tag := _tag_in(cells, self.tag + shift)):
                end = min(self.token + max(shift, 0) + 1, self.tag + shift)
                return self.separator.join(cells[self.token : end]), tag
        return None

    def starts_sentence(self, cells: Cells, before: Cells) -> bool:
        """Tables often have no empty rows, but a sentence's id, or a count of tokens that starts again."""
        if min(len(cells), len(before)) <= max((self.token, *self.sentence_ids)):
            return False
        if self.counter is not None and cells[self.counter] in ("0", "1") and before[self.counter] != "0":
            return True
        return any(cells[place] not in ("", before[place]) for place in self.sentence_ids)


def layout_of(name: str, lines: Sequence[str], tag_column: str | None) -> Layout:
    """Where no column holds tags, give the plainest layout, so that reading names the first line at fault."""
    filled = [line for line in lines if line.strip() and not _COMMENT.match(line) and "-DOCSTART-" not in line]
    sample = filled[:_SAMPLE_LINES]
    separator = _separator(sample)
    rows = _usual_rows(filled, separator)
    if not (tagged := [place for place, count in enumerate(_tag_counts(rows)) if 2 * count > len(rows)]):
        return Layout(separator, width=2, token=0, tag=1)
    if tag_column is None:
        tag = max(tagged, key=lambda place: (*_merit(rows, place), place))
    elif (tag := _named(tag_column, [_cells_of(line, separator) for line in sample])) not in tagged:
        numbers = " or ".join(str(place + 1) for place in tagged)
        raise InputError(f"{name} has no column {tag_column!r} of tags such as B-PER. Give --tag-column {numbers}.")
    columns = {place: [row[place] for row in rows] for place in range(len(rows[0])) if place not in tagged}
    if not columns:
        return Layout(separator, width=2, token=0, tag=1)
    nearest = min(columns, key=lambda place: (place > tag, abs(place - tag)))
    token = next((place for place in columns if not _is_index(columns[place])), nearest)
    ids = tuple(place for place, cells in columns.items() if _repeats(cells) and (place < token or _rises(cells)))
    counters = (place for place in columns if place < token and place not in ids and columns[place][-1].isdecimal())
    counter = next(counters, None)
    return Layout(separator, len(rows[0]), token, tag, tuple(sorted({*tagged} - {tag})), counter, ids)


def _separator(lines: Sequence[str]) -> str:
    """Choose the separator that lines up the most tags in one column. A space stands for any run of white space."""
    common = [mark for mark in _SEPARATORS if mark == " " or 2 * sum(mark in line for line in lines) > len(lines)]
    grids = {mark: _usual_rows(lines, mark) for mark in common}
    # If nearly every token seems to be two words, spaces part the columns as well as tabs.
    if sum(" " in row[0] for row in grids.get("\t", []) if not row[0][-1:].isdecimal()) > 0.9 * len(lines):
        return " "
    return max(grids, key=lambda mark: max(_tag_counts(grids[mark]), default=0))


def _usual_rows(lines: Sequence[str], separator: str) -> list[Cells]:
    """The rows of the commonest width."""
    rows = [cells for line in lines if len(cells := _cells_of(line, separator)) > 1]
    widths = Counter(map(len, rows))
    width = max(sorted(widths), key=widths.__getitem__, default=0)
    return [row for row in rows if len(row) == width]


def _tag_counts(rows: list[Cells]) -> list[int]:
    return [sum(map(bool, map(_TAG.fullmatch, column))) for column in zip(*rows, strict=True)]


def _merit(rows: list[Cells], place: int) -> tuple[bool, int]:
    """Names are wanted and not chunks, and outer names, which cover more tokens than those nested in them."""
    labels = [tag[2:].upper() for row in rows if (tag := _tag_in(row, place)) and tag != OUTSIDE]
    return 2 * sum(label in _PHRASES for label in labels) <= len(labels), len(labels)


def _named(column: str, rows: list[Cells]) -> int:
    if column.isdecimal():
        return int(column) - 1
    return next((place for row in rows for place, cell in enumerate(row) if folded(cell) == folded(column)), -1)


def _is_index(column: Cells) -> bool:
    return _repeats(column) or sum(map(bool, map(_NUMBER.fullmatch, column))) > 0.9 * len(column)


def _repeats(column: Cells) -> bool:
    return 2 * sum(cell in (before, "") for before, cell in pairwise(column)) >= len(column)


def _rises(column: Cells) -> bool:
    """Whether it holds numbers that never fall, perhaps under a header."""
    numbers = [float(cell) for cell in column[1:] if cell.isdecimal()]
    return len(numbers) == len(column) - 1 and numbers == sorted(numbers) and len(set(numbers)) > 1
