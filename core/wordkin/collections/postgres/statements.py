"""Running SQL with many rows to a step: they go in by COPY, and numbers come out packed into one value."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import orjson
import psycopg

from wordkin.arrays import Ints

LISTED = "ANY(%s::bigint[])"
"""Its parameter comes from `listed`."""
NUMBERS = "string_agg(int8send(number), '')"
"""`integers` unpacks its result."""


def listed(numbers: Ints) -> str:
    return f"{{{orjson.dumps(numbers.tolist())[1:-1].decode()}}}"


def integers(packed: bytes | None) -> Ints:
    return np.frombuffer(packed or b"", ">i8").astype(np.int64)


class Sql:
    def __init__(self, connection: psycopg.Connection) -> None:
        self._connection = connection

    def run(self, statement: str, *parameters: object) -> int:
        """Give the number of rows changed. With no parameters, `statement` may be several."""
        return self._connection.execute(statement.encode(), parameters or None).rowcount

    def rows(self, query: str, *parameters: object) -> list[Any]:
        return self._connection.execute(query.encode(), parameters, binary=True).fetchall()

    def one(self, query: str, *parameters: object) -> Any:
        return self.rows(query, *parameters)[0]

    def numbers(self, source: str, *parameters: object) -> Ints:
        return np.sort(integers(self.one(f"SELECT {NUMBERS} FROM {source}", *parameters)[0]))

    def insert(self, table: str, types: str, rows: Iterable[Sequence[object]]) -> None:
        with (
            self._connection.cursor() as cursor,
            cursor.copy(f"COPY {table} FROM STDIN (FORMAT BINARY)".encode()) as copy,
        ):
            copy.set_types(types.split())
            for row in rows:
                copy.write_row(row)
