"""A store as one closed file: taking such a snapshot, checking it, and clearing a store's place for it."""

import contextlib
import hashlib
import shutil
import sqlite3
from pathlib import Path

from wordkin import forks
from wordkin.collections.sqlite import schema, stamps
from wordkin.collections.sqlite.connections import Sql, connect, explained, is_sound, side_file
from wordkin.collections.sqlite.schema import migrate
from wordkin.errors import StoreError, StoreFullError

_LOGS = ("-wal", "-journal")


@forks.held_off()
def take_snapshot(store: Path, snapshot: Path) -> None:
    """Write the live rows, and nothing deleted, into an empty file. The store may be in use, and is not changed."""
    with explained(store):
        stamps.disown_foreign_log(store)
    with contextlib.closing(_reading(store)) as connection:
        try:
            connection.execute("VACUUM INTO ?", [str(snapshot)])
        except sqlite3.DatabaseError as error:
            with explained(store if error.sqlite_errorcode == sqlite3.SQLITE_CORRUPT else snapshot.parent):
                raise


def _reading(store: Path) -> sqlite3.Connection:
    def opened(locking: str) -> sqlite3.Connection:
        with explained(store), contextlib.ExitStack() as on_failure:
            connection = on_failure.enter_context(contextlib.closing(connect(store)))
            connection.execute(f"PRAGMA locking_mode = {locking}")
            schema.version_of(connection, store)
            on_failure.pop_all()
            return connection

    try:
        return opened("NORMAL")
    except StoreFullError:
        # There is no room for the file through which processes share the store, so none is sharing it.
        return opened("EXCLUSIVE")


@forks.held_off()
def seal(snapshot: Path) -> None:
    """Bring a snapshot to the current format, and record its checksum in it."""
    with explained(snapshot.parent):
        migrate(snapshot)
        checksum = _checksum(snapshot)
        with contextlib.closing(connect(snapshot)) as connection:
            stamps.stamp(Sql(connection), snapshot, checksum)


@forks.held_off()
def verified_copy(backup: Path, copy: Path) -> None:
    """Fill an empty file with the backup, in the current format. The backup itself may be read-only."""
    with explained(backup):
        if side_file(backup, "-wal").exists():
            take_snapshot(backup, copy)
        else:
            with explained(copy.parent):
                shutil.copyfile(backup, copy)
            stamp = stamps.stamp_on_disk(copy)
            if stamp and not stamp.inode and stamp.token != _checksum(copy):
                raise StoreError(f"{backup} has changed since it was written, so it is damaged. Take another backup.")
        with contextlib.closing(connect(copy)) as connection:
            if not schema.version_of(connection, backup) or not is_sound(connection):
                raise StoreError(f"{backup} is empty or damaged. Take another backup.")
        migrate(copy)


@forks.held_off()
def set_aside(store: Path) -> Path | None:
    """Clear a store's place, if nothing has it open. Gives the file's new name, if there was a file."""
    kept = side_file(store, f".{stamps.set_aside_name()}") if store.exists() else None
    with explained(store):
        if stamps.log_owner(store) == "another file":
            stamps.disown_foreign_log(store)
        if kept:
            _require_closed(store)
            for ending in filter(lambda ending: side_file(store, ending).exists(), _LOGS):
                side_file(store, ending).replace(side_file(kept, ending))
            store.replace(kept)
        for ending in (*_LOGS, "-shm"):
            side_file(store, ending).unlink(missing_ok=True)
    return kept


def _require_closed(store: Path) -> None:
    """Every connection to a store holds a shared lock, so an exclusive one can be had only if there is none."""
    with contextlib.closing(connect(store, wait=0)) as connection:
        try:
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                raise StoreError(f"{store} is in use. Stop the server first.") from error


def _checksum(snapshot: Path) -> str:
    """Hash the pages after the one that will hold the checksum."""
    with snapshot.open("rb") as file:
        file.seek(16)
        file.seek(stamps.STAMP_PAGE * int.from_bytes(file.read(2)))
        return hashlib.file_digest(file, "sha256").hexdigest()
