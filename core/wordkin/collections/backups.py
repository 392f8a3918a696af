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
from wordkin.collections.sqlite.connections import connect, explained, is_sound, require_fit_place, side_file
from wordkin.collections.store import Store, open_store, postgres_backend
from wordkin.errors import StoreError, StoreFullError, UnknownCollectionError
from wordkin.folder.generations import commit, partial_file
from wordkin.support import forks
from wordkin.support.progress import Report, silent

_LOGS = ("-wal", "-journal")
_SIDE_FILES = (*_LOGS, "-shm", "-reserve", "-index")


def back_up(store: Place, out: Place, report: Report = silent) -> None:
    """Write a store to a new file, which is itself a store. It may be in use meanwhile."""
    source = None if is_database(store) else _existing(store)
    target = _file(out)
    require_fit_place(target)
    if target.exists() or side_file(target, "-wal").exists() or target.name.endswith(_SIDE_FILES):
        raise StoreError(f"{out} exists already, or belongs to a store. Give the backup a new name.")
    with _partial(target) as partial:
        if source:
            _take_snapshot(source, partial)
        else:
            with open_store(store) as postgres, open_store(partial) as file:
                _copy_all(postgres, file, report)
        _seal(partial)
        commit(partial, target)


def restore(backup: Place, store: Place, *, replace: bool = False, report: Report = silent) -> Path | None:
    """Verify a backup, and put it in a store that nothing has open. Gives the file with what that held, if anything."""
    source = _existing(backup)
    if is_database(store):
        return _restore_database(source, store, replace, report)
    target = _file(store)
    require_fit_place(target)
    if target.exists() and target.samefile(source):
        raise StoreError(f"{backup} is the store itself. Name a backup, or another --store.")
    if target.exists() and not replace:
        raise _occupied(str(target))
    with _partial(target) as partial:
        _copy_verified(source, partial)
        if kept := _set_aside(target):
            shutil.copymode(kept, partial)
        commit(partial, target)
    remove_folder(side_file(target, "-index"))
    return kept


def _restore_database(backup: Path, place: Place, replace: bool, report: Report) -> Path | None:
    backend = postgres_backend(str(place))
    with Store(backend) as postgres, _partial(Path.cwd() / backup.name) as partial:
        held = {info.name for info in postgres.collections()}
        if held and not replace:
            raise _occupied(postgres.place)
        _copy_verified(backup, partial)
        backend.require_unshared()
        kept = Path.cwd() / f"postgres.{stamps.set_aside_name()}.db" if held else None
        if kept:
            back_up(place, kept, report)
        with open_store(partial) as file:
            for name in held.difference(_copy_all(file, postgres, report)):
                postgres.drop(name)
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
            database.release_reserve(partial)


@forks.held_off()
def _take_snapshot(store: Path, snapshot: Path) -> None:
    """Write the live rows, and nothing deleted, into an empty file. The store may be in use, and is not changed."""
    with explained(store):
        stamps.disown_foreign_log(store)
    try:
        sql = _opened(store, "NORMAL")
    except StoreFullError:
        # There is no room for the file through which processes share the store, so none is sharing it.
        sql = _opened(store, "EXCLUSIVE")
    with contextlib.closing(sql):
        try:
            sql.execute("VACUUM INTO ?", [str(snapshot)])
        except sqlite3.DatabaseError as error:
            with explained(store if error.sqlite_errorcode == sqlite3.SQLITE_CORRUPT else snapshot.parent):
                raise


def _opened(store: Path, locking: str) -> sqlite3.Connection:
    with explained(store), contextlib.ExitStack() as on_failure:
        sql = on_failure.enter_context(contextlib.closing(connect(store)))
        sql.run(f"PRAGMA locking_mode = {locking}")
        database.version_of(sql, store)
        on_failure.pop_all()
        return sql


@forks.held_off()
def _seal(snapshot: Path) -> None:
    """Bring a snapshot to the current format, and record its checksum in it."""
    with explained(snapshot.parent):
        database.migrate(snapshot)
        checksum = _checksum(snapshot)
        with contextlib.closing(connect(snapshot)) as sql:
            stamps.stamp(sql, snapshot, checksum)


@forks.held_off()
def _copy_verified(backup: Path, copy: Path) -> None:
    """Fill an empty file with the backup, in the current format. The backup itself may be read-only."""
    with explained(backup):
        if side_file(backup, "-wal").exists():
            _take_snapshot(backup, copy)
        else:
            with explained(copy.parent):
                shutil.copyfile(backup, copy)
            stamp = stamps.stamp_on_disk(copy)
            if stamp and not stamp.inode and stamp.token != _checksum(copy):
                raise StoreError(f"{backup} has changed since it was written, so it is damaged. Take another backup.")
        with contextlib.closing(connect(copy)) as sql:
            if not database.version_of(sql, backup) or not is_sound(sql):
                raise StoreError(f"{backup} is empty or damaged. Take another backup.")
        database.migrate(copy)


@forks.held_off()
def _set_aside(store: Path) -> Path | None:
    """Clear a store's place, if nothing has it open. Gives the file's new name, if there was a file."""
    kept = side_file(store, f".{stamps.set_aside_name()}") if store.exists() else None
    with explained(store):
        if stamps.log_owner(store) == "another file":
            stamps.disown_foreign_log(store)
        if kept:
            _require_closed(store)
            for ending in _LOGS:
                with contextlib.suppress(FileNotFoundError):
                    side_file(store, ending).replace(side_file(kept, ending))
            store.replace(kept)
        for ending in (*_LOGS, "-shm"):
            side_file(store, ending).unlink(missing_ok=True)
    return kept


def _require_closed(store: Path) -> None:
    """Refuse a store that is open. Every connection holds a shared lock, which keeps out an exclusive one."""
    with contextlib.closing(connect(store, wait=0)) as sql:
        try:
            sql.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                raise StoreError(f"{store} is in use. Stop the server first.") from error


def _checksum(snapshot: Path) -> str:
    """Hash the pages after the one that will hold the checksum."""
    with snapshot.open("rb") as file:
        file.seek(16)
        file.seek(stamps.STAMP_PAGE * int.from_bytes(file.read(2)))
        return hashlib.file_digest(file, "sha256").hexdigest()
