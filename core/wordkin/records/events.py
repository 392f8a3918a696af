"""A table of events, such as purchases or plays, as one line of item ids for each user, in order of time."""

import contextlib
import datetime
import math
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from wordkin.errors import InputError
from wordkin.records.options import ReadingOptions
from wordkin.records.table import Table, as_text
from wordkin.text.phrases import JOINER


def sequences(tables: Iterable[Table], options: ReadingOptions) -> Iterator[str]:
    # A database with no name is a temporary file, in which any number of events can be sorted.
    with contextlib.closing(sqlite3.connect("", check_same_thread=False)) as database:
        try:
            database.execute("CREATE TABLE events (user, time, item)")
            for table in tables:
                database.executemany("INSERT INTO events VALUES (?, ?, ?)", _events(table, options))
            ordered = database.execute("SELECT user, item FROM events ORDER BY user, time, rowid")
            for _, events in groupby(ordered, itemgetter(0)):
                yield " ".join(item for _, item in events) + "\n"
        except sqlite3.OperationalError as error:
            raise InputError(f"Cannot sort the events: {error}. Set TMPDIR to a folder with room for them.") from error


def _events(table: Table, options: ReadingOptions) -> Iterator[tuple[str, float, str]]:
    users = table.column(options.user_column or "", "--user-column")
    items = table.column(options.item_column or "", "--item-column")
    times = table.column(options.time_column, "--time-column") if options.time_column else None
    for number, row in enumerate(table.rows, 1):
        user, item = (
            JOINER.join(as_text(row[place]).encode(errors="replace").decode().split()) for place in (users, items)
        )
        if not (user and item):
            raise InputError(
                f"{table.name}, record {number:,} has no {'item' if user else 'user'}. Fill it in, or remove it."
            )
        if (time := 0 if times is None else _seconds(row[times])) is None:
            raise InputError(
                f"{table.name}, record {number:,}: the time {as_text(row[times or 0])[:40]!r} is neither a number nor "
                "a date with the year first. Write it as 2024-03-31 or 2024-03-31 18:05."
            )
        yield user, time, item


def _seconds(cell: Any) -> float | None:
    text = as_text(cell).strip()
    with contextlib.suppress(ValueError):
        return number if math.isfinite(number := float(text)) else None
    with contextlib.suppress(ValueError):
        moment = datetime.datetime.fromisoformat(text.replace("/", "-").removesuffix(" UTC"))
        return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()
    return None
