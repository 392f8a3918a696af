"""A store's tables, and bringing a new file or an earlier format to them. Users keep stores for years, so any change
needs a new format."""

import contextlib
import logging
import random
import secrets
import sqlite3
import time
from pathlib import Path

import numpy as np

from wordkin.collections.backend import FEW_DOCUMENTS
from wordkin.collections.sqlite import stamps
from wordkin.collections.sqlite.connections import Sql, connect
from wordkin.errors import StoreBusyError, StoreError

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


def version_of(connection: sqlite3.Connection, path: Path) -> int:
    """The file's format, or 0 for an empty file. Any file that this release cannot open is refused."""
    owner, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if owner != APPLICATION_ID and (owner or version or tables):
        raise StoreError(f"{path} is another program's database. Name a collection store, or a new file.")
    if version > VERSION:
        raise StoreError(f"{path} is in format {version}, and this wordkin reads up to {VERSION}. Upgrade wordkin.")
    return int(version)


def migrate(path: Path) -> None:
    """Change the file in one transaction, while nothing else has it open. Other processes may be trying the same."""
    for _ in range(_TRIES):
        with contextlib.closing(connect(path)) as connection:
            try:
                return _migrate(connection, path)
            except sqlite3.OperationalError as error:
                # Changing the journal mode fails at once, instead of waiting, if the file is open elsewhere.
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
        time.sleep(random.uniform(0, 0.05))
    raise StoreBusyError(f"{path} must be converted to format {VERSION}, and is in use. Stop the older wordkin.")


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    if version_of(connection, path) < VERSION:
        connection.execute("PRAGMA journal_mode = DELETE")
        with connection:
            connection.execute("BEGIN EXCLUSIVE")
            if (version := version_of(connection, path)) < VERSION:
                _upgrade(connection, version)
                sql = Sql(connection)
                sql.run(f"PRAGMA application_id = {APPLICATION_ID}")
                sql.run(f"PRAGMA user_version = {VERSION}")
                stamps.stamp(sql, path)
    if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
        connection.execute("VACUUM")
        connection.execute("PRAGMA journal_mode = WAL")


def _upgrade(connection: sqlite3.Connection, version: int) -> None:
    """Earlier formats kept postings, and float32 embeddings. Format 1 had tables for each collection."""
    sql = Sql(connection)
    if version:
        _log.info("Converting the store from format %s. Earlier releases will no longer open it.", version)
    if version < 2:
        _run_all(sql, _STORE)
    for [table] in sql.rows("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%' ORDER BY name"):
        sql.run(f"DROP TABLE {table}")
    others = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN ('store', 'sqlite_sequence')"
    earlier = [table for [table] in sql.rows(others)]
    for table in earlier:
        # Their room is then free for the new tables.
        sql.run(
            f"DROP TABLE {table}" if table in ("terms", "postings") else f"ALTER TABLE {table} RENAME TO old_{table}"
        )
    _run_all(sql, _TABLES)
    if not version:
        return
    connection.create_function("dim_of", 1, lambda size: round((size / 8) ** 0.5) - 1)
    connection.create_function("halved", 1, lambda floats: np.frombuffer(floats, "<f4").astype("<f2").tobytes())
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
