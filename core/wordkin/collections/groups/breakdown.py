"""Counting each theme's documents by a key of their metadata: for each value, or for each day, week, month or year."""

import contextlib
import datetime
import math
from collections import Counter
from typing import Any, get_args

import numpy as np
import orjson

from wordkin.arrays import Ints
from wordkin.collections.backend import Reader
from wordkin.collections.fields import DATE, find_fields
from wordkin.collections.filters import Scalar, fields_of
from wordkin.collections.results import Breakdown, Period, Trend
from wordkin.errors import InputError

MOST_VALUES = 1_000
CHOSEN_PERIODS = 31
"""Unless one is asked for, the shortest period is taken of which there are at most so many."""
_LONGEST_VALUE = 200
_MOSTLY = 0.9
# In standard deviations. Of a dozen steady themes, chance alone marks one in about one collection in thirty.
_CLEAR_TREND = 3

Value = tuple[bool, Scalar]
"""With whether it is a boolean, since true equals 1 in Python."""


def break_down(
    reader: Reader, numbers: Ints, groups: Ints, key: str, per: Period | None
) -> tuple[Breakdown, dict[int, dict[str, int]], dict[int, Trend | None]]:
    """`groups` has each document's. Gives each group's counts and its trend too."""
    held = [_values_of(document.metadata, key) for _, document in reader.streamed(numbers, longest=0)]
    values = Counter(value for own in held for value in own)
    if not values:
        keys = ", ".join(repr(field.key) for field in find_fields(reader)[:30]) or "none"
        raise InputError(f"None of these documents has a value for {key!r:.100}. The collection's keys: {keys}.", "by")
    days = {value: day for value in values if (day := _day_of(value[1]))}
    is_ordered = True
    if per or sum(map(values.__getitem__, days)) >= _MOSTLY * values.total():
        per, labels, order = _periods(days, key, per)
    else:
        labels = {value: _written(value[1]) for value in values}
        amounts = [amount for is_bool, amount in values if isinstance(amount, int | float) and not is_bool]
        if is_ordered := len(amounts) == len(values):
            order = list(map(_written, sorted(amounts)))
        else:
            order = list(dict.fromkeys(labels[value] for value, _ in values.most_common()))
        if len(order) > MOST_VALUES:
            raise InputError(f"{key!r} has {len(order):,} values, and may have {MOST_VALUES:,}. Filter by it.", "by")
    columns = {label: column for column, label in enumerate(order)}
    labelled = [{labels[value] for value in own if value in labels} for own in held]
    named, rows = np.unique(groups, return_inverse=True)
    cells = [
        row * len(order) + columns[label] for row, own in zip(rows.tolist(), labelled, strict=True) for label in own
    ]
    table = np.bincount(cells, minlength=len(named) * len(order)).reshape(len(named), -1)
    totals = table.sum(axis=0)
    counts, trends = {}, {}
    for group, row in zip(named.tolist(), table, strict=True):
        counts[group] = dict(zip(order, row.tolist(), strict=True))
        trends[group] = _trend(row, totals) if is_ordered else None
    return Breakdown(key, per, order, totals.tolist(), labelled.count(set())), counts, trends


def _values_of(metadata: dict[str, Any], key: str) -> tuple[Value, ...]:
    values = (value for name, value in fields_of(metadata) if name == key and value not in (None, ""))
    return tuple({(isinstance(value, bool), value): None for value in values})


def _written(value: Scalar) -> str:
    return value[:_LONGEST_VALUE] if isinstance(value, str) else orjson.dumps(value).decode()


def _day_of(value: Scalar) -> datetime.date | None:
    """The day as it is written, whatever the time zone."""
    if isinstance(value, str) and DATE.fullmatch(value):
        with contextlib.suppress(ValueError):
            return datetime.date.fromisoformat(value[:10])
    return None


def _periods(
    days: dict[Value, datetime.date], key: str, per: Period | None
) -> tuple[Period, dict[Value, str], list[str]]:
    """Give the period, each value's label, and the labels from first to last, with any that no document has."""
    if not days:
        raise InputError(f"{key!r} holds no dates such as 2024-12-31. Leave out per, to count each value.", "per")
    first, last = min(days.values()), max(days.values())
    spans = {one: range(_number(first, one), _number(last, one) + 1) for one in get_args(Period)}
    per = per or next((one for one, span in spans.items() if len(span) <= CHOSEN_PERIODS), "year")
    if len(spans[per]) > MOST_VALUES:
        raise InputError(
            f"{key!r} runs from {first} to {last}, which is over {MOST_VALUES:,} {per}s. "
            "Choose a longer period, or filter by date.",
            "per",
        )
    order = {number: _label(number, per) for number in spans[per]}
    return per, {value: order[_number(day, per)] for value, day in days.items()}, list(order.values())


def _number(day: datetime.date, per: Period) -> int:
    """Count the periods since the year 1, which began on a Monday."""
    days = day.toordinal() - 1
    return {"day": days, "week": days // 7, "month": 12 * day.year + day.month - 1, "year": day.year}[per]


def _label(number: int, per: Period) -> str:
    if per == "year":
        return f"{number:04}"
    if per == "month":
        return f"{number // 12:04}-{number % 12 + 1:02}"
    return datetime.date.fromordinal(1 + number * (7 if per == "week" else 1)).isoformat()


def _trend(counts: Ints, totals: Ints) -> Trend:
    """The Cochran-Armitage test of whether a share changes with its place. Places are ranks, so no outlier rules."""
    share = counts.sum() / totals.sum()
    ranks = np.cumsum(totals) - totals / 2 - totals.sum() / 2
    spread = math.sqrt(share * (1 - share) * (totals * ranks**2).sum())
    lean = float(counts @ ranks)
    if not spread or abs(lean) < _CLEAR_TREND * spread:
        return "steady"
    return "growing" if lean > 0 else "shrinking"
