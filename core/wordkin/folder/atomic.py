"""Putting a file in place in one step, so that a crash leaves either the old one or the new."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def partial_file(target: Path, mode: int = 0o600) -> Iterator[Path]:
    """An empty, hidden file beside `target`. It is removed afterwards, unless it was committed."""
    partial = target.with_name(f".{secrets.token_hex(4)}-{target.name}")
    try:
        partial.touch(mode, exist_ok=False)
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def commit(partial: Path, target: Path) -> None:
    sync(partial)
    partial.replace(target)
    sync(target.parent)


def sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
