"""Connecting to a store's file, running statements there, and SQLite's failures in plain words."""

import atexit
import contextlib
import errno
import os
import shlex
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import orjson

from wordkin.errors import StoreBusyError, StoreError, StoreFullError
from wordkin.folder.writing import holds_model

WAIT_SECONDS = 30
OLDEST_SQLITE = (3, 32)
"""Older versions take only 999 values in a statement."""

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FULL = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)

_ROWS_AT_ONCE = 1_024

_inherited: list[sqlite3.Connection] = []
_closing_inherited = threading.RLock()


class Sql(sqlite3.Connection):
    """A connection, with short ways to run statements.

    Python gives up its interpreter lock for every row that SQLite takes or returns, and beside a busy thread waits
    milliseconds to get it back. So many rows go in by the thousand, and come out joined into one value.
    """

    def run(self, statement: str, *parameters: object) -> None:
        self.execute(statement, parameters)

    def value(self, query: str, *parameters: object) -> Any:
        """The first value of the first row, or None if there is no row."""
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    def rows(self, query: str, *parameters: object) -> list[Any]:
        return self.execute(query, parameters).fetchall()

    def many_rows(self, columns: str, source: str, *parameters: object) -> Any:
        return orjson.loads(self.value(f"SELECT json_group_array(json_array({columns})) FROM {source}", *parameters))

    def insert(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement that lacks only its VALUES."""
        rows = iter(rows)
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            marks = f"({','.join('?' * len(some[0]))})"
            # Whole powers of two, or every batch size would leave a compiled statement of its own in the cache.
            while some:
                count = 1 << (len(some).bit_length() - 1)
                values = list(chain.from_iterable(some[:count]))
                self.execute(f"{statement} VALUES {','.join([marks] * count)}", values)
                del some[:count]


def connect(path: Path, options: str = "mode=rw", wait: float = WAIT_SECONDS) -> Sql:
    """Open a file that exists. Nothing is read from it yet."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StoreError(
            f"A store needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python has "
            f"{sqlite3.sqlite_version}. Install a newer Python, as uv does, or keep the collections in PostgreSQL."
        )
    _close_inherited()
    address = f"{path.absolute().as_uri()}?{options}"
    sql = sqlite3.connect(address, timeout=wait, isolation_level=None, check_same_thread=False, uri=True, factory=Sql)
    sql.execute("PRAGMA secure_delete = ON")
    return sql


def inherit(connections: list[Sql]) -> None:
    """In a forked child: take over idle connections of the parent's, to be closed in this order before any is made.

    A child inherits none of their file locks, but while one is open SQLite believes that it has, and takes no more.
    They are not closed at once, since a child that never uses a store should not have to enter SQLite at all.
    """
    _inherited.extend(connections)


@atexit.register
def _close_inherited() -> None:
    with _closing_inherited:
        while _inherited:
            _inherited.pop(0).close()


def side_file(path: Path, ending: str) -> Path:
    """A file that belongs to the store, such as its write-ahead log, `-wal`. Links are followed, as SQLite does."""
    return Path(f"{path.resolve()}{ending}")


def require_fit_place(path: Path) -> None:
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises in a forbidden folder)
        raise StoreError(f"{path} is a folder, and a store is a file. Name one, such as {path}.collections.db.")
    for folder in path.resolve().parents:
        if os.access(folder, os.R_OK | os.X_OK) and holds_model(folder):
            raise StoreError(f"{path} is inside the model folder {folder}, which training replaces. Put it elsewhere.")


def is_sound(sql: Sql) -> bool:
    try:
        return bool(sql.value("PRAGMA integrity_check(1)") == "ok")
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        return False


def damaged(path: Path, fault: str = "is damaged") -> StoreError:
    restore = f"wordkin restore BACKUP --store {shlex.quote(str(path))} --replace"
    return StoreError(f"{path} {fault}. Put a backup in its place with: {restore}")


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        code = getattr(error, "sqlite_errorcode", 0)
        if code in _FULL or getattr(error, "errno", None) in _NO_ROOM:
            raise StoreFullError(
                f"The disk of {path} is full, or refuses to write. Nothing was changed. Make room and try again."
            ) from error
        if isinstance(error, OSError):
            raise StoreError(f"Cannot use {path}: {error.strerror}. Choose another place.") from error
        match code & 0xFF:
            case sqlite3.SQLITE_BUSY:
                raise StoreBusyError(f"Another process has held {path} for {WAIT_SECONDS} s. Try again.") from error
            case sqlite3.SQLITE_NOTADB:
                raise StoreError(f"{path} is not a collection store. Name a store, or a new file.") from error
            case sqlite3.SQLITE_CORRUPT:
                raise damaged(path) from error
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM | sqlite3.SQLITE_IOERR:
                raise StoreError(f"Cannot use {path}: {error}. The file and its folder must be writable.") from error
        raise
