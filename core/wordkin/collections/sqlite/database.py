"""A store's file while it is open: its connections and transactions, and the tidying that goes on beside them."""

import contextlib
import math
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from wordkin import forks
from wordkin.collections.sqlite import stamps
from wordkin.collections.sqlite.connections import Sql, connect, explained, inherit, require_fit_place, side_file
from wordkin.collections.sqlite.schema import migrate
from wordkin.errors import StoreError, StoreFullError
from wordkin.repeating import Repeating

TIDY_SECONDS = 10
COMPACTED_BYTES_A_SECOND = 2_000_000
"""Compaction rewrites the whole file, so a larger one waits longer between two. That keeps it to 2% of the time."""

_LEAST_RESERVE, _MOST_RESERVE = 1 << 18, 1 << 24
_BLOCK = 1 << 20
_KEPT_CONNECTIONS = 8
_CHECKPOINT_WAIT_SECONDS = 1
# The file is not mapped, though that is quicker: copying another over it would then crash the process.
_SETTINGS = """
    PRAGMA synchronous = FULL;
    PRAGMA journal_size_limit = 67108864;
    PRAGMA wal_autocheckpoint = 8192;
    PRAGMA cache_size = -8192;
    PRAGMA temp_store = MEMORY;
"""


class Database:
    def __init__(self, path: Path) -> None:
        """Open the file, which is made if there is none."""
        self._path, self._has_written = path, False
        self._idle: list[sqlite3.Connection] = []
        # SQLite makes a waiting writer poll. Within a process, a lock hands over at once.
        self._writing = threading.Lock()
        self._is_closed = False
        require_fit_place(path)
        try:
            self._open()
        except StoreFullError:
            release_reserve(path)
            self._open()
        self._resize_reserve()
        self._tidying = Repeating(
            self.tidy, lambda: TIDY_SECONDS, "Deleted text may stay in the store's files for now."
        )
        self._tidying.start()
        forks.reset_in_child(self)

    @contextlib.contextmanager
    def reading(self) -> Iterator[Sql]:
        with forks.held_off(), self._transaction("BEGIN") as sql:
            yield sql

    @contextlib.contextmanager
    def writing(self) -> Iterator[Sql]:
        with forks.held_off(), self._writing:
            if not self._has_written:
                # Someone may have copied the file as it lay closed. The log must not fit that copy too.
                with self._stamped():
                    pass
                self._empty_log()
                self._has_written = True
            with self._stamped() as sql:
                yield sql

    @contextlib.contextmanager
    def extra_room(self) -> Iterator[None]:
        """The reserve is taken back at once, before whatever filled the disk takes that too."""
        with explained(self._path):
            release_reserve(self._path)
        try:
            self._empty_log()
            yield
        finally:
            with contextlib.suppress(StoreError):
                self._empty_log()
            self._resize_reserve()

    @forks.held_off()
    def tidy(self) -> None:
        """Leave no deleted text in the store's files.

        A deletion overwrites its rows, but the log has their older pages. And SQLite leaves a stray copy of some rows
        that it moves between pages, which only compaction removes.
        """
        try:
            self._compact()
        finally:
            if self._watch.is_same() and side_file(self._path, "-wal").stat().st_size:
                self._empty_log()
                self._resize_reserve()

    @forks.held_off()
    def close(self) -> None:
        self._is_closed = True
        self._tidying.stop()
        with contextlib.suppress(StoreError):
            self.tidy()
        # The last connection to close writes the log into the file, unless it is read-only.
        connections = [self._read_only, *self._idle] if self._watch.is_same() else [*self._idle, self._read_only]
        self._idle = []
        for connection in connections:
            connection.close()

    def after_fork(self) -> None:
        """In the child, this takes the place of `close`. The read-only connection goes last, so nothing is written."""
        inherit([*self._idle, self._read_only])

    def _open(self) -> None:
        with explained(self._path), contextlib.ExitStack() as on_failure:
            stamps.disown_foreign_log(self._path)
            if not self._path.exists():
                self._path.parent.mkdir(parents=True, exist_ok=True)
                # It will hold people's texts. SQLite gives its other files the same mode.
                self._path.touch(0o600)
            migrate(self._path)
            first = on_failure.enter_context(contextlib.closing(self._connect()))
            self._read_only = on_failure.enter_context(contextlib.closing(self._connect("mode=ro")))
            self._watch, self._idle = stamps.Watch(self._path), [first]
            on_failure.pop_all()

    def _connect(self, options: str = "mode=rw") -> sqlite3.Connection:
        connection = connect(self._path, options)
        try:
            connection.executescript(_SETTINGS + "SELECT * FROM store")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[Sql]:
        self._watch.require_same()
        with explained(self._path):
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                connection.execute(begin)
                yield Sql(connection)
                connection.commit()
            finally:
                connection.rollback()
                if len(self._idle) < _KEPT_CONNECTIONS:
                    self._idle.append(connection)
                else:
                    connection.close()

    @contextlib.contextmanager
    def _stamped(self) -> Iterator[Sql]:
        with self._transaction("BEGIN IMMEDIATE") as sql:
            before = _size(sql)
            yield sql
            self._watch.require_same()
            stamps.stamp(sql, self._path)
            if (size := _size(sql)) > before:
                hold_reserve(self._path, size)
        self._watch.require_same()

    @forks.held_off()
    def _empty_log(self) -> None:
        """Move the log into the file. If a reader still needs it, as a backup does, that is left for the next time."""
        self._watch.require_same()
        with (
            explained(self._path),
            contextlib.closing(connect(self._path, wait=_CHECKPOINT_WAIT_SECONDS)) as connection,
        ):
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _resize_reserve(self) -> None:
        with contextlib.suppress(StoreError), self.reading() as sql:
            hold_reserve(self._path, _size(sql), shrink=True)

    def _compact(self) -> None:
        due = "removals > removals_compacted AND compaction_due <= ?"
        # A writer that is closing cannot wait for its turn, since nobody may open the store again.
        now = math.inf if self._has_written and self._is_closed else time.time()
        with self.reading() as sql:
            if not sql.one(f"SELECT 1 FROM store WHERE {due}", now):
                return
            # One copy is built in a temporary file, and another goes through the log.
            if shutil.disk_usage(self._path).free < 2 * (size := _size(sql)):
                raise StoreFullError(f"The disk of {self._path} has no room to compact it. Free twice its size.")
        with self.writing() as sql:
            # Of several processes, the first to get here does it.
            if not (claimed := sql.one(f"SELECT removals FROM store WHERE {due}", now)):
                return
            sql.run("UPDATE store SET compaction_due = ?", time.time() + size / COMPACTED_BYTES_A_SECOND)
        with explained(self._path), contextlib.closing(connect(self._path)) as connection:
            connection.execute("VACUUM")
        with self.writing() as sql:
            sql.run("UPDATE store SET removals_compacted = ?", *claimed)


def _size(sql: Sql) -> int:
    return int(sql.one("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0])


def hold_reserve(path: Path, size: int, shrink: bool = False) -> None:
    """Keep a file that is given up when the disk is full, since opening and deleting need room too.

    It has room to move the log into a store of `size` bytes, and then to log a deletion.
    """
    wanted = max(size - path.stat().st_size, 0) + min(_LEAST_RESERVE + size, _MOST_RESERVE)
    with open(side_file(path, "-reserve"), "ab", buffering=0, opener=_private) as file:
        # Zeros would take no room on a disk that compresses.
        noise = os.urandom(min(max(wanted - file.tell(), 0), _BLOCK))
        while (lacking := wanted - file.tell()) > 0:
            file.write(noise[:lacking])
        if shrink:
            file.truncate(wanted)


def release_reserve(path: Path) -> None:
    side_file(path, "-reserve").unlink(missing_ok=True)


def _private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)
