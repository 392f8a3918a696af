"""A file that holds some of the disk, to be given up when the disk is full: opening and deleting need room too."""

import os
from pathlib import Path

from wordkin.collections.sqlite.connections import side_file

_LEAST, _MOST = 1 << 18, 1 << 24
_BLOCK = 1 << 20


def hold_reserve(path: Path, size: int, shrink: bool = False) -> None:
    """Reserve room to move the log into a store of `size` bytes, and then to log a deletion."""
    wanted = max(size - path.stat().st_size, 0) + min(_LEAST + size, _MOST)
    with open(side_file(path, "-reserve"), "ab", buffering=0, opener=_private) as file:
        while (lacking := wanted - file.tell()) > 0:
            # Zeros would take no room on a disk that compresses.
            file.write(os.urandom(min(lacking, _BLOCK)))
        if shrink:
            file.truncate(wanted)


def release_reserve(path: Path) -> None:
    side_file(path, "-reserve").unlink(missing_ok=True)


def _private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)
