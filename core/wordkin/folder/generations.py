"""Writing files so that a crash leaves either the old ones or the new.

A generation is a folder of files written once. Its journal names each file before that file is created, so cleaning up,
even after a killed run, removes what wordkin wrote and nothing else.
"""

import contextlib
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.folder.manifest import FILE_NAME, StoredFile
from wordkin.folder.reading import checksum
from wordkin.support.cores import in_order

MODEL, CHECKPOINT = "generation", "checkpoint"
"""The kinds of generation, by which their names begin."""

_JOURNAL = "journal.txt"
_THREADS = 4


class NewGeneration:
    def __init__(self, folder: Path, kind: str = MODEL) -> None:
        self.name = f"{kind}-{secrets.token_hex(6)}"
        self.path = folder / self.name
        self._parts: list[Path] = []
        self.path.mkdir()

    def claim(self, name: str) -> Path:
        """Journal a file that the manifest will not list, and give its path."""
        with (self.path / _JOURNAL).open("a") as journal:
            journal.write(name + "\n")
        return self.path / name

    def part(self, name: str) -> Path:
        """Journal a file that the manifest will list, and give its path."""
        self._parts.append(self.path / name)
        return self.claim(name)

    def save(self, name: str, array: NDArray[Any]) -> None:
        self.save_rows(name, [array])

    def save_rows(self, name: str, blocks: Iterable[NDArray[Any]]) -> None:
        """Write one `.npy` array from blocks of its rows, without holding them all or knowing their number."""
        with self.part(name).open("wb") as file:
            rows = 0
            for block in blocks:
                rows += len(block)
                end = file.tell()
                # NumPy pads the header so that the first dimension can grow in place.
                header = {"descr": block.dtype.str, "fortran_order": False, "shape": (rows, *block.shape[1:])}
                file.seek(0)
                np.lib.format.write_array_header_1_0(file, header)
                file.seek(max(end, file.tell()))
                file.write(np.ascontiguousarray(block).data)

    def adopt(self, name: str, source: Path) -> None:
        """Share a file of another generation: a hard link, or a copy where the file system has none."""
        path = self.part(name)
        try:
            path.hardlink_to(source)
        except OSError:
            shutil.copyfile(source, path)

    def flush(self) -> None:
        for path in (*self._parts, self.path / _JOURNAL):
            sync(path)

    def seal(self) -> dict[str, StoredFile]:
        self.flush()
        return self.files(list(in_order(checksum, self._parts, _THREADS)))

    def files(self, checksums: Iterable[str]) -> dict[str, StoredFile]:
        return {
            path.name: StoredFile(path=f"{self.name}/{path.name}", size=path.stat().st_size, sha256=sha256)
            for path, sha256 in zip(self._parts, checksums, strict=False)
        }


def is_generation(path: Path, kind: str = f"{MODEL}|{CHECKPOINT}") -> bool:
    return re.fullmatch(f"(?:{kind})-[0-9a-f]{{12}}", path.name) is not None and path.is_dir() and not path.is_symlink()


def remove_generation(path: Path) -> None:
    """Remove the files that its journal names. One that Windows has open, or that a user put there, stays."""
    journal = path / _JOURNAL
    with contextlib.suppress(OSError):
        if journal.exists():
            for name in journal.read_text(errors="replace").split():
                if re.fullmatch(FILE_NAME, name):
                    (path / name).unlink(missing_ok=True)
            journal.unlink()
        path.rmdir()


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
