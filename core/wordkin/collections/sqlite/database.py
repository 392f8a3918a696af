"""The file: connections, transactions, and SQLite's failures in plain words."""

import contextlib
import os
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from wordkin.collections.sqlite import schema
from wordkin.collections.sqlite.statements import Sql
from wordkin.errors import StoreBusyError, StoreError, StoreFullError
from wordkin.folder.writing import holds_model

_WAIT_SECONDS = 30
_KEPT_CONNECTIONS = 8
_SETTINGS = """
    PRAGMA synchronous = FULL;
    PRAGMA journal_size_limit = 67108864;
    PRAGMA wal_autocheckpoint = 8192;
    PRAGMA cache_size = -8192;
    PRAGMA mmap_size = 2147418112;
    PRAGMA temp_store = MEMORY;
"""


class Database:
    """The file is made by the first write, so a server that keeps no collections needs no writable disk."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._idle: list[sqlite3.Connection] = []
        self._ready = False
        self._opening = threading.Lock()
        # SQLite makes a waiting writer poll. Within a process, a lock hands over at once.
        self._writing = threading.Lock()

    @property
    def exists(self) -> bool:
        return self._ready or os.path.exists(self.path)  # noqa: PTH110 (Path.exists raises in a forbidden folder)

    @contextlib.contextmanager
    def transaction(self, *, write: bool) -> Iterator[Sql]:
        with self._writing if write else contextlib.nullcontext(), self.connection() as connection:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield Sql(connection)
                connection.commit()
            finally:
                connection.rollback()

    @contextlib.contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with explained(self.path):
            self._prepare()
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                if len(self._idle) < _KEPT_CONNECTIONS:
                    self._idle.append(connection)
                else:
                    connection.close()

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            connection.executescript(_SETTINGS)
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _prepare(self) -> None:
        with self._opening:
            if self._ready:
                return
            require_fit_place(self.path)
            if not self.exists:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                # It will hold people's texts. SQLite gives its other files the same mode.
                self.path.touch(0o600)
            with contextlib.closing(self._connect()) as connection:
                schema.upgrade(connection, self.path)
            self._ready = True


def require_fit_place(path: Path) -> None:
    if os.path.isdir(path):  # noqa: PTH112
        raise StoreError(f"{path} is a folder, and a store is a file. Name one, such as {path}.collections.db.")
    for folder in path.resolve().parents:
        if os.access(folder, os.R_OK | os.X_OK) and holds_model(folder):
            raise StoreError(f"{path} is inside the model folder {folder}, which training replaces. Put it elsewhere.")


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}. Choose another place, or make room.") from error
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0)
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE):
            raise StoreFullError(
                f"The disk of {path} is full, or refuses to write. Nothing was changed. Make room and try again."
            ) from error
        match code & 0xFF:
            case sqlite3.SQLITE_BUSY:
                raise StoreBusyError(f"Another process has held {path} for {_WAIT_SECONDS} s. Try again.") from error
            case sqlite3.SQLITE_NOTADB:
                raise StoreError(f"{path} is not a collection store. Name a store, or a new file.") from error
            case sqlite3.SQLITE_CORRUPT:
                raise StoreError(f"{path} is damaged. Put a backup in its place.") from error
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM | sqlite3.SQLITE_IOERR:
                raise StoreError(f"Cannot use {path}: {error}. The file and its folder must be writable.") from error
        raise
