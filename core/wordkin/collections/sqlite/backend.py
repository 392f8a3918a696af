"""The SQLite backend."""

import contextlib
import os
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path

from wordkin import forks
from wordkin.collections.backend import State
from wordkin.collections.sqlite.connections import require_fit_place
from wordkin.collections.sqlite.database import Database
from wordkin.collections.sqlite.statements import Sql
from wordkin.collections.sqlite.transaction import SqliteReader, SqliteWriter, read_states
from wordkin.collections.sqlite.vector_index import VectorIndex
from wordkin.errors import UnknownCollectionError


class SqliteBackend:
    """The file is made by the first write, so a server that keeps no collections needs no writable disk."""

    def __init__(self, path: Path) -> None:
        require_fit_place(path)
        self._path, self.place = path.absolute(), str(path.resolve())
        self._database: Database | None = None
        self._opening = threading.Lock()
        self._indexes: dict[int, VectorIndex] = {}
        forks.reset_in_child(self)

    def states(self) -> list[State]:
        if not self._exists:
            return []
        indexed = set(self._indexes)
        with self._opened().reading() as sql:
            states = read_states(sql)
        for dropped in indexed - states.keys():
            self._indexes.pop(dropped, None)
        return sorted(states.values(), key=lambda state: state.name)

    @contextlib.contextmanager
    def reading(self, name: str) -> Iterator[SqliteReader]:
        if not self._exists:
            raise UnknownCollectionError(name)
        with self._opened().reading() as sql:
            yield SqliteReader(sql, *self._found(sql, name))

    @contextlib.contextmanager
    def writing(self, name: str, create_for: str | None = None) -> Iterator[SqliteWriter]:
        if create_for is None and not self._exists:
            raise UnknownCollectionError(name)
        with self._opened().writing() as sql:
            if create_for is not None and not read_states(sql, name):
                sql.run("INSERT INTO collections (name, model) VALUES (?, ?)", name, create_for)
            yield SqliteWriter(sql, *self._found(sql, name))

    def extra_room(self) -> contextlib.AbstractContextManager[None]:
        return self._opened().extra_room()

    @forks.held_off()
    def close(self) -> None:
        self._indexes.clear()
        with self._opening:
            if self._database:
                self._database = None
                self._close_database()

    def after_fork(self) -> None:
        """The child opens the file anew when it first needs it."""
        self._indexes.clear()
        if self._database:
            self._close_database.detach()
            self._database = None

    @property
    def _exists(self) -> bool:
        return bool(self._database) or os.path.exists(self._path)  # noqa: PTH110 (Path.exists raises if forbidden)

    @forks.held_off()
    def _opened(self) -> Database:
        with self._opening:
            if self._database is None:
                self._database = Database(self._path)
                # Also if the store is never closed: its connections must close in order.
                self._close_database = weakref.finalize(self, self._database.close)
            return self._database

    def _found(self, sql: Sql, name: str) -> tuple[int, State, VectorIndex]:
        if not (states := read_states(sql, name)):
            raise UnknownCollectionError(name)
        key, state = states.popitem()
        return key, state, self._indexes.setdefault(key, VectorIndex())
