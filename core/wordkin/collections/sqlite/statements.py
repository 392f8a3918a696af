"""Running SQL with many rows to a step.

Python gives up its interpreter lock for every row that SQLite takes or returns, and beside a busy thread waits
milliseconds to get it back. So rows go in by the thousand, and come out joined into one value.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import orjson

from wordkin.arrays import Ints

LISTED = "(SELECT value FROM json_each(?))"
"""It follows `IN`, and its parameter comes from `listed`."""

_ROWS_AT_ONCE = 1_024


def listed(values: Ints | Sequence[str] | Sequence[int]) -> str:
    return orjson.dumps(values.tolist() if isinstance(values, np.ndarray) else values).decode()


def integers(joined: str | None) -> Ints:
    return np.fromstring(joined or "", np.int64, sep=",")


class Sql:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def run(self, statement: str, *parameters: object) -> None:
        self._connection.execute(statement, parameters)

    def one(self, query: str, *parameters: object) -> Any:
        return self._connection.execute(query, parameters).fetchone()

    def rows(self, columns: str, source: str, *parameters: object) -> Any:
        [joined] = self.one(f"SELECT json_group_array(json_array({columns})) FROM {source}", *parameters)
        return orjson.loads(joined)

    def numbers(self, source: str, *parameters: object) -> Ints:
        return np.sort(integers(self.one(f"SELECT group_concat(number) FROM {source}", *parameters)[0]))

    def delete(self, source: str, *parameters: object) -> None:
        self.run(f"DELETE FROM {source}", *parameters)

    def insert(self, table: str, owner: int, rows: Iterable[Sequence[object]], verb: str = "INSERT") -> None:
        """Insert rows, each beginning with the key of its `owner`: a collection or its derived data."""
        rows = iter(rows)
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            marks = f"(?1{',?' * len(some[0])})"
            # Whole powers of two, or every batch size would leave a compiled statement of its own in the cache.
            while some:
                count = 1 << (len(some).bit_length() - 1)
                values = chain.from_iterable(some[:count])
                self.run(f"{verb} INTO {table} VALUES {','.join([marks] * count)}", owner, *values)
                del some[:count]
