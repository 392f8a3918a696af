"""Writing a file so that it appears whole or not at all, and never in place of a store, a model or an input."""

import contextlib
import io
import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, cast

from xopen import xopen

from wordkin.errors import InputError
from wordkin.folder.generations import commit, is_generation, partial_file
from wordkin.folder.manifest import MANIFEST
from wordkin.folder.writing import holds_model
from wordkin.records.sources import STANDARD_INPUT_NAME, Source

_SQLITE = b"SQLite format 3\0"
_SIDE_FILE = re.compile(r"-(wal|shm|reserve|journal|mj[0-9a-f]+)$", re.IGNORECASE)


@contextlib.contextmanager
def atomic_output(path: Path, model: Path | None = None, inputs: Iterable[Source] = ()) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of `path` once it is complete, with the permissions of the one it replaces.

    A name that ends in .gz, .bz2, .xz or .zst is compressed to match.
    """
    require_replaceable(path, model, inputs)
    if path.exists() and not path.is_file():
        # A pipe or a device must be written to, never replaced.
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    old = target.stat() if target.exists() else None
    with partial_file(target, 0o600 if old else 0o666) as partial:
        with xopen(partial, "wb", threads=0) as file:
            yield file
        if old:
            _inherit_permissions(partial, old)
        commit(partial, target)


def require_replaceable(path: Path, model: Path | None = None, inputs: Iterable[Source] = ()) -> None:
    """Refuse an output that would take the place of a store, a model's file, or what the command is reading.

    `model` is the folder of the model in use, whose files are also known under the names of their hard links.
    """
    target = Path(os.path.realpath(path))
    # What is still a link after following them all is a loop.
    if path.is_dir() or target.is_symlink() or not target.parent.is_dir():
        raise InputError(f"Cannot write {path}. Give a file's name, in a folder that exists.")
    if any(_is_store(name) or _is_store(Path(_SIDE_FILE.sub("", str(name)))) for name in (path, target)):
        raise InputError(f"{path} belongs to a collection store or another database. Write somewhere else.")
    if _is_of_a_model(target) or (model and _is_linked_into(model, target)):
        raise InputError(f"{path} belongs to a model. Write somewhere else.")
    if path.is_file() and any(_comes_from(source, path) for source in inputs):
        raise InputError(f"{path} is also the input, which would be lost. Choose another --out.")


def _comes_from(source: Source, path: Path) -> bool:
    """Whether the source reads this file. Behind a pipe, as in `cat FILE |`, that shows only in how it begins."""
    if source.status is None:
        return False
    if source.name != STANDARD_INPUT_NAME or not stat.S_ISFIFO(source.status.st_mode):
        return os.path.samestat(source.status, path.stat())
    with source.raw() as pipe, path.open("rb") as file:
        start = cast(io.BufferedReader, pipe).peek()
        return bool(start) and file.read(len(start)) == start


def _is_store(path: Path) -> bool:
    # A store in use is known by its log, unopened: closing it would drop the locks that this process holds on it.
    if path.name.lower().endswith(".collections.db") or os.path.lexists(f"{path}-wal"):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def _is_of_a_model(path: Path) -> bool:
    name = path.name.lower()
    is_manifest_or_lock = name == MANIFEST or name.startswith(".wordkin.")
    return is_generation(path.parent) or (is_manifest_or_lock and holds_model(path.parent))


def _is_linked_into(model: Path, path: Path) -> bool:
    if not path.is_file() or path.stat().st_nlink == 1:
        return False
    files = filter(_is_of_a_model, [*model.glob("*"), *model.glob("*/*")])
    return any(file.exists() and file.samefile(path) for file in files)


def _inherit_permissions(path: Path, old: os.stat_result) -> None:
    if hasattr(os, "chown"):
        # Only root may give a file away, and only a group's member may give it to that group.
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with contextlib.suppress(OSError):
                os.chown(path, owner, group)
    mode = stat.S_IMODE(old.st_mode)
    # Some file systems have no modes to set.
    with contextlib.suppress(PermissionError):
        path.chmod(mode if path.stat().st_gid == old.st_gid else mode & ~stat.S_IRWXG)
