"""The tables of a store in the current format. Users keep stores for years, so a change needs a new format."""

import sqlite3
from pathlib import Path

from wordkin.errors import StoreError

APPLICATION_ID = int.from_bytes(b"wkin")
VERSION = 2

# All collections share them: SQLite reads through its whole schema for each table that is created.
# `store` comes first, which puts its one row on the page where `stamps` looks for it.
TABLES = """
    CREATE TABLE store (
        stamp TEXT NOT NULL DEFAULT '',
        removals INTEGER NOT NULL DEFAULT 0,
        removals_compacted INTEGER NOT NULL DEFAULT 0,
        compaction_due REAL NOT NULL DEFAULT 0
    );
    INSERT INTO store DEFAULT VALUES;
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
    CREATE TABLE documents (
        collection INTEGER, number INTEGER, id TEXT, characters INTEGER, metadata TEXT, text TEXT,
        UNIQUE (collection, number), UNIQUE (collection, id)
    );
    CREATE TABLE fields (
        collection INTEGER, key TEXT, value, number INTEGER, PRIMARY KEY (collection, key, value, number)
    ) WITHOUT ROWID;
    CREATE INDEX fields_by_document ON fields (collection, number);
    CREATE TABLE terms (
        derived INTEGER, number INTEGER, segment INTEGER, length INTEGER, terms BLOB, UNIQUE (derived, number)
    );
    CREATE TABLE postings (
        derived INTEGER, shelf INTEGER, term INTEGER, segment INTEGER, documents INTEGER, entries BLOB
    );
    CREATE INDEX postings_by_term ON postings (derived, shelf, term, segment, documents);
    CREATE TABLE vectors (derived INTEGER, number INTEGER, vector BLOB, UNIQUE (derived, number))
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
