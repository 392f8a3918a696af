"""Which of a grid's first rows name its columns. There may be none, one, or several, as survey tools write."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wordkin.records import cells
from wordkin.records.column_names import TEXT_NAMES, is_usual_name
from wordkin.records.options import PairOptions, ReadingOptions
from wordkin.records.pair_names import are_pair_names
from wordkin.records.table import as_text, folded

HEADER_WITHIN = 30
"""The header must be among this many first rows, not counting empty ones."""

_MOST_ROWS = 4
_ENOUGH_SIGNS = 2

_TO_THE_READER = re.compile(r"\b(you|your|we|our|any|sie|ihre?|vous|votre|usted|você|вы|вам)\b|您|ください")
_OF_THE_WRITER = re.compile(r"\b(i|me|my|ich|je|mon)\b|我")
_REQUEST = re.compile(r"(please )?(describe|explain|tell us|rate|specify|select|enter|list|share) ")
_QUESTION_CODE = re.compile(r"q(id)? ?\d.*")
_UNIT = re.compile(r"[(\[].{1,20}[)\]]|[%$€£¥]|°[cf]?|[kmc]?[gml]|m?s|secs?|mins?|lbs?|usd|eur|gbp|years|days")
_QUALTRICS_ID = re.compile(r"""\{["']importid["'] ?:""")


@dataclass(frozen=True)
class Header:
    rows: range = range(0)
    """Its places in the sample."""
    evident: bool = False
    """False where the row might as well be a record."""
    may_go_on: bool = False
    """Whether the next row has one sign of belonging to the header, which is too little to leave it out."""


def find_header(rows: Sequence[Sequence[Any]], options: ReadingOptions) -> Header:
    """Judge by a sample of the first rows that are not empty."""
    if options.header is False or (start := (sample := _Sample(rows)).header_start(options)) is None:
        return Header()
    if options.header_rows:
        return Header(range(start, min(start + options.header_rows, len(rows))), evident=True)
    end = sample.header_end(start)
    evident = options.header or options.wanted_names <= set(sample.rows[start]) or sample.shows_names(start)
    return Header(range(start, end), evident, end < len(rows) and sample.signs_of_header(start, end) > 0)


class _Sample:
    def __init__(self, rows: Sequence[Sequence[Any]]) -> None:
        self._spelt = [[as_text(cell)[:200].strip() for cell in row] for row in rows]
        self.rows = [list(map(folded, row)) for row in self._spelt]
        filled = Counter(place for row in self.rows for place, cell in enumerate(row) if cell)
        # The columns that most rows fill. The first is left out, being often an index with no name.
        self._busy = [place for place, count in filled.items() if place and 2 * count > len(rows)]
        self._ends: dict[int, int] = {}

    def header_start(self, options: ReadingOptions) -> int | None:
        top, first, wanted = self.rows[:HEADER_WITHIN], self._first_full_row(), options.wanted_names
        if wanted <= set(itertools.chain(*self.rows[first : self.header_end(first)])):
            return first
        if isinstance(options, PairOptions) and not (options.header or options.header_rows):
            return self._start_of_pairs(first, wanted)
        if not self._busy and not options.named_columns:
            # One column shows no width to tell a title by, so only a usual name marks its header.
            first = next((at for at, row in enumerate(top) if row[0] in TEXT_NAMES and not any(row[1:])), first)
        first_has_names = self._holds_names(first)
        might_be_a_note = not first_has_names or not self._busy or top[first][0].endswith(":")
        if options.named_columns or might_be_a_note:
            for at, row in enumerate(top):
                if wanted <= set(row) and not self._holds_values(at):
                    return at
        return first if first_has_names or options.header or options.header_rows else None

    def header_end(self, start: int) -> int:
        """Where a header that begins at `start` would end."""
        if start not in self._ends:
            following = range(start + 1, min(start + _MOST_ROWS, len(self.rows)))
            end = 1 + next((at for at in following if any(map(_QUALTRICS_ID.match, self.rows[at]))), start)
            while end in following and self.signs_of_header(start, end) >= _ENOUGH_SIGNS:
                end += 1
            self._ends[start] = end
        return self._ends[start]

    def signs_of_header(self, start: int, at: int) -> int:
        """Count what sets a row under the names apart from the records below it: it has units or other words over
        numbers, has questions over answers, or spells the names again."""
        if at == start + 1 and self._lists_choices(at):
            return _ENOUGH_SIGNS
        signs, hints = 0, set()
        for name, cell, below in self._columns(start, at, at + 1):
            if cells.is_missing(cell):
                hints |= {"a gap"} if not cell and below and all(below) else set()
            elif cells.is_number(cell) or cell in below or cells.have_digits([cell, *below]):
                return 0
            elif re.sub(r"\W", "", cell) == re.sub(r"\W", "", name):
                signs += 1
            # The next row may be more of the header still.
            elif cells.are_numbers(below[1:] if len(below) > 2 else below):
                signs += _ENOUGH_SIGNS if _UNIT.fullmatch(cell) else 1
            elif cells.are_serial(below):
                signs += 1
            elif (cells.is_question(cell) or _REQUEST.match(cell)) and not cells.are_questions(below):
                signs += 1 if _QUESTION_CODE.fullmatch(name) and not _OF_THE_WRITER.search(cell) else 0
                hints.add("a question")
        return signs and signs + len(hints)

    def shows_names(self, at: int) -> bool:
        """Whether something speaks for a header: a usual name, a word over numbers, or more header below it."""
        over_numbers = any(cells.are_numbers(below) for _, below in self._over_records(at))
        return over_numbers or self.header_end(at) > at + 1 or self._has_usual_name(at) or self._is_numbering(at)

    def _start_of_pairs(self, first: int, wanted: set[str]) -> int | None:
        top = list(enumerate(self.rows[:HEADER_WITHIN]))
        first = next((at for at, row in top[first:] if not row[0].endswith(":")), first)
        columns = self._over_records(first)
        over_numbers = any(cells.are_numbers(below) for _, below in columns) and not self._holds_values(first)
        # A column of language codes has one in its first row too.
        recurring = {cell for cell, below in columns if cell in below}
        names = [cell for cell in self._spelt[first] if folded(cell) not in recurring]
        if over_numbers or self._is_numbering(first) or are_pair_names(names):
            return first
        return next((at for at, row in top if wanted <= set(row)), None)

    def _first_full_row(self) -> int:
        """Titles and notes are narrower than the table under them. Two rows of a header may be full only together."""
        top = self.rows[:HEADER_WITHIN]
        first = next((at for at, row in enumerate(top) if self._fill_the_width(row)), 0)
        halves = (
            at for at in range(first - 1) if sum(map(bool, top[at])) > 1 and self._fill_the_width(*top[at : at + 2])
        )
        return next((at for at in halves if self.header_end(at) > at + 1), first)

    def _fill_the_width(self, *rows: list[str]) -> bool:
        if not self._busy:
            return sum(map(bool, rows[0])) > 1
        return all(any(place < len(row) and row[place] for row in rows) for place in self._busy)

    def _holds_names(self, at: int) -> bool:
        if self._holds_values(at):
            return self._is_numbering(at)
        columns = self._over_records(at)
        if self.header_end(at) > at + 1 or any(cells.are_numbers(below) for _, below in columns):
            return True
        prompts = [cell for cell, _ in columns if _TO_THE_READER.search(cell) and not _OF_THE_WRITER.search(cell)]
        sentences = [cell for cell, below in columns if cells.is_sentence(cell, below)]
        if self._has_usual_name(at):
            return all(cell in prompts or is_usual_name(cell) for cell in sentences)
        # A short text alone in its row is as likely the first answer as a name.
        return not sentences and (len(columns) > 1 or bool(self._busy) or any(map(cells.is_question, prompts)))

    def _holds_values(self, at: int) -> bool:
        """A number is no name. Neither is a cell that recurs in its column, or does so but for its digits."""
        return any(
            cells.is_number(cell) or cell in below or cells.are_serial([cell, *below])
            for cell, below in self._over_records(at)
        )

    def _has_usual_name(self, at: int) -> bool:
        """In a list of terms, new_york above los_angeles names nothing."""
        following = [row for row in self._spelt[at + 1 : at + 6] if row != self._spelt[at]]
        return any(
            is_usual_name(cell) and sum(is_usual_name(row[place]) for row in following if place < len(row)) < 2
            for place, cell in enumerate(self._spelt[at])
        )

    def _is_numbering(self, at: int) -> bool:
        """Columns that have no names in pandas are saved under 0, 1, 2."""
        columns = self._over_records(at)
        numbered = all(cell == str(number) for number, (cell, _) in enumerate(columns))
        return numbered and any(below and not any(map(cells.is_number, below)) for _, below in columns)

    def _lists_choices(self, at: int) -> bool:
        """Whether a row is like SurveyMonkey's second: it has no id, and lists the choices of the questions above."""
        (first_name, own_id, ids), *others = columns = self._columns(at - 1, at, at + 1)
        if any(cell == "open-ended response" and cell not in below for _, cell, below in columns):
            return True
        has_choices = any(cell == "response" or (cell and not name) for name, cell, _ in others)
        return has_choices and bool(first_name and ids) and not own_id and all(ids)

    def _over_records(self, at: int) -> list[tuple[str, list[str]]]:
        """Each cell of a row that may begin the header, with the filled cells of the records under it."""
        columns = self._columns(at, at, self.header_end(at))
        return [(cell, list(filter(None, below))) for _, cell, below in columns if cell]

    def _columns(self, start: int, at: int, end: int) -> list[tuple[str, str, list[str]]]:
        """For each column: its cells in the rows `start` and `at`, and those from `end` on, less a repeated header."""
        header = self.rows[start:end]
        records = (row for row in self.rows[end:] if row not in header)
        width = max(map(len, header))
        columns = itertools.zip_longest(self.rows[start], self.rows[at], *records, fillvalue="")
        return [(name, cell, below) for name, cell, *below in itertools.islice(columns, width)]
