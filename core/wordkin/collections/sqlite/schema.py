"""The tables, and the version that says which they are. Users keep stores for years: a change needs a new step."""

import contextlib
import sqlite3
import string
import time
from pathlib import Path

from wordkin.collections.sqlite.statements import Sql
from wordkin.errors import StoreError

APPLICATION_ID = int.from_bytes(b"wkin")

LENGTH_BITS = 16
"""A row of terms is numbered `document number << 16 | length`, so that postings bring the length that BM25 needs."""

_STEPS = [
    """
    CREATE TABLE collections (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        model TEXT NOT NULL,
        documents INTEGER NOT NULL DEFAULT 0,
        change INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE derived (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        collection INTEGER NOT NULL,
        kind TEXT NOT NULL,
        recipe TEXT NOT NULL,
        through INTEGER NOT NULL DEFAULT 0,
        documents INTEGER NOT NULL DEFAULT 0,
        terms INTEGER NOT NULL DEFAULT 0,
        UNIQUE (collection, recipe)
    );
    CREATE TABLE moments (derived INTEGER PRIMARY KEY, sums BLOB NOT NULL);
    """
]
VERSION = len(_STEPS)
_TRIES = 100

# Terms arrive already cut, with spaces between, so FTS5 is told that nothing else separates them.
_IN_TERMS = string.punctuation.replace("'", "''").replace('"', '""')

_OBJECTS = {
    "collection": [
        """TABLE documents_# (
            number INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            characters INTEGER NOT NULL,
            metadata TEXT NOT NULL,
            text TEXT NOT NULL
        )""",
        "TABLE fields_# (key TEXT, value, number INTEGER, PRIMARY KEY (key, value, number)) WITHOUT ROWID",
        "INDEX fields_by_document_# ON fields_# (number)",
    ],
    "terms": [
        f"""VIRTUAL TABLE terms_# USING fts5(terms, columnsize = 0, tokenize = "ascii tokenchars '{_IN_TERMS}'")""",
        "VIRTUAL TABLE frequencies_# USING fts5vocab(terms_#, row)",
        "VIRTUAL TABLE postings_# USING fts5vocab(terms_#, instance)",
    ],
    "vectors": ["TABLE vectors_# (number INTEGER PRIMARY KEY, vector BLOB NOT NULL)"],
}
"""Each collection and each derived part has tables of its own, with its key in place of the #."""


def create_objects(sql: Sql, owner: str, key: int) -> None:
    for definition in _OBJECTS[owner]:
        sql.run("CREATE " + definition.replace("_#", f"_{key}"))


def drop_objects(sql: Sql, owner: str, key: int) -> None:
    for definition in reversed(_OBJECTS[owner]):
        sql.run(f"DROP {definition.removeprefix('VIRTUAL ').partition('#')[0]}{key}")


def upgrade(connection: sqlite3.Connection, path: Path) -> None:
    """Other processes may be doing the same."""
    if _version(connection, path) == VERSION:
        return
    for _ in range(_TRIES):
        # The one statement that fails at once, instead of waiting, when the file is locked.
        with contextlib.suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode = WAL")
            break
        time.sleep(0.02)
    else:
        connection.execute("PRAGMA journal_mode = WAL")
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for statement in ";".join(_STEPS[_version(connection, path) :]).split(";"):
            connection.execute(statement)
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {VERSION}")


def _version(connection: sqlite3.Connection, path: Path) -> int:
    owner, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if owner != APPLICATION_ID and (owner or version or tables):
        raise StoreError(f"{path} is another program's database. Name a collection store, or a new file.")
    if version > VERSION:
        raise StoreError(f"{path} is in format {version}, and this wordkin reads up to {VERSION}. Upgrade wordkin.")
    return int(version)
