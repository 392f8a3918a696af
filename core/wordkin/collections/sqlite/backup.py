"""Copying a store while it is in use."""

import contextlib
import os
import secrets
import sqlite3
from pathlib import Path

from wordkin.collections.sqlite.database import Database, explained, require_fit_place
from wordkin.errors import StoreError
from wordkin.folder.generations import sync


def back_up(store: str | os.PathLike[str], out: str | os.PathLike[str]) -> None:
    """Write the store as it is at one moment to a single file, which is itself a store."""
    database, target = Database(Path(store)), Path(out).resolve()
    if not database.exists:
        raise StoreError(f"There is no store at {store}. `wordkin serve` prints its place as it starts.")
    require_fit_place(target)
    if target.exists():
        raise StoreError(f"{out} exists already. Give the backup a new name, or remove that file.")
    partial = target.with_name(f".{secrets.token_hex(4)}-{target.name}")
    try:
        with contextlib.closing(database), database.connection() as connection, explained(target):
            partial.touch(0o600)
            connection.execute("VACUUM INTO ?", [str(partial)])
            with contextlib.closing(sqlite3.connect(partial)) as copy:
                copy.execute("PRAGMA journal_mode = WAL")
            sync(partial)
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
