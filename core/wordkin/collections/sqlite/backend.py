"""SQLite behind the boundary."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from wordkin.collections.backend import State
from wordkin.collections.sqlite.database import Database, require_fit_place
from wordkin.collections.sqlite.mirror import Mirror
from wordkin.collections.sqlite.reading import SqliteReader, read_states
from wordkin.collections.sqlite.statements import Sql
from wordkin.collections.sqlite.writing import SqliteWriter, create_collection
from wordkin.errors import UnknownCollectionError


class SqliteBackend:
    def __init__(self, path: Path) -> None:
        require_fit_place(path)
        self._database, self.place = Database(path), str(path.resolve())
        self._mirrors: dict[int, Mirror] = {}

    def states(self) -> list[State]:
        if not self._database.exists:
            return []
        mirrored = set(self._mirrors)
        with self._database.transaction(write=False) as sql:
            states = read_states(sql)
        for dropped in mirrored - states.keys():
            self._mirrors.pop(dropped, None)
        return sorted(states.values(), key=lambda state: state.name)

    @contextlib.contextmanager
    def reading(self, name: str) -> Iterator[SqliteReader]:
        if not self._database.exists:
            raise UnknownCollectionError(name)
        with self._database.transaction(write=False) as sql:
            yield SqliteReader(sql, *self._found(sql, name))

    @contextlib.contextmanager
    def writing(self, name: str, create_for: str | None = None) -> Iterator[SqliteWriter]:
        if create_for is None and not self._database.exists:
            raise UnknownCollectionError(name)
        with self._database.transaction(write=True) as sql:
            if create_for is not None and not read_states(sql, name):
                create_collection(sql, name, create_for)
            yield SqliteWriter(sql, *self._found(sql, name))

    def close(self) -> None:
        self._mirrors.clear()
        self._database.close()

    def _found(self, sql: Sql, name: str) -> tuple[int, State, Mirror]:
        if not (states := read_states(sql, name)):
            raise UnknownCollectionError(name)
        key, state = states.popitem()
        return key, state, self._mirrors.setdefault(key, Mirror())
