"""Writing a file so that it appears whole or not at all."""

import contextlib
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from xopen import xopen

from wordkin.errors import InputError
from wordkin.folder.generations import is_generation
from wordkin.folder.manifest import MANIFEST
from wordkin.folder.writing import holds_model


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A name that ends in .gz, .bz2, .xz or .zst is compressed to match."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}. Give a file's name, in a folder that exists.")
    if path.exists() and not path.is_file():
        # A pipe or a device must be written to, never replaced.
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    if is_generation(target.parent) or (target.name == MANIFEST and holds_model(target.parent)):
        raise InputError(f"{path} belongs to a model. Write somewhere else.")
    partial = target.with_name(f".{secrets.token_hex(4)}-{target.name}")
    try:
        with xopen(partial, "wb", threads=0) as file:
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
