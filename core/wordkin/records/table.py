"""Rows under column names, whatever file they came from, and which of the columns the user means."""

import contextlib
import datetime
import itertools
import logging
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import Any

from wordkin.errors import InputError
from wordkin.records.columns import TEXT, are_prose, folded, word_count
from wordkin.records.limits import sample_of

_kept: ContextVar[list[str] | None] = ContextVar("remarks", default=None)


class Remarks(logging.LoggerAdapter[logging.Logger]):
    """Logs what is said of a table, such as which row is its header, unless `kept_remarks` collects it."""

    def __init__(self, module: str) -> None:
        super().__init__(logging.getLogger(module))

    def log(self, level: int, msg: object, *args: object, **options: Any) -> None:
        if (kept := _kept.get()) is None:
            super().log(level, msg, *args, **options)
        else:
            kept.append(str(msg) % args)


@contextlib.contextmanager
def kept_remarks() -> Iterator[list[str]]:
    """For a server: remarks quote the table, so they go to whoever sent it and stay out of the log."""
    token = _kept.set(kept := list[str]())
    try:
        yield kept
    finally:
        _kept.reset(token)


_log = Remarks(__name__)

_LISTED_COLUMNS = 40


class Table:
    """Each row has one cell for each column. Cells keep the type that the file gave them."""

    def __init__(
        self, name: str, columns: list[str], rows: Iterator[Sequence[Any]], aliases: Sequence[Sequence[str]] = ()
    ) -> None:
        """`aliases` has each column's other names, such as a survey's question under its code."""
        self.name = name
        self.columns = columns
        self.typed = True
        """False where the file has only text, so that 12 and "12" look the same."""
        self._aliases = aliases
        self._sample = sample_of(rows)
        self._rows: Iterator[Sequence[Any]] = itertools.chain(self._sample, rows)
        self._chosen: set[int] = set()

    def stop_at(self, most: int, refusal: InputError) -> None:
        """Have `rows` raise the refusal if there are more than `most`."""

        def counted(rows: Iterator[Sequence[Any]]) -> Iterator[Sequence[Any]]:
            yield from itertools.islice(rows, most)
            if next(rows, None) is not None:
                raise refusal

        self._rows = counted(self._rows)

    @property
    def rows(self) -> Iterator[Sequence[Any]]:
        """The rows, to be read once. If `column` or `text_columns` has chosen columns, others may be left empty."""
        return self._rows

    def __len__(self) -> int:
        """The number of rows, up to the size of a sample."""
        return len(self._sample)

    def __contains__(self, name: str) -> bool:
        return bool(self._places_named(name))

    def column(self, wanted: str, option: str) -> int:
        """A column's place, from its name in any letter case or from its number."""
        places = self._places_named(wanted)
        if len(places) > 1:
            places = [place for place in places if self.columns[place] == wanted] or places
        if len(places) > 1:
            numbers = " or ".join(str(place + 1) for place in places)
            raise InputError(f"{self.name} has several columns named {wanted!r}. Give {option} {numbers}.")
        if not places and wanted.isdecimal() and 1 <= int(wanted) <= len(self.columns):
            places = [int(wanted) - 1]
        if not places:
            raise InputError(f"{self.name} has no column {wanted!r}. Choose a {option} from: {self.listing()}.")
        self._chosen.update(places)
        return places[0]

    def text_columns(self, wanted: Sequence[str]) -> list[int]:
        if wanted:
            return list(dict.fromkeys(self.column(name, "--text-column") for name in wanted))
        if TEXT in self:
            return [self.column(TEXT, "--text-column")]
        candidates = self.prose_columns() or self.worded_columns() or list(range(len(self.columns)))
        if len(candidates) != 1:
            raise InputError(f"Which column of {self.name} is the text? Choose a --text-column from: {self.listing()}.")
        _log.info("Reading column %r of %s.", self.columns[candidates[0]], self.name)
        self._chosen.update(candidates)
        return candidates

    def choose_all(self) -> None:
        """Have `rows` fill every column."""
        self._chosen.update(range(len(self.columns)))

    def prose_columns(self) -> list[int]:
        return [place for place in range(len(self.columns)) if are_prose(self.sampled_texts(place))]

    def worded_columns(self) -> list[int]:
        return [place for place in range(len(self.columns)) if any(map(word_count, self.sampled_texts(place)))]

    def _places_named(self, wanted: str) -> list[int]:
        places = [place for place, name in enumerate(self.columns) if folded(name) == folded(wanted)]
        if places or wanted.isdecimal():
            return places
        return [place for place, names in enumerate(self._aliases) if folded(wanted) in map(folded, names)]

    def _sampled(self, place: int) -> list[Any]:
        """A column's cells in the first rows. Those that a row lacks may be left out."""
        return [row[place] for row in self._sample]

    def sampled_texts(self, place: int) -> list[str]:
        return [as_text(cell)[:200] for cell in self._sampled(place)]

    def listing(self) -> str:
        def describe(place: int, name: str) -> str:
            if name.isdecimal() and (cells := self._sampled(place)):
                return f"{name} ({as_text(cells[0])[:30]!r})"
            aliases = self._aliases[place] if self._aliases else []
            return f"{name[:80]!r} ({aliases[0][:80]!r})" if aliases else repr(name[:80])

        listed = ", ".join(itertools.starmap(describe, enumerate(self.columns[:_LISTED_COLUMNS])))
        return listed + (", ..." if len(self.columns) > _LISTED_COLUMNS else "")


def cell_texts(row: Sequence[Any], places: Sequence[int]) -> list[str]:
    return [_written(row[place]) for place in places]


def row_text(row: Sequence[Any], places: Sequence[int]) -> str:
    """A row's text columns as one text, a line each."""
    return "\n".join(cell_texts(row, places))


def _written(cell: Any) -> str:
    """A chat's export cuts a message into parts, and says beside the text of each how it is styled."""
    parts = cell if isinstance(cell, list) else [cell]
    if isinstance(cell, str) or not any(isinstance(part, dict) and TEXT in part for part in parts):
        return as_text(cell)
    gap = "" if any(isinstance(part, str) for part in parts) else " "
    return gap.join(as_text(part.get(TEXT) if isinstance(part, dict) else part) for part in parts)


def as_text(cell: Any) -> str:
    """The ids of stored rows are hashes of this, so it may never change."""
    match cell:
        case str():
            return cell
        case None:
            return ""
        case float() if cell != cell:
            return ""
        case float() if cell.is_integer():
            return str(int(cell))
        case list():
            return " ".join(map(as_text, cell))
        case dict():
            return " ".join(map(as_text, cell.values()))
        case datetime.date():
            return cell.isoformat()
    return str(cell)
