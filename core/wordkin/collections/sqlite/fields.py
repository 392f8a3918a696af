"""Metadata as rows of key, value and document, so that a filter reads only the documents that it names."""

import functools
from collections.abc import Iterator, Mapping

import numpy as np

from wordkin.arrays import Ints
from wordkin.collections.document import Document
from wordkin.collections.filters import Compared, Filter, Joined, Not, OneOf, Present, Scalar, fields_of
from wordkin.collections.sqlite.statements import Sql
from wordkin.vectors import run_starts


def field_rows(documents: Mapping[int, Document]) -> Iterator[tuple[str, object, int]]:
    for number, document in documents.items():
        yield from ((key, _stored(value), number) for key, value in fields_of(document.metadata))


class Matcher:
    def __init__(self, sql: Sql, collection: int) -> None:
        self._sql, self._collection = sql, collection
        self._all = functools.cache(lambda: sql.numbers(f"documents_{collection}"))

    def matching(self, condition: Filter | None) -> Ints:
        match condition:
            case None:
                return self._all()
            case OneOf(key, values):
                return self._where(f"key = ? AND value IN ({','.join('?' * len(values))})", key, *map(_stored, values))
            case Compared(key, comparison, value):
                # SQLite sorts numbers before strings, and strings before blobs.
                same_type = "+value >= '' AND +value < x''" if isinstance(value, str) else "+value < ''"
                return self._where(f"key = ? AND value {comparison} ? AND {same_type}", key, value)
            case Present(key):
                return self._where("key = ? OR key >= ? AND key < ?", key, key + ".", key + "/")
            case Not(part):
                return np.setdiff1d(self._all(), self.matching(part), assume_unique=True)
            case Joined(by, parts):
                return functools.reduce(_both if by == "$and" else _either, map(self.matching, parts))

    def _where(self, test: str, *parameters: object) -> Ints:
        return _distinct(self._sql.numbers(f"fields_{self._collection} WHERE {test}", *parameters))


def _stored(value: Scalar) -> object:
    """As blobs, true, false and null equal nothing but themselves."""
    return repr(value).encode() if value is None or isinstance(value, bool) else value


def _both(first: Ints, second: Ints) -> Ints:
    return first[np.isin(first, second, assume_unique=True)]


def _either(first: Ints, second: Ints) -> Ints:
    return _distinct(np.sort(np.concatenate([first, second])))


def _distinct(ordered: Ints) -> Ints:
    return ordered[run_starts(ordered)]
