"""Bringing a new file, or a store of an earlier format, to the current one."""

import contextlib
import logging
import random
import sqlite3
import time
from pathlib import Path

import numpy as np

from wordkin.collections.analyzer import Terms
from wordkin.collections.sqlite import schema, stamps
from wordkin.collections.sqlite.connections import connect
from wordkin.collections.sqlite.postings import InvertedIndex
from wordkin.collections.sqlite.statements import Sql
from wordkin.errors import StoreBusyError

_log = logging.getLogger(__name__)

_TRIES = 100
_DOCUMENTS_AT_ONCE = 4_096
_KEPT_TABLES = ("collections", "derived", "moments")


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
    raise StoreBusyError(f"{path} must be converted to format {schema.VERSION}, and is in use. Stop the older wordkin.")


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    if schema.version_of(connection, path) < schema.VERSION:
        connection.execute("PRAGMA journal_mode = DELETE")
        with connection:
            connection.execute("BEGIN EXCLUSIVE")
            if (version := schema.version_of(connection, path)) < schema.VERSION:
                (_from_format_1 if version else _create)(sql := Sql(connection))
                sql.run(f"PRAGMA application_id = {schema.APPLICATION_ID}")
                sql.run(f"PRAGMA user_version = {schema.VERSION}")
                stamps.stamp(sql, path)
    if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
        connection.execute("VACUUM")
        connection.execute("PRAGMA journal_mode = WAL")


def _create(sql: Sql) -> None:
    for statement in schema.TABLES.split(";"):
        sql.run(statement)


def _from_format_1(sql: Sql) -> None:
    """Format 1 had tables for each collection and each set of derived data, with the terms in FTS5."""
    _log.info("Converting the store from format 1. Earlier releases will no longer open it.")
    for table in _KEPT_TABLES:
        sql.run(f"ALTER TABLE {table} RENAME TO old_{table}")
    _create(sql)
    for table in _KEPT_TABLES:
        sql.run(f"INSERT INTO {table} SELECT * FROM old_{table}")
        sql.run(f"DROP TABLE old_{table}")
    for [key] in sql.rows("key", "collections"):
        _move(sql, "documents", key)
        _move(sql, "fields", key)
    for key, kind in sql.rows("key, kind", "derived"):
        if kind == "vectors":
            _move(sql, "vectors", key)
        else:
            _move_terms(sql, key)


def _move(sql: Sql, table: str, key: int) -> None:
    sql.run(f"INSERT INTO {table} SELECT {key}, * FROM {table}_{key}")
    sql.run(f"DROP TABLE {table}_{key}")


def _move_terms(sql: Sql, key: int) -> None:
    """A row's id was its document's number, and in the last 16 bits its count of content terms."""
    following, last = f"(SELECT rowid AS id, terms FROM terms_{key} WHERE rowid > ? ORDER BY rowid LIMIT ?)", -1
    while rows := sql.rows("id, terms", following, last, _DOCUMENTS_AT_ONCE):
        split = [(id & 0xFFFF, text.split()) for id, text in rows]
        terms = [Terms(words, list(range(len(words))), content) for content, words in split]
        InvertedIndex(sql, key).add(np.array([id >> 16 for id, _ in rows]), terms)
        last = rows[-1][0]
    for table in ("postings", "frequencies", "terms"):
        sql.run(f"DROP TABLE {table}_{key}")
