"""Reading CoNLL files: a token and its tag on each line, and an empty line after each sentence.

A file's layout is judged from many lines together, since one can mislead: `# text = an e-mail` seems to end in a tag.
"""

import contextlib
import csv
import logging
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, groupby, pairwise
from typing import NamedTuple

from wordkin import InputError
from wordkin.heads.tagger import OUTSIDE, Span, spans_of
from wordkin.records.plain_text import numbered_lines
from wordkin.records.sources import NoCorpusError
from wordkin.records.table import folded
from wordkin.text.features import RAW_TOKEN, unless_blank, without_emoji
from wordkin_trainer.applications.labelled import usual_spellings

_SAMPLE_LINES = 5_000
_SEPARATORS = "\t ,;|"
# CoNLL-U has no column for names, so corpora put them among the fields of its last, as in SpaceAfter=No|NER=B-PER.
_TAG = re.compile(r"(?:(?:.*\|)?(?:ner?|name)=)?(?:(?P<place>[BIESLUM])[-_](?P<label>[^|]+)|O)(?:\|.*)?", re.IGNORECASE)
_QUOTED = re.compile(r'"((?:[^"]|"")++)"')
_COMMENT = re.compile(r'"?#')
_NUMBER = re.compile(r"\d[\d.:E+-]*")
_PHRASES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "NC", "VC", "PC"}
"""The chunks that CoNLL-2003 tags in the column before its names."""
_LONGEST_HEADING = 10
_HALF_A_TAG = re.compile(r"[BI]-?")
_METADATA = re.compile(r"#\s*\w[\w. -]{0,60}\s=\s")
_NO_WORD = re.compile(r"\d+[-.]\d+")
"""CoNLL-U numbers a contraction such as "du" 3-4, and then lists its words. A word that is left unsaid is 8.1."""

Cells = list[str]

_log = logging.getLogger(__name__)


def _tag_in(cells: Cells, place: int) -> str | None:
    if not 0 <= place < len(cells) or not (tag := _TAG.fullmatch(cells[place])):
        return None
    return f"{tag['place'].upper()}-{tag['label']}" if tag["place"] else OUTSIDE


def _cells_of(line: str, separator: str) -> Cells:
    """Cut a line into cells, without empty ones at the end or the quotation marks that a spreadsheet adds."""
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
        """Cut a line. A short one that begins with white space has a blank first cell."""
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
    """Find a file's columns. If none holds tags, give the plainest layout, so that reading names the line at fault."""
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
    """Rank a column of tags: names before chunks, and outer names, which cover more tokens, before nested ones."""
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


@dataclass(frozen=True)
class Sentence:
    """A sentence, tokenized as a served text would be, whatever the file's own tokens were."""

    tokens: list[str]
    spans: list[Span]
    document: int


class _Row(NamedTuple):
    token: str
    tag: str
    where: str


_SENTENCE_END, _DOCUMENT_START = _Row("", "", "sentence"), _Row("", "", "document")


def read_conll(file: str | os.PathLike[str], encoding: str = "utf-8", tag_column: str | None = None) -> list[Sentence]:
    rows: list[_Row] = []
    layouts: set[Layout] = set()
    for name, lines in _files(file, encoding):
        layout = layout_of(name, [line for _, line in lines], tag_column)
        if layout not in layouts:
            layouts.add(layout)
            _announce(layout, name, is_guess=tag_column is None)
        rows += [*_rows(lines, layout), _SENTENCE_END]
    if blank := [row.where for row in rows if row.tag and not unless_blank(row.token)]:
        _log.warning("Lines with a tag and no token are left out: %s in all, the first at %s.", len(blank), blank[0])
    spelling = usual_spellings(row.tag[2:] for row in rows if row.tag[2:])
    sentences = []
    document = 0
    for are_tokens, run in groupby(rows, lambda row: bool(row.tag)):
        if are_tokens:
            sentences.append(_sentence(list(run), spelling, document))
        else:
            document += _DOCUMENT_START in run
    return [sentence for sentence in sentences if sentence.tokens]


def _files(file: str | os.PathLike[str], encoding: str) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    try:
        for name, lines in groupby(numbered_lines(file, encoding), lambda line: line[0].rpartition(", line ")[0]):
            yield name, [(where, line.lstrip("\ufeff").rstrip("\n")) for where, line in lines]
    except NoCorpusError as error:
        raise InputError(
            f"{file} {error.reason}. Save it as text or CSV, with a token and its tag on each line."
        ) from None


def _announce(layout: Layout, name: str, is_guess: bool) -> None:
    if layout.width > 2 or layout.token:
        _log.info(
            "Reading tokens from column %d of %s, and tags from column %d.", layout.token + 1, name, layout.tag + 1
        )
    if layout.other_tags and is_guess:
        numbers = " or ".join(str(place + 1) for place in layout.other_tags)
        _log.warning(
            "It has other tags too, which are left out. To learn those instead, give --tag-column %s.", numbers
        )


def _rows(lines: list[tuple[str, str]], layout: Layout) -> Iterator[_Row]:
    """Yield the tokens' rows, and marks where sentences end and documents start."""
    split = [layout.cells(line) for _, line in lines]
    parsed = list(map(layout.token_and_tag, split))
    labels = {found[1][2:] for cells, found in zip(split, parsed, strict=True) if found and cells[0] != "#"}
    heading: list[Cells] = []
    before: Cells = []
    has_begun = False
    for (where, line), cells, found in zip(lines, split, parsed, strict=True):
        if "-DOCSTART-" in cells or line.lstrip('"').startswith(("# newdoc", "-DOCSTART-")):
            yield _DOCUMENT_START
        elif not cells or (not found and cells in heading):
            before = []
            yield _SENTENCE_END
        elif _is_comment(cells, before, layout, labels) or (layout.counter == 0 and _NO_WORD.fullmatch(cells[0])):
            continue
        elif found:
            if layout.starts_sentence(cells, before):
                yield _SENTENCE_END
            before, has_begun = cells, True
            yield _Row(*found, where)
        elif labels and not has_begun and len(heading) < _LONGEST_HEADING and not _HALF_A_TAG.fullmatch(cells[-1]):
            heading.append(cells)
            _log.warning("%s: %r is taken for a title or a header, and left out.", where, line.strip()[:60])
        else:
            raise InputError(
                f"{where}: {line.strip()[:60]!r} is not a token and then a tag such as O, B-PER or I-PER, with a space "
                "or a tab between them."
            )


def _is_comment(cells: Cells, before: Cells, layout: Layout, labels: set[str]) -> bool:
    """A line that begins with # may be a token too: a hashtag, or the sign alone with a tag that is in use."""
    if not cells[0].startswith("#"):
        return False
    if len(cells) > layout.width or _METADATA.match(" ".join(cells)):
        return True
    found = layout.token_and_tag(cells)
    if layout.token:
        return not (found and before and len(cells) == layout.width)
    if cells[0].split()[0] == "#":
        return not found or found[1][2:] not in {"", *labels}
    return not found and not before


def _sentence(rows: list[_Row], spelling: dict[str, str], document: int) -> Sentence:
    split = [RAW_TOKEN.findall(without_emoji(unless_blank(row.token))) for row in rows]
    starts = [0, *accumulate(map(len, split))]
    tags = [row.tag[:2] + spelling.get(row.tag[2:], "") for row in rows]
    spans = [(starts[first], starts[end], label) for first, end, label in spans_of(tags) if starts[first] < starts[end]]
    return Sentence(list(chain.from_iterable(split)), spans, document)
