"""Finding the table in a grid of cells, as CSV files and worksheets are: past titles, notes and empty rows."""

import functools
import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from wordkin.errors import InputError
from wordkin.records.columns import (
    TEXT_NAMES,
    are_numbers,
    are_pair_names,
    are_questions,
    are_serial,
    folded,
    have_digits,
    is_missing,
    is_number,
    is_question,
    is_sentence,
    is_usual_name,
    word_count,
)
from wordkin.records.limits import sample_of
from wordkin.records.options import PairOptions, ReadingOptions
from wordkin.records.table import Remarks, Table, as_text

_LABEL = re.compile(
    r"((grand|sub|overall)[- ]?)?(totals?|sum|average|avg|mean|median|count|gesamt\w*|(zwischen)?summe|mittelwert"
    r"|totale|totaal|totalt|totaux|moyenne|promedio|suma|razem|toplam|итого|всего|合計|合计|总计|總計|小计|小計|平均|합계)\b",
    re.IGNORECASE,
)
_LONGEST_LABEL = 40
_FEWEST_ADDED = 3


class Totals:
    """Tells such rows from records, by a sample of the table's first rows."""

    def __init__(self, sample: Sequence[Sequence[Any]]) -> None:
        self._last = _texts(sample[-1]) if sample else []
        records = {at: _texts(row) for at, row in enumerate(sample) if not is_labelled_total(row)}
        columns = list(enumerate(zip(*records.values(), strict=True)))
        numeric = [place for place, column in columns if are_numbers(column)]
        self._ids = {*numeric, *(place for place, column in columns if are_serial(column))}
        self._filled = {place for place, column in columns if all(column)}
        self._worded = {place for place, column in columns if any(column) and not any(map(is_number, column))}
        self._sampled = len(sample)
        # For each column of numbers, the sum of the records above each row.
        self._sums = {
            place: [0, *accumulate(_amount(records[at][place]) if at in records else 0 for at in range(len(sample)))]
            for place in numeric
        }

    def is_total(self, row: Sequence[Any], above: int) -> bool:
        """Judge a row that `is_labelled_total`. "Total" may be an answer too, so something must bear it out."""
        texts = _texts(row)
        label, *figures = (place for place, text in enumerate(texts) if text)
        if label in self._ids:
            return True
        if not (figures and _LABEL.fullmatch(texts[label].rstrip(" :.")) and _are_figures(texts[label + 1 :])):
            return False
        has_gap = any(not texts[place] for place in self._filled)
        has_figure_under_words = any(is_number(texts[place]) for place in self._worded)
        return has_gap or has_figure_under_words or (above > 1 and self._adds_up(texts, above))

    def ends_in_bare_sums(self) -> bool:
        """Whether the sample's last row has only figures, one of which adds up its column."""
        above = self._sampled - 1
        return above >= _FEWEST_ADDED and _are_figures(self._last) and self._adds_up(self._last, above)

    def _adds_up(self, texts: list[str], above: int) -> bool:
        """Below the sample, all that is known of a sum is that it is larger than the sample's."""
        if above > self._sampled:
            return any(_amount(texts[place]) > sums[-1] > 0 for place, sums in self._sums.items())
        pairs = ((_amount(texts[place]), sums[above]) for place, sums in self._sums.items())
        return any(total and math.isclose(figure, total, rel_tol=1e-3) for figure, total in pairs)


def is_labelled_total(row: Sequence[Any]) -> bool:
    """Whether a row begins with a word such as Total, and has no more prose after it."""
    for place, cell in enumerate(row):
        if cell not in (None, ""):
            if not (isinstance(cell, str) and len(cell) <= _LONGEST_LABEL and _LABEL.match(cell.lstrip())):
                return False
            return len(row) > 1 and all(word_count(as_text(other)[:200]) < 2 for other in row[place + 1 :])
    return False


def _texts(row: Sequence[Any]) -> list[str]:
    return [as_text(cell)[:200].strip() for cell in row]


def _are_figures(texts: Sequence[str]) -> bool:
    return all(is_number(text) or is_missing(text) for text in texts)


def _amount(text: str) -> float:
    """A mark before the last one or two digits is a decimal one, and any other groups thousands."""
    plain = re.sub(r"[^\d.,-]|[.,](?=\d{3}\b)", "", text[:_LONGEST_LABEL]).replace(",", ".")
    return float(plain) if re.fullmatch(r"-?\d+(\.\d+)?", plain) else 0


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
            if is_missing(cell):
                hints |= {"a gap"} if not cell and below and all(below) else set()
            elif is_number(cell) or cell in below or have_digits([cell, *below]):
                return 0
            elif re.sub(r"\W", "", cell) == re.sub(r"\W", "", name):
                signs += 1
            # The next row may be more of the header still.
            elif are_numbers(below[1:] if len(below) > 2 else below):
                signs += _ENOUGH_SIGNS if _UNIT.fullmatch(cell) else 1
            elif are_serial(below):
                signs += 1
            elif (is_question(cell) or _REQUEST.match(cell)) and not are_questions(below):
                signs += 1 if _QUESTION_CODE.fullmatch(name) and not _OF_THE_WRITER.search(cell) else 0
                hints.add("a question")
        return signs and signs + len(hints)

    def shows_names(self, at: int) -> bool:
        """Whether something speaks for a header: a usual name, a word over numbers, or more header below it."""
        over_numbers = any(are_numbers(below) for _, below in self._over_records(at))
        return over_numbers or self.header_end(at) > at + 1 or self._has_usual_name(at) or self._is_numbering(at)

    def _start_of_pairs(self, first: int, wanted: set[str]) -> int | None:
        top = list(enumerate(self.rows[:HEADER_WITHIN]))
        first = next((at for at, row in top[first:] if not row[0].endswith(":")), first)
        columns = self._over_records(first)
        over_numbers = any(are_numbers(below) for _, below in columns) and not self._holds_values(first)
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
        if self.header_end(at) > at + 1 or any(are_numbers(below) for _, below in columns):
            return True
        prompts = [cell for cell, _ in columns if _TO_THE_READER.search(cell) and not _OF_THE_WRITER.search(cell)]
        sentences = [cell for cell, below in columns if is_sentence(cell, below)]
        if self._has_usual_name(at):
            return all(cell in prompts or is_usual_name(cell) for cell in sentences)
        # A short text alone in its row is as likely the first answer as a name.
        return not sentences and (len(columns) > 1 or bool(self._busy) or any(map(is_question, prompts)))

    def _holds_values(self, at: int) -> bool:
        """A number is no name. Neither is a cell that recurs in its column, or does so but for its digits."""
        return any(
            is_number(cell) or cell in below or are_serial([cell, *below]) for cell, below in self._over_records(at)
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
        return numbered and any(below and not any(map(is_number, below)) for _, below in columns)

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


_log = Remarks(__name__)

_LISTED_ROWS = 5
# Finding the header looks at every place in the sample, filled or not.
_SAMPLE_PLACES = 20_000_000

Row = tuple[int, Sequence[Any]]
"""A row's number in the file, and its cells."""


class Findings:
    """Gathers the rows of a file that call for the same warning, so that it is given once."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._counts: dict[str, int] = defaultdict(int)
        self._numbers: dict[str, list[int]] = defaultdict(list)

    def note(self, number: int, finding: str) -> None:
        self._counts[finding] += 1
        if self._counts[finding] <= _LISTED_ROWS:
            self._numbers[finding].append(number)

    def warn(self) -> None:
        for finding, numbers in self._numbers.items():
            more = self._counts[finding] - len(numbers)
            listed = ", ".join(map(str, numbers)) + (f" and {more:,} more" if more else "")
            _log.warning("%s, row%s %s: %s", self._name, "s" * (len(numbers) > 1), listed, finding)


def table_in(name: str, grid: Iterator[Row], options: ReadingOptions, ragged_advice: str | None = None) -> Table:
    """With `ragged_advice`, a row wider than the table is an error: its cells may have slipped out of place."""
    rows = (row for row in grid if any(as_text(cell).strip() for cell in row[1]))
    head = sample_of(rows)
    if not head:
        return Table(name, [], iter(()))
    number, widest = max(head, key=lambda row: len(row[1]))
    if len(head) * len(widest) > _SAMPLE_PLACES:
        raise InputError(
            f"{name}, row {number}: {len(widest):,} cells, far more than in the other rows. Mend that row."
        )
    header = find_header([cells for _, cells in head], options)
    _tell_of(header, name, head, options)
    header_rows = [head[at][1] for at in header.rows]
    width = max(map(len, header_rows if header_rows and ragged_advice else (cells for _, cells in head)))
    findings = Findings(name)

    def records(rows: Iterable[Row]) -> Iterator[Row]:
        for number, cells in rows:
            if ragged_advice and any(cell.strip() for cell in cells[width:]):
                raise InputError(f"{name}, line {number}: {len(cells)} cells in {width} columns. {ragged_advice}")
            # Files that were joined end to end repeat their header.
            if width > 1 and cells in header_rows:
                findings.note(number, "left out, as a repeat of the header.")
                continue
            if ragged_advice and len(cells) == 1 < width:
                findings.note(number, f"only the first of {width} cells is there. It is read as a record.")
            yield number, cells if len(cells) == width else [*cells[:width], *[None] * (width - len(cells))]

    def body() -> Iterator[Sequence[Any]]:
        yield from _without_totals(list(records(head[header.rows.stop :])), records(rows), findings)
        findings.warn()

    name_rows = list(itertools.filterfalse(_is_numbering, header_rows))
    names = [_names_of(place, name_rows) for place in range(width)]
    columns = [own[0] if own else str(place + 1) for place, own in enumerate(names)]
    return Table(name, columns, body(), [own[1:] for own in names])


def _names_of(place: int, header_rows: list[Sequence[Any]]) -> list[str]:
    return [name for row in header_rows if place < len(row) and (name := as_text(row[place]).strip())]


def _is_numbering(row: Sequence[Any]) -> bool:
    """pandas numbers columns from 0. As names, those would hide the columns that have the same numbers here."""
    return "".join(map(as_text, row)).startswith("0") and all(as_text(cell).isdecimal() for cell in row if cell)


def _tell_of(header: Header, name: str, head: list[Row], options: ReadingOptions) -> None:
    """No row is taken for a header, or for a record, by a silent guess."""
    if not header.rows:
        if options.header is None:
            _log.info("%s has no header, so its columns go by number. If it has one, pass --header.", name)
        return
    first, last, count = head[header.rows[0]][0], head[header.rows[-1]][0], len(header.rows)
    if header.rows.start:
        _log.info("The header of %s is row %d. What is above it is left out.", name, first)
    if not header.evident:
        _log.info("Row %d of %s is taken for its header. If it is a record, pass --no-header.", first, name)
    if count > 1 and not options.header_rows:
        _log.warning(
            "%s has %d rows of names, questions or units, up to row %d, which are left out. "
            "If that is wrong, pass --header-rows.",
            name,
            count,
            last,
        )
    if header.may_go_on:
        _log.warning(
            "Row %d of %s is unlike those below it, but is read as a record. If it is more of the header, "
            "pass --header-rows %d.",
            head[header.rows.stop][0],
            name,
            count + 1,
        )


def _without_totals(sample: list[Row], rest: Iterator[Row], findings: Findings) -> Iterator[Sequence[Any]]:
    totals = functools.cache(lambda: Totals([cells for _, cells in sample]))
    following = list(itertools.islice(rest, 1))
    if sample and not following and sample[-1][1][0] in (None, "") and totals().ends_in_bare_sums():
        findings.note(sample.pop()[0], "left out, as totals.")
    doubtful = None
    for above, (number, cells) in enumerate(itertools.chain(sample, following, rest)):
        doubtful = number if is_labelled_total(cells) else None
        if doubtful and totals().is_total(cells, above):
            findings.note(number, "left out, as totals.")
            doubtful = None
        else:
            yield cells
    if doubtful:
        findings.note(doubtful, "it begins like a row of totals, but is read as a record. If it is none, remove it.")
