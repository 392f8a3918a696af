"""The PostgreSQL backend. It keeps no state in this process, so every replica answers alike."""

import contextlib
from collections.abc import Iterator

from wordkin.collections.backend import State
from wordkin.collections.postgres.database import Database
from wordkin.collections.postgres.hnsw import IndexBuilder
from wordkin.collections.postgres.schema import create_tables
from wordkin.collections.postgres.statements import Sql
from wordkin.collections.postgres.transaction import PostgresReader, PostgresWriter, read_states
from wordkin.errors import UnknownCollectionError

_CREATION = "INSERT INTO collections (name, model) VALUES (%s, %s) ON CONFLICT DO NOTHING RETURNING key"


class PostgresBackend:
    def __init__(self, address: str) -> None:
        self._database = Database(address)
        self._builder = IndexBuilder(self._database.session)
        self.place = self._database.place

    def states(self) -> list[State]:
        with self._database.transaction(write=False) as sql:
            return sorted(read_states(sql).values(), key=lambda state: state.name)

    @contextlib.contextmanager
    def reading(self, name: str) -> Iterator[PostgresReader]:
        with self._database.transaction(write=False) as sql:
            yield PostgresReader(sql, self._builder, *_found(sql, name))

    @contextlib.contextmanager
    def writing(self, name: str, create_for: str | None = None) -> Iterator[PostgresWriter]:
        with self._database.transaction(write=True) as sql:
            while not sql.rows("SELECT FROM collections WHERE name = %s FOR UPDATE", name):
                if create_for is None:
                    raise UnknownCollectionError(name)
                for [key] in sql.rows(_CREATION, name, create_for):
                    create_tables(sql, "collection", key)
            yield (writer := PostgresWriter(sql, self._builder, *_found(sql, name)))
            writer.rewhiten()
        writer.ensure_indexes()

    def extra_room(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def require_unshared(self) -> None:
        self._database.require_unshared()

    def close(self) -> None:
        self._database.close()


def _found(sql: Sql, name: str) -> tuple[int, State]:
    if not (states := read_states(sql, name)):
        raise UnknownCollectionError(name)
    return states.popitem()
