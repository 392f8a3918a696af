"""A store's SQLite file: its tables and their migrations, its transactions, and the tidying beside them.

Users keep stores for years, so any change to the tables needs a new format and a migration.
"""

import contextlib
import logging
import math
import os
import random
import secrets
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from wordkin.collections.backend import FEW_DOCUMENTS
from wordkin.collections.sqlite import stamps
from wordkin.collections.sqlite.connections import Sql, connect, explained, inherit, require_fit_place, side_file
from wordkin.errors import StoreBusyError, StoreError, StoreFullError
from wordkin.support import forks
from wordkin.support.cores import Repeating

APPLICATION_ID = int.from_bytes(b"wkin")
VERSION = 3
NUMBER_BITS = 33
"""A document's row goes by its collection's key and then its number, and an embedding's likewise."""

_log = logging.getLogger(__name__)

_TRIES = 100
# It comes first, which puts its one row on the page where `stamps` looks for it.
_STORE = """
    CREATE TABLE store (
        stamp TEXT NOT NULL DEFAULT '',
        removals INTEGER NOT NULL DEFAULT 0,
        removals_compacted INTEGER NOT NULL DEFAULT 0,
        compaction_due REAL NOT NULL DEFAULT 0
    );
    INSERT INTO store DEFAULT VALUES
"""
# All collections share them: SQLite reads through its whole schema for each table that is created.
_TABLES = f"""
    CREATE TABLE collections (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        model TEXT NOT NULL,
        tokenizer TEXT NOT NULL DEFAULT '',
        documents INTEGER NOT NULL DEFAULT 0,
        change INTEGER NOT NULL DEFAULT 0,
        writes INTEGER NOT NULL DEFAULT 0,
        stamp INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE embeddings (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        collection INTEGER NOT NULL,
        model_id TEXT NOT NULL,
        dim INTEGER NOT NULL,
        through INTEGER NOT NULL DEFAULT 0,
        documents INTEGER NOT NULL DEFAULT 0,
        moments BLOB,
        UNIQUE (collection, model_id)
    );
    CREATE TABLE writes (
        collection INTEGER, number INTEGER, stamp_before INTEGER, removed BLOB, PRIMARY KEY (collection, number)
    ) WITHOUT ROWID;
    CREATE TABLE documents (
        row INTEGER PRIMARY KEY, stamp INTEGER, characters INTEGER, id TEXT, metadata TEXT, text TEXT
    );
    CREATE UNIQUE INDEX documents_by_id ON documents (row >> {NUMBER_BITS}, id);
    CREATE TABLE fields (
        collection INTEGER, key TEXT, value, number INTEGER, PRIMARY KEY (collection, key, value, number)
    ) WITHOUT ROWID;
    CREATE TABLE vectors (row INTEGER PRIMARY KEY, vector BLOB)
"""
_FROM_EARLIER = """
    INSERT INTO collections
    SELECT key, name, model, (
        SELECT json_extract(recipe, '$.tokenizer.kind') || ' ' || json_extract(recipe, '$.tokenizer.language')
        FROM old_derived WHERE collection = old.key AND kind = 'terms' ORDER BY documents DESC, key DESC
    ), documents, change, 0, abs(random() % 2147483647)
    FROM old_collections AS old;
    INSERT INTO embeddings
    SELECT key, collection, recipe, dim_of(length(sums)), through, documents, sums
    FROM old_derived JOIN old_moments ON derived = key;
    DELETE FROM sqlite_sequence WHERE name IN ('collections', 'embeddings');
    UPDATE sqlite_sequence SET name = 'collections' WHERE name = 'old_collections';
    UPDATE sqlite_sequence SET name = 'embeddings' WHERE name = 'old_derived'
"""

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


def version_of(sql: Sql, path: Path) -> int:
    """The file's format, or 0 for an empty file. Any file that this release cannot open is refused."""
    query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    [(owner, version, tables)] = sql.rows(query)
    if owner != APPLICATION_ID and (owner or version or tables):
        raise StoreError(f"{path} is another program's database. Name a collection store, or a new file.")
    if version > VERSION:
        raise StoreError(f"{path} is in format {version}, and this wordkin reads up to {VERSION}. Upgrade wordkin.")
    return int(version)


def migrate(path: Path) -> None:
    """Bring a file to today's format, in one transaction and while nothing else has it open. Others may try at once."""
    for _ in range(_TRIES):
        with contextlib.closing(connect(path)) as sql:
            try:
                return _migrate(sql, path)
            except sqlite3.OperationalError as error:
                # Changing the journal mode fails at once, instead of waiting, if the file is open elsewhere.
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
        time.sleep(random.uniform(0, 0.05))
    raise StoreBusyError(f"{path} must be converted to format {VERSION}, and is in use. Stop the older wordkin.")


def _migrate(sql: Sql, path: Path) -> None:
    if version_of(sql, path) < VERSION:
        sql.run("PRAGMA journal_mode = DELETE")
        with sql:
            sql.run("BEGIN EXCLUSIVE")
            if (version := version_of(sql, path)) < VERSION:
                _upgrade(sql, version)
                sql.run(f"PRAGMA application_id = {APPLICATION_ID}")
                sql.run(f"PRAGMA user_version = {VERSION}")
                stamps.stamp(sql, path)
    if sql.value("PRAGMA journal_mode") != "wal":
        sql.run("VACUUM")
        sql.run("PRAGMA journal_mode = WAL")


def _upgrade(sql: Sql, version: int) -> None:
    """Make today's tables, and fill them from any earlier ones.

    Earlier formats kept postings, and float32 embeddings. Format 1 had tables for each collection.
    """
    if version:
        _log.info("Converting the store from format %s. Earlier releases will no longer open it.", version)
    if version < 2:
        _run_all(sql, _STORE)
    for [table] in sql.rows("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%' ORDER BY name"):
        sql.run(f"DROP TABLE {table}")
    others = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN ('store', 'sqlite_sequence')"
    earlier = [table for [table] in sql.rows(others)]
    for table in earlier:
        if table in ("terms", "postings"):
            # Their room is then free for the new tables.
            sql.run(f"DROP TABLE {table}")
        else:
            sql.run(f"ALTER TABLE {table} RENAME TO old_{table}")
    _run_all(sql, _TABLES)
    if not version:
        return
    sql.create_function("dim_of", 1, lambda size: round((size / 8) ** 0.5) - 1)
    sql.create_function("halved", 1, lambda floats: np.frombuffer(floats, "<f4").astype("<f2").tobytes())
    _run_all(sql, _FROM_EARLIER)
    sql.run("UPDATE embeddings SET moments = NULL WHERE documents <= ?", FEW_DOCUMENTS)

    def old(table: str, owner: str, key: int) -> str:
        return f"old_{table}_{key}" if version == 1 else f"old_{table} WHERE {owner} = {key}"

    for [key] in sql.rows("SELECT key FROM collections"):
        columns = f"{key << NUMBER_BITS} + number, {secrets.randbits(31)}, characters, id, metadata, text"
        sql.run(f"INSERT INTO documents SELECT {columns} FROM {old('documents', 'collection', key)} ORDER BY number")
        sql.run(f"INSERT INTO fields SELECT {key}, key, value, number FROM {old('fields', 'collection', key)}")
    for [key] in sql.rows("SELECT key FROM embeddings"):
        columns = f"{key << NUMBER_BITS} + number, halved(vector)"
        sql.run(f"INSERT INTO vectors SELECT {columns} FROM {old('vectors', 'derived', key)} ORDER BY number")
    for table in earlier:
        sql.run(f"DROP TABLE IF EXISTS old_{table}")


def _run_all(sql: Sql, statements: str) -> None:
    for statement in statements.split(";"):
        sql.run(statement)


class Database:
    def __init__(self, path: Path) -> None:
        """Open the file, which is made if there is none."""
        self._path = path
        self._idle: list[Sql] = []
        # SQLite makes a waiting writer poll. Within a process, a lock hands over at once.
        self._writing = threading.Lock()
        self._has_written = self._is_closed = False
        require_fit_place(path)
        try:
            self._open()
        except StoreFullError:
            release_reserve(path)
            self._open()
        self._resize_reserve()
        warning = "Deleted text may stay in the store's files for now."
        self._tidying = Repeating(self.tidy, lambda: TIDY_SECONDS, warning)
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
        """Give up the reserve for a block. It is taken back at once, before whatever filled the disk takes that too."""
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
        """Let go of the parent's connections in a forked child. The read-only one goes last, so nothing is written."""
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
            self._watch = stamps.Watch(self._path)
            self._idle = [first]
            on_failure.pop_all()

    def _connect(self, options: str = "mode=rw") -> Sql:
        sql = connect(self._path, options)
        try:
            sql.executescript(_SETTINGS + "SELECT * FROM store")
        except sqlite3.Error:
            sql.close()
            raise
        return sql

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[Sql]:
        self._watch.require_same()
        with explained(self._path):
            try:
                sql = self._idle.pop()
            except IndexError:
                sql = self._connect()
            try:
                sql.run(begin)
                yield sql
                sql.commit()
            finally:
                sql.rollback()
                if len(self._idle) < _KEPT_CONNECTIONS:
                    self._idle.append(sql)
                else:
                    sql.close()

    @contextlib.contextmanager
    def _stamped(self) -> Iterator[Sql]:
        with self._transaction("BEGIN IMMEDIATE") as sql:
            before = _size(sql)
            yield sql
            self._watch.require_same()
            stamps.stamp(sql, self._path)
            if (size := _size(sql)) > before:
                _hold_reserve(self._path, size)
        self._watch.require_same()

    @forks.held_off()
    def _empty_log(self) -> None:
        """Move the log into the file. If a reader still needs it, as a backup does, that is left for the next time."""
        self._watch.require_same()
        with explained(self._path), contextlib.closing(connect(self._path, wait=_CHECKPOINT_WAIT_SECONDS)) as sql:
            sql.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def _resize_reserve(self) -> None:
        with contextlib.suppress(StoreError), self.reading() as sql:
            _hold_reserve(self._path, _size(sql), shrink=True)

    def _compact(self) -> None:
        due = "SELECT removals FROM store WHERE removals > removals_compacted AND compaction_due <= ?"
        # A writer that is closing cannot wait for its turn, since nobody may open the store again.
        now = math.inf if self._has_written and self._is_closed else time.time()
        with self.reading() as sql:
            if not sql.value(due, now):
                return
            # One copy is built in a temporary file, and another goes through the log.
            size = _size(sql)
            if shutil.disk_usage(self._path).free < 2 * size:
                raise StoreFullError(f"The disk of {self._path} has no room to compact it. Free twice its size.")
        with self.writing() as sql:
            # Of several processes, the first to get here does it.
            if not (removals := sql.value(due, now)):
                return
            sql.run("UPDATE store SET compaction_due = ?", time.time() + size / COMPACTED_BYTES_A_SECOND)
        with explained(self._path), contextlib.closing(connect(self._path)) as sql:
            sql.run("VACUUM")
        with self.writing() as sql:
            sql.run("UPDATE store SET removals_compacted = ?", removals)


def _size(sql: Sql) -> int:
    return int(sql.value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"))


def _hold_reserve(path: Path, size: int, shrink: bool = False) -> None:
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
