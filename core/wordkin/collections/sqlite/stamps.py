"""Telling whether a store's file is the one that its write-ahead log, or an open connection, belongs to.

SQLite takes that on trust. If a backup is copied over the file, it replays the old file's log into the backup, which
destroys both. So every commit writes a stamp of its own beside the stamp before it. A log belongs to a file exactly if
the file's stamp is in it.
"""

import contextlib
import logging
import os
import secrets
import sqlite3
import struct
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Literal, NamedTuple

from wordkin.collections.sqlite.connections import Sql, connect, damaged, is_sound, side_file
from wordkin.errors import StoreError

STAMP_PAGE = 2

Owner = Literal["this file", "another file", "unknown"]

_log = logging.getLogger(__name__)

_MARK = "wordkin-commit"
_LOG_HEADER = struct.Struct(">8xI4x8s8x")
"""The page size, and the salt that marks the frames in use."""
_FRAME_HEADER = struct.Struct(">II8s8x")
"""The page's number, a value that is not 0 in the last frame of a commit, and the salt."""


class Stamp(NamedTuple):
    inode: int
    """The inode of the file in which the commit was made, or 0 in a backup."""
    commits: int
    token: str
    """A random string, or a backup's checksum."""
    layout: int
    """SQLite's schema version, which rises when VACUUM moves the pages."""

    def __str__(self) -> str:
        return ":".join(map(str, self)) + ";"


def stamp(sql: Sql, path: Path, checksum: str | None = None) -> None:
    """Mark the commit that is under way. With a `checksum`, it is the one that seals a backup."""
    before = _stamp_in(sql) or Stamp(0, 0, "", 0)
    inode = 0 if checksum else path.stat().st_ino
    token = checksum or secrets.token_hex(8)
    sql.run("UPDATE store SET stamp = ?", f"{_MARK} {Stamp(inode, before.commits + 1, token, before.layout)} {before}")


def stamp_on_disk(path: Path) -> Stamp | None:
    """The stamp in the file itself, whatever its log says. None if it is missing, empty, or in format 1."""
    if not path.exists():
        return None
    # Through SQLite, since closing a plain handle on the file would release every lock that this process has on it.
    with contextlib.closing(connect(path, "immutable=1")) as sql:
        # Halfway through a checkpoint the file is shorter than its header says, which this excuses.
        sql.run("PRAGMA writable_schema = ON")
        return _stamp_in(sql)


def _stamp_in(sql: Sql) -> Stamp | None:
    if not sql.value("SELECT 1 FROM sqlite_master WHERE sql LIKE 'CREATE TABLE store (%removals_compacted%'"):
        return None
    [(text, layout)] = sql.rows("SELECT stamp, schema_version FROM store, pragma_schema_version")
    if not text:
        return None
    inode, commits, token, _ = text.split()[1].split(":")
    return Stamp(int(inode), int(commits), token, layout)


def disown_foreign_log(path: Path) -> None:
    """Before the file is opened: move a log of another file out of the way, or refuse if that is in doubt."""
    match log_owner(path):
        case "another file":
            kept = side_file(path, f"-wal.{set_aside_name()}")
            side_file(path, "-wal").replace(kept)
            side_file(path, "-shm").unlink(missing_ok=True)
            warning = "%s was replaced or removed. The earlier file's log is not replayed, and is now %s."
            _log.warning(warning, path, kept)
        case "unknown":
            # A read-only connection applies the log without writing any of it to the file.
            with contextlib.closing(connect(path, "mode=ro")) as sql:
                if not is_sound(sql):
                    raise damaged(path, "is damaged, or the -wal file beside it is another store's")


def set_aside_name() -> str:
    return f"replaced-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def log_owner(path: Path) -> Owner:
    """Whose the write-ahead log is. One with no commit is this file's, and one of format 1 has no stamps to tell by."""
    try:
        with side_file(path, "-wal").open("rb", buffering=0) as log:
            while True:
                before = _head(log), stamp_on_disk(path)
                owner = _owner(log, before[1], path.exists() and path.stat().st_size > 0)
                # A running server may have made a checkpoint meanwhile.
                if before == (_head(log), stamp_on_disk(path)):
                    return owner
    except FileNotFoundError:
        return "this file"
    except sqlite3.DatabaseError:
        return "unknown"


def _owner(log: IO[bytes], own: Stamp | None, present: bool) -> Owner:
    commits = stamped = moved = False
    for page in _stamp_pages(log):
        if own and str(own).encode() in page:
            return "this file"
        commits = True
        stamped = stamped or _MARK.encode() in page
        moved = moved or bool(own and f":{own.token}:".encode() in page)
    if not commits:
        return "this file"
    return "another file" if (stamped and not moved) or not present else "unknown"


def _head(log: IO[bytes]) -> bytes:
    log.seek(0)
    return log.read(_LOG_HEADER.size)


def _stamp_pages(log: IO[bytes]) -> Iterator[bytes]:
    """For each commit in the log, the page that holds its stamp; or nothing, if it left that page alone."""
    if len(head := _head(log)) < _LOG_HEADER.size:
        return
    size, salt = _LOG_HEADER.unpack(head)
    page = b""
    while len(head := log.read(_FRAME_HEADER.size)) == _FRAME_HEADER.size:
        number, commit, frame_salt = _FRAME_HEADER.unpack(head)
        if frame_salt != salt:
            return
        if number == STAMP_PAGE:
            page = log.read(size)
        else:
            log.seek(size, os.SEEK_CUR)
        if commit:
            yield page
            page = b""


class Watch:
    """Notices that an open store's files were removed, replaced or written over. While they are not, it only stats."""

    def __init__(self, path: Path) -> None:
        self._files = path, side_file(path, "-wal"), side_file(path, "-shm")
        self._seen = self._look(), stamp_on_disk(path)

    def require_same(self) -> None:
        if not self.is_same():
            raise StoreError(
                f"{self._files[0]} was removed or replaced while it was open, so nothing more is read or written. "
                "Restart the server, or open the store again."
            )

    def is_same(self) -> bool:
        (inodes, changed), before = self._seen
        try:
            if (look := self._look()) == (inodes, changed):
                return True
            now = stamp_on_disk(self._files[0]) if look[0] == inodes else None
        except (OSError, sqlite3.DatabaseError):
            return False
        # A checkpoint can only bring later commits, which were made in this very file.
        later = now and before and now.inode == inodes[0] and now.commits > before.commits
        if not (later or (now and before and now.token == before.token)):
            return False
        self._seen = look, now
        return True

    def _look(self) -> tuple[list[int], tuple[int, int]]:
        found = [path.stat() for path in self._files]
        return [status.st_ino for status in found], (found[0].st_size, found[0].st_mtime_ns)
