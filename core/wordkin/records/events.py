"""A table of events, such as purchases or plays, as one line of item ids for each user, in order of time."""

import contextlib
import logging
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from wordkin.errors import InputError
from wordkin.records.dates import READINGS, TimeColumn
from wordkin.records.options import ReadingOptions
from wordkin.records.table import Table, as_text
from wordkin.text.phrases import JOINER

_log = logging.getLogger(__name__)

# What R, pandas, spreadsheets and databases write for no value. As a user, it would join all guests into one.
_ABSENT = {"", "NA", "N/A", "#N/A", "NaN", "nan", "NaT", "<NA>", "None", "NULL", "null", "\\N"}


def sequences(tables: Iterable[Table], options: ReadingOptions) -> Iterator[str]:
    times = TimeColumn(options.time_format)
    # A database with no name is a temporary file, in which any number of events can be sorted.
    with contextlib.closing(sqlite3.connect("", check_same_thread=False)) as database:
        try:
            # Only the last time may show how all are to be read, so each is kept under every reading.
            database.execute(f"CREATE TABLE events (user, item, {', '.join(f'time{at}' for at in READINGS)})")
            insert = f"INSERT INTO events VALUES (?, ?{', ?' * len(READINGS)})"
            for table in tables:
                database.executemany(insert, _events(table, options, times))
            ordered = database.execute(f"SELECT user, item FROM events ORDER BY user, time{times.reading()}, rowid")
            for _, events in groupby(ordered, itemgetter(0)):
                yield " ".join(item for _, item in events) + "\n"
        except sqlite3.OperationalError as error:
            raise InputError(f"Cannot sort the events: {error}. Set TMPDIR to a folder with room for them.") from error


def _events(table: Table, options: ReadingOptions, times: TimeColumn) -> Iterator[tuple[Any, ...]]:
    users = table.column(options.user_column or "", "--user-column")
    items = table.column(options.item_column or "", "--item-column")
    when = table.column(options.time_column, "--time-column") if options.time_column else None
    skipped: dict[str, list[int]] = {}
    untimed = [None] * len(READINGS)
    for number, row in enumerate(table.rows, 1):
        user, item = _id_in(row[users]), _id_in(row[items])
        time = None if when is None else as_text(row[when]).strip()
        if lacking := "user" if user in _ABSENT else "item" if not item else "time" if time in _ABSENT else None:
            skipped.setdefault(lacking, [0, number])[0] += 1
        else:
            yield user, item, *(untimed if time is None else times.read(time, table.name, number))
    for lacking, (count, first) in skipped.items():
        counted = f"{count:,} row{'s' * (count > 1)}"
        _log.warning("Skipped %s of %s with no %s. The first is record %s.", counted, table.name, lacking, f"{first:,}")


def _id_in(cell: Any) -> str:
    return JOINER.join(unicodedata.normalize("NFC", as_text(cell).encode(errors="replace").decode()).split())
