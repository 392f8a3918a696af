"""Backing up a store of either kind into one file, and restoring it from one."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from wordkin.collections.index.segments import remove_folder
from wordkin.collections.location import Place, is_database
from wordkin.collections.sqlite import snapshots
from wordkin.collections.sqlite.connections import explained, is_side_file, require_fit_place, side_file
from wordkin.collections.sqlite.database import release_reserve
from wordkin.collections.sqlite.stamps import set_aside_name
from wordkin.collections.store import Store, open_store, postgres_backend
from wordkin.errors import StoreError, UnknownCollectionError
from wordkin.folder.atomic import commit, partial_file
from wordkin.progress import Report, silent


def back_up(store: Place, out: Place, report: Report = silent) -> None:
    """Write a store to a new file, which is itself a store. It may be in use meanwhile."""
    source, target = None if is_database(store) else _existing(store), _file(out)
    require_fit_place(target)
    if target.exists() or side_file(target, "-wal").exists() or is_side_file(target):
        raise StoreError(f"{out} exists already, or belongs to a store. Give the backup a new name.")
    with _partial(target) as partial:
        if source:
            snapshots.take_snapshot(source, partial)
        else:
            with open_store(store) as database, open_store(partial) as file:
                _copy_all(database, file, report)
        snapshots.seal(partial)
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
        snapshots.verified_copy(source, partial)
        if kept := snapshots.set_aside(target):
            shutil.copymode(kept, partial)
        commit(partial, target)
    remove_folder(side_file(target, "-index"))
    return kept


def _restore_database(backup: Path, place: Place, replace: bool, report: Report) -> Path | None:
    backend = postgres_backend(str(place))
    with Store(backend) as database, _partial(Path.cwd() / backup.name) as partial:
        if (held := [info.name for info in database.collections()]) and not replace:
            raise _occupied(database.place)
        snapshots.verified_copy(backup, partial)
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
