"""Reading and changing the collections in a SQLite file."""

import contextlib
import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from wordkin.collections.backend import SIZE, Embedded, Listing, Reader, State, Writer, read_states
from wordkin.collections.document import Document
from wordkin.collections.filters import Compared, OneOf, Present, Scalar, Test, fields_of
from wordkin.collections.sqlite.connections import Sql, require_fit_place, side_file
from wordkin.collections.sqlite.database import NUMBER_BITS, Database
from wordkin.errors import UnknownCollectionError
from wordkin.support import forks
from wordkin.support.arrays import Ints, batch_slices

_LISTED = "(SELECT value FROM json_each(?))"
"""It follows `IN`, and its parameter comes from `_listed`."""
# What is read as one value must stay far below SQLite's limit of a gigabyte.
_CHARACTERS_AT_ONCE, _ROWS_AT_ONCE = 16_000_000, 500_000
_FEW_ROWS = 16


class SqliteBackend:
    """The collections in a file. The first write makes it, so a server that keeps none needs no writable disk."""

    def __init__(self, path: Path) -> None:
        require_fit_place(path)
        self.place = str(path.resolve())
        self._path = path.absolute()
        self._database: Database | None = None
        self._opening = threading.Lock()
        forks.reset_in_child(self)

    def index_folder(self) -> Path:
        return side_file(self._path, "-index")

    def states(self) -> list[State]:
        if not self._exists:
            return []
        with self._opened().reading() as sql:
            return read_states(sql)

    @contextlib.contextmanager
    def reading(self, name: str) -> Iterator[Reader]:
        if not self._exists:
            raise UnknownCollectionError(name)
        with self._opened().reading() as sql:
            yield _Reader(sql, name)

    @contextlib.contextmanager
    def writing(self, name: str, create_for: str | None = None) -> Iterator[Writer]:
        if create_for is None and not self._exists:
            raise UnknownCollectionError(name)
        with self._opened().writing() as sql:
            if create_for is not None and not read_states(sql, name):
                sql.run("INSERT INTO collections (name, model) VALUES (?, ?)", name, create_for)
            writer = _Writer(sql, name)
            yield writer
            writer.finish()

    def extra_room(self) -> contextlib.AbstractContextManager[None]:
        return self._opened().extra_room()

    @forks.held_off()
    def close(self) -> None:
        with self._opening:
            if self._database:
                self._database = None
                self._close_database()

    def after_fork(self) -> None:
        """The child opens the file anew when it first needs it."""
        if self._database:
            self._close_database.detach()
            self._database = None

    @property
    def _exists(self) -> bool:
        return bool(self._database) or os.path.exists(self._path)  # noqa: PTH110 (Path.exists raises if forbidden)

    def _opened(self) -> Database:
        if database := self._database:
            return database
        with forks.held_off(), self._opening:
            if self._database is None:
                self._database = Database(self._path)
                # Also if the store is never closed: its connections must close in order.
                self._close_database = weakref.finalize(self, self._database.close)
            return self._database


class _Reader(Reader):
    _sql: Sql

    def __init__(self, sql: Sql, name: str) -> None:
        super().__init__(sql, name)
        self._zero = self.state.key << NUMBER_BITS
        self._own = f"documents WHERE row >> {NUMBER_BITS} = {self.state.key}"
        """For a search by id."""

    def numbers(self, ids: Sequence[str]) -> Ints:
        return self._numbers("row", f"{self._own} AND id IN {_LISTED}", _listed(ids)) - self._zero

    def surviving(self, numbers: Ints | None) -> Ints:
        if numbers is None:
            return self._numbers("row", self._own) - self._zero
        return self._numbers("row", f"documents WHERE row IN {_LISTED}", self._rows(numbers)) - self._zero

    def listing(self, after: int, through: int, limit: int = 2**62) -> Listing:
        rows = "SELECT row, stamp, characters FROM documents WHERE row > ? AND row <= ? ORDER BY row LIMIT ?"
        query = f"SELECT group_concat(row), group_concat(stamp), group_concat(characters) FROM ({rows})"
        parts = []
        while True:
            [joined] = self._sql.rows(query, self._zero + after, self._zero + through, min(limit, _ROWS_AT_ONCE))
            found, stamps, characters = map(_integers, joined)
            parts.append(Listing(found - self._zero, stamps, characters))
            if len(found) < _ROWS_AT_ONCE:
                return Listing(*map(np.concatenate, zip(*parts, strict=True)))
            after = int(found[-1]) - self._zero
            limit -= _ROWS_AT_ONCE

    def texts(self, first: int, last: int) -> list[str]:
        query = "SELECT json_group_array(text) FROM documents WHERE row BETWEEN ? AND ?"
        return list(orjson.loads(self._sql.value(query, self._zero + first, self._zero + last)))

    def page(self, after: str, limit: int, among: Ints | None) -> dict[str, int]:
        if among is None:
            source, given = f"{self._own} AND id > ? ORDER BY id", [after]
        else:
            source, given = f"documents WHERE row IN {_LISTED} AND +id > ? ORDER BY +id", [self._rows(among), after]
        rows = self._sql.many_rows("id, size", f"(SELECT id, {SIZE} AS size FROM {source} LIMIT ?)", *given, limit)
        return dict(sorted(rows))

    def _tested(self, test: Test) -> Ints:
        clause, parameters = _where(test)
        return self._numbers("number", f"fields WHERE collection = {self.state.key} AND {clause}", *parameters)

    def _size(self, numbers: Ints) -> int:
        return int(self._sql.value(f"SELECT total({SIZE}) FROM documents WHERE row IN {_LISTED}", self._rows(numbers)))

    def _documents(self, numbers: Ints, longest: int | None) -> dict[int, Document]:
        source = f"documents WHERE row IN {_LISTED}"
        columns = "row, id, '', metadata" if longest == 0 else "row, id, text, metadata"
        rows: Iterable[Any]
        if len(numbers) <= _FEW_ROWS:
            rows = self._sql.rows(f"SELECT {columns} FROM {source}", self._rows(numbers))
        else:
            sizes = np.array(self._sql.many_rows(f"row, {SIZE}", source, self._rows(numbers)), np.int64).reshape(-1, 2)
            batches = (sizes[batch, 0] for batch in batch_slices(sizes[:, 1], _CHARACTERS_AT_ONCE))
            rows = chain.from_iterable(self._sql.many_rows(columns, source, _listed(batch)) for batch in batches)
        return {row - self._zero: Document(id, text[:longest], orjson.loads(about)) for row, id, text, about in rows}

    def _vectors(self, embedded: Embedded, numbers: Ints) -> bytes:
        query = "SELECT group_concat(hex(vector), '') FROM vectors WHERE"
        rows = (embedded.key << NUMBER_BITS) + numbers
        if rows[-1] - rows[0] == len(rows) - 1:
            return bytes.fromhex(self._sql.value(f"{query} row BETWEEN ? AND ?", int(rows[0]), int(rows[-1])))
        return bytes.fromhex(self._sql.value(f"{query} row IN {_LISTED}", _listed(rows)))

    def _rows(self, numbers: Ints) -> str:
        return _listed(self._zero + numbers)

    def _numbers(self, column: str, source: str, *parameters: object) -> Ints:
        return np.sort(_integers(self._sql.value(f"SELECT group_concat({column}) FROM {source}", *parameters)))


class _Writer(_Reader, Writer):
    def _insert_documents(self, documents: Mapping[int, Document], stamp: int) -> None:
        rows = (
            (self._zero + number, stamp, len(one.text), one.id, orjson.dumps(one.metadata).decode(), one.text)
            for number, one in documents.items()
        )
        self._sql.insert("INSERT INTO documents", rows)
        self._sql.insert("INSERT OR IGNORE INTO fields", self._fields(documents))

    def _delete_documents(self, numbers: Ints | None) -> None:
        self._sql.run("UPDATE store SET removals = removals + 1")
        if numbers is None:
            self._sql.run("DELETE FROM fields WHERE collection = ?", self.state.key)
        else:
            fields = self._fields(self._documents(numbers, 0))
            self._sql.executemany("DELETE FROM fields WHERE (collection, key, value, number) = (?, ?, ?, ?)", fields)
        self._delete("documents", self.state.key, numbers)

    def _insert_vectors(self, embedded: Embedded, numbers: Ints, vectors: list[bytes]) -> None:
        rows = (embedded.key << NUMBER_BITS) + numbers
        self._sql.insert("INSERT INTO vectors", zip(rows.tolist(), vectors, strict=True))

    def _delete_vectors(self, embedded: Embedded, numbers: Ints | None) -> None:
        self._delete("vectors", embedded.key, numbers)

    def _delete(self, table: str, key: int, numbers: Ints | None) -> None:
        zero = key << NUMBER_BITS
        if numbers is None:
            self._sql.run(f"DELETE FROM {table} WHERE row >= ? AND row < ?", zero, zero + 2**NUMBER_BITS)
        else:
            self._sql.run(f"DELETE FROM {table} WHERE row IN {_LISTED}", _listed(zero + numbers))

    def _fields(self, documents: Mapping[int, Document]) -> Iterator[tuple[int, str, object, int]]:
        """Metadata as rows of key, value and document, so that a filter reads only the documents that it names."""
        for number, document in documents.items():
            for key, value in fields_of(document.metadata) if document.metadata else ():
                yield self.state.key, key, _stored(value), number


def _listed(values: Ints | Sequence[str]) -> str:
    return orjson.dumps(values.tolist() if isinstance(values, np.ndarray) else values).decode()


def _integers(joined: str | None) -> Ints:
    return np.fromstring(joined or "", np.int64, sep=",")


def _where(test: Test) -> tuple[str, list[object]]:
    match test:
        case OneOf(key, values):
            return f"key = ? AND value IN ({','.join('?' * len(values))})", [key, *map(_stored, values)]
        case Compared(key, comparison, value):
            # SQLite sorts numbers before strings, and strings before blobs.
            same_type = "+value >= '' AND +value < x''" if isinstance(value, str) else "+value < ''"
            return f"key = ? AND value {comparison} ? AND {same_type}", [key, value]
        case Present(key):
            return "key >= ?1 AND key < ?1 || '/' AND (key = ?1 OR key >= ?1 || '.')", [key]


def _stored(value: Scalar) -> object:
    """Turn a metadata value into SQLite's. As blobs, true, false and null equal nothing but themselves."""
    return repr(value).encode() if value is None or isinstance(value, bool) else value
