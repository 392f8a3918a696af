"""Conditions on metadata, written as in MongoDB: {"president": "Lincoln", "year": {"$gte": 1863}}."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from wordkin.collections.document import require_scalar, require_unicode
from wordkin.errors import InputError

CONDITIONS = 100
VALUES = 10_000

Scalar = str | int | float | bool | None
Comparison = Literal["<", "<=", ">", ">="]

_COMPARISONS: dict[str, Comparison] = {"$lt": "<", "$lte": "<=", "$gt": ">", "$gte": ">="}
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?))?", re.ASCII)
_LAST = "~"
"""It sorts after all that may follow a date."""
OPERATORS = ("$eq", "$ne", "$in", "$nin", *_COMPARISONS, "$exists")


class OneOf(NamedTuple):
    key: str
    values: Sequence[Scalar]


class Compared(NamedTuple):
    """Numbers compare with numbers, and strings with strings by code point."""

    key: str
    comparison: Comparison
    value: str | int | float


class Present(NamedTuple):
    key: str


class Not(NamedTuple):
    part: "Filter"


class Joined(NamedTuple):
    by: Literal["$and", "$or"]
    parts: Sequence["Filter"]


Test = OneOf | Compared | Present
Filter = Test | Not | Joined


def fields_of(value: Any, key: str | None = None) -> Iterator[tuple[str, Scalar]]:
    """Flatten metadata for filters: a nested key becomes `outer.inner`, and a list's items share its key."""
    if isinstance(value, dict):
        for inner, part in value.items():
            yield from fields_of(part, inner if key is None else f"{key}.{inner}")
    elif isinstance(value, list):
        for part in value:
            yield from fields_of(part, key)
    elif key is not None:
        yield key, value


def parse_filter(written: Mapping[str, Any] | None) -> Filter | None:
    """Parse a filter. An empty one gives None."""
    return None if written is None or written == {} else _Parser().all_of(written)


class _Parser:
    def __init__(self) -> None:
        self._conditions = 0

    def all_of(self, written: object) -> Filter:
        if not isinstance(written, Mapping) or not written:
            raise _bad('A filter is an object with at least one key, such as {"year": 1961}.')
        return Joined("$and", [self._entry(str(key), wanted) for key, wanted in written.items()])

    def _entry(self, key: str, wanted: object) -> Filter:
        self._conditions += 1
        if self._conditions > CONDITIONS:
            raise _bad(f"The filter has more than {CONDITIONS} conditions. Use $in for a list of values.")
        require_unicode(key, "filter")
        if key in ("$and", "$or"):
            if not isinstance(wanted, list) or not wanted:
                raise _bad(f"{key} takes a list of one or more filters.")
            return Joined("$and" if key == "$and" else "$or", [self.all_of(part) for part in wanted])
        if key.startswith("$"):
            raise _bad(f"A filter's keys are metadata keys, $and and $or, not {key!r}.")
        if isinstance(wanted, Mapping) and wanted:
            return Joined("$and", [_condition(key, operator, value) for operator, value in wanted.items()])
        return _condition(key, "$in" if isinstance(wanted, list) else "$eq", wanted)


def _condition(key: str, operator: str, value: Any) -> Filter:
    if operator not in OPERATORS:
        raise _bad(
            f"There is no operator {operator!r}. Choose from {', '.join(OPERATORS)}; "
            f"a nested key is written {f'{key}.{operator}'!r}."
        )
    if operator == "$exists":
        if not isinstance(value, bool):
            raise _bad("$exists takes true or false.")
        return Present(key) if value else Not(Present(key))
    if operator in _COMPARISONS:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise _bad(f"{operator} takes a number or a string.")
        require_scalar(value, "filter")
        return _bounded(key, _COMPARISONS[operator], value)
    values = [value] if operator in ("$eq", "$ne") else value
    if not isinstance(values, list) or len(values) > VALUES:
        raise _bad(f"{operator} takes a list of at most {VALUES:,} values.")
    for item in values:
        require_scalar(item, "filter")
    return OneOf(key, values) if operator in ("$eq", "$in") else Not(OneOf(key, values))


def _bounded(key: str, comparison: Comparison, value: str | int | float) -> Filter:
    """A date stands for its whole day, and a time for its whole minute or second, after a T or a space alike."""
    moment = _MOMENT.fullmatch(value) if isinstance(value, str) else None
    if not moment:
        return Compared(key, comparison, value)
    day, time = moment.groups()
    end = _LAST if comparison in ("<=", ">") else ""
    if not time:
        return Compared(key, comparison, day + end)
    # A space sorts before a T, so a day's spaced times lie between the date alone and its first T.
    spaced = Compared(key, comparison, f"{day} {time}{end}")
    with_t = Compared(key, comparison, f"{day}T{time}{end}")
    if comparison[0] == "<":
        return Joined("$or", [spaced, Joined("$and", [with_t, Compared(key, ">=", f"{day}T")])])
    return Joined("$or", [with_t, Joined("$and", [spaced, Compared(key, "<", f"{day}T")])])


def _bad(message: str) -> InputError:
    return InputError(message, "filter")
