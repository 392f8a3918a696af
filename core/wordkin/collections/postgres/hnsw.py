"""Building a large collection's HNSW index beside the requests. Until it is there, a search compares with every row.

Before pgvector 0.8.4, vacuuming can corrupt such an index. There it is never vacuumed, and is built anew instead once
it holds more removed documents than present ones.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple, Self

from wordkin import forks
from wordkin.collections.postgres.statements import Sql
from wordkin.errors import StoreError

SAFE_TO_VACUUM = [0, 8, 4]

_log = logging.getLogger(__name__)

_RETRY_SECONDS = 60
_LOCKS = int.from_bytes(b"hnsw")
_STATE = """
    SELECT
        (SELECT indexrelid::regclass::text FROM pg_index JOIN pg_class ON oid = indexrelid
         WHERE indrelid = vectors.oid AND relam = (SELECT oid FROM pg_am WHERE amname = 'hnsw') LIMIT 1),
        (SELECT bool_and(indisvalid) FROM pg_index WHERE indrelid = vectors.oid),
        coalesce('vacuum_index_cleanup=off' = ANY(reloptions), false),
        (through - framed_through) - (documents - framed_documents) > documents
    FROM pg_class AS vectors, derived WHERE vectors.oid = ('vectors_' || key)::regclass AND key = %s
"""


class _State(NamedTuple):
    name: str | None
    valid: bool
    """False while it is being built, and for good if that was interrupted."""
    unvacuumed: bool
    mostly_removed: bool

    @classmethod
    def of(cls, sql: Sql, key: int) -> Self:
        return cls(*sql.one(_STATE, key))

    @property
    def needs_building(self) -> bool:
        return not (self.name and self.valid) or (self.unvacuumed and self.mostly_removed)


class IndexBuilder:
    def __init__(self, session: Callable[[], AbstractContextManager[Sql]]) -> None:
        """`session` gives a connection of its own, outside any transaction."""
        self._session = session
        self._next_look: dict[int, float] = {}
        forks.reset_in_child(self)

    def after_fork(self) -> None:
        """A build that is under way ends in the parent alone."""
        self._next_look.clear()

    def ensure(self, key: int, dim: int) -> None:
        """Check or build a table's index on another thread, unless that was done within the last minute."""
        if self._next_look.get(key, 0) <= time.monotonic():
            self._next_look[key] = float("inf")
            threading.Thread(target=self._run, args=(key, dim), name="Building an HNSW index", daemon=True).start()

    def _run(self, key: int, dim: int) -> None:
        try:
            with self._session() as sql:
                # Of several replicas, one does it. The lock ends with the connection.
                if sql.one("SELECT pg_try_advisory_lock(%s::int, %s::int)", _LOCKS, key % 2**31)[0]:
                    _build(sql, key, dim)
        except StoreError as error:
            _log.warning("A collection's HNSW index was not built, so searching by meaning is slower. %s", error)
        finally:
            self._next_look[key] = time.monotonic() + _RETRY_SECONDS


def _build(sql: Sql, key: int, dim: int) -> None:
    table = f"vectors_{key}"
    # The library's version, which is newer than the extension's until someone runs ALTER EXTENSION.
    [library] = sql.one("SELECT default_version FROM pg_available_extensions WHERE name = 'vector'")
    if (unsafe := list(map(int, library.split("."))) < SAFE_TO_VACUUM) != _State.of(sql, key).unvacuumed:
        change = "SET (vacuum_index_cleanup = off)" if unsafe else "RESET (vacuum_index_cleanup)"
        sql.run(f"ALTER TABLE {table} {change}")
    if not (state := _State.of(sql, key)).needs_building:
        return
    if state.name:
        sql.run(f"DROP INDEX CONCURRENTLY {state.name}")
        sql.run(f"VACUUM (INDEX_CLEANUP ON) {table}")
        sql.run("UPDATE derived SET framed_documents = documents, framed_through = through WHERE key = %s", key)
    # Parallel workers would need that much shared memory, which a container does not have by default.
    sql.run("SET maintenance_work_mem = '512MB'; SET max_parallel_maintenance_workers = 0")
    sql.run(f"CREATE INDEX CONCURRENTLY ON {table} USING hnsw ((direction::halfvec({dim})) halfvec_ip_ops)")
