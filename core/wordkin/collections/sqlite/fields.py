"""Metadata as rows of key, value and document, so that a filter reads only the documents that it names."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from wordkin.arrays import Ints
from wordkin.collections.filters import Compared, Filter, Joined, Not, OneOf, Present, Scalar, fields_of
from wordkin.collections.sqlite.statements import Sql


def field_rows(metadata: Mapping[int, dict[str, Any]]) -> Iterator[tuple[str, object, int]]:
    return ((key, _stored(value), number) for number, held in metadata.items() for key, value in fields_of(held))


def matching(sql: Sql, collection: int, condition: Filter | None) -> Ints:
    def where(test: str, *parameters: object) -> Ints:
        return _distinct(sql.numbers(f"fields_{collection} WHERE {test}", *parameters))

    match condition:
        case None:
            return sql.numbers(f"documents_{collection}")
        case OneOf(key, values):
            return where(f"key = ? AND value IN ({','.join('?' * len(values))})", key, *map(_stored, values))
        case Compared(key, comparison, value):
            # SQLite sorts numbers before strings, and strings before blobs.
            same_type = "value >= '' AND value < x''" if isinstance(value, str) else "value < ''"
            return where(f"key = ? AND value {comparison} ? AND {same_type}", key, value)
        case Present(key):
            return where("(key = ? OR key >= ? AND key < ?)", key, key + ".", key + "/")
        case Not(part):
            return np.setdiff1d(matching(sql, collection, None), matching(sql, collection, part), assume_unique=True)
        case Joined(by, parts):
            return functools.reduce(
                _both if by == "$and" else _either, (matching(sql, collection, part) for part in parts)
            )


def _stored(value: Scalar) -> object:
    """As blobs, true, false and null equal nothing but themselves."""
    return repr(value).encode() if value is None or isinstance(value, bool) else value


def _both(first: Ints, second: Ints) -> Ints:
    return first[np.isin(first, second, assume_unique=True)]


def _either(first: Ints, second: Ints) -> Ints:
    return _distinct(np.sort(np.concatenate([first, second])))


def _distinct(ordered: Ints) -> Ints:
    return ordered[np.flatnonzero(np.diff(ordered, prepend=0))]
