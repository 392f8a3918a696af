"""Opening the files that a manifest names, without reading them through."""

import hashlib
import mmap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordkin.arrays import Bytes
from wordkin.errors import ModelFolderError
from wordkin.folder.manifest import Manifest


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class StoredModel:
    """One generation of a model folder."""

    folder: Path
    manifest: Manifest

    def __contains__(self, name: str) -> bool:
        return name in self.manifest.files

    def path(self, name: str) -> Path:
        """The place of a file that is there and has the size on record."""
        if name not in self:
            raise self._damaged(f"its manifest lists no {name}")
        stored = self.manifest.files[name]
        path = self.folder / stored.path
        if not path.is_file():
            raise self._damaged(f"{stored.path} is missing")
        if (size := path.stat().st_size) != stored.size or size == 0:
            raise self._damaged(f"{stored.path} has {size:,} bytes, not {stored.size:,}")
        return path

    def array(self, name: str, dtype: DTypeLike, *shape: int) -> NDArray[Any]:
        try:
            array = np.lib.format.open_memmap(self.path(name), mode="r")
        except ValueError as error:
            raise self._damaged(f"{name} is not a NumPy array") from error
        if (array.dtype, array.shape) != (dtype, shape):
            raise self._damaged(f"{name} holds {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}")
        # A plain view: every operation on the memmap subclass pays for extra Python calls.
        return np.asarray(array)

    def bytes(self, name: str) -> Bytes:
        with self.path(name).open("rb") as file:
            return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)

    def verify(self) -> None:
        """Read every file and compare its checksum."""
        for name, stored in self.manifest.files.items():
            if checksum(self.path(name)) != stored.sha256:
                raise self._damaged(f"{stored.path} has changed since it was written")

    def _damaged(self, fault: str) -> ModelFolderError:
        return ModelFolderError(
            f"The model in {self.folder} is damaged: {fault}. "
            "Copy the folder again, or go back a generation with `wordkin rollback`. "
            "If only the index is at fault, `wordkin index` rebuilds it."
        )
