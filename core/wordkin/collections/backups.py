"""Backing up a store of either kind into one SQLite file, checking that file, and restoring from it."""

import contextlib
import hashlib
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from wordkin.collections.index.segments import remove_folder
from wordkin.collections.location import Place, is_database
from wordkin.collections.sqlite import database, stamps
from wordkin.collections.sqlite.connections import (
    Sql,
    connect,
    explained,
    is_side_file,
    is_sound,
    require_fit_place,
    side_file,
)
from wordkin.collections.sqlite.database import migrate, release_reserve
from wordkin.collections.sqlite.stamps import set_aside_name
from wordkin.collections.store import Store, open_store, postgres_backend
from wordkin.errors import StoreError, StoreFullError, UnknownCollectionError
from wordkin.folder.generations import commit, partial_file
from wordkin.support import forks
from wordkin.support.progress import Report, silent

_LOGS = ("-wal", "-journal")


def back_up(store: Place, out: Place, report: Report = silent) -> None:
    """Write a store to a new file, which is itself a store. It may be in use meanwhile."""
    source, target = None if is_database(store) else _existing(store), _file(out)
    require_fit_place(target)
    if target.exists() or side_file(target, "-wal").exists() or is_side_file(target):
        raise StoreError(f"{out} exists already, or belongs to a store. Give the backup a new name.")
    with _partial(target) as partial:
        if source:
            take_snapshot(source, partial)
        else:
            with open_store(store) as database, open_store(partial) as file:
                _copy_all(database, file, report)
        seal(partial)
        commit(partial, target)


def restore(backup: Place, store: Place, *, replace: bool = False, report: Report = silent) -> Path | None:
    """Verify a backup, and make it the content of a store that nothing has open. Gives the file that keeps what the
    store held before, if it held anything."""
    source = _existing(backup)
    if is_database(store):
        return _restore_database(source, store, replace, report)
    require_fit_place(target := _file(store))
    if target.exists() and target.samefile(source):
        raise StoreError(f"{backup} is the store itself. Name a backup, or another --store.")
    if target.exists() and not replace:
        raise _occupied(str(target))
    with _partial(target) as partial:
        verified_copy(source, partial)
        if kept := set_aside(target):
            shutil.copymode(kept, partial)
        commit(partial, target)
    remove_folder(side_file(target, "-index"))
    return kept


def _restore_database(backup: Path, place: Place, replace: bool, report: Report) -> Path | None:
    backend = postgres_backend(str(place))
    with Store(backend) as database, _partial(Path.cwd() / backup.name) as partial:
        if (held := [info.name for info in database.collections()]) and not replace:
            raise _occupied(database.place)
        verified_copy(backup, partial)
        backend.require_unshared()
        if kept := Path.cwd() / f"postgres.{set_aside_name()}.db" if held else None:
            back_up(place, kept, report)
        with open_store(partial) as file:
            for name in set(held) - set(_copy_all(file, database, report)):
                database.drop(name)
    return kept


def _copy_all(source: Store, target: Store, report: Report) -> list[str]:
    names = [info.name for info in source.collections()]
    for name in names:
        with contextlib.suppress(UnknownCollectionError):
            source.copy_to(target, name, replace=True, report=report)
    return names


def _occupied(place: str) -> StoreError:
    return StoreError(f"There is a store at {place}. To replace it, add --replace; what it holds is kept in a file.")


def _file(place: Place) -> Path:
    if is_database(place):
        raise StoreError("A backup is a file. To fill one database from another, use `wordkin copy`.")
    return Path(place).expanduser().resolve()


def _existing(place: Place) -> Path:
    if not (path := _file(place)).is_file():
        raise StoreError(f"There is no store at {place}. `wordkin serve` prints its place as it starts.")
    return path


@contextlib.contextmanager
def _partial(target: Path) -> Iterator[Path]:
    with explained(target), partial_file(target) as partial:
        try:
            yield partial
        finally:
            release_reserve(partial)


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
            database.version_of(connection, store)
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
            if not database.version_of(connection, backup) or not is_sound(connection):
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
