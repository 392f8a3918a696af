"""Opening a stored model: the files that its manifest names, and the capabilities that they give it.

A capability is one thing that a model can do, with the files that it takes. A kind of model is a list of them.

Files that hold offsets or sizes are checksummed first, since damage there could crash a query. The
matrices, which are most of a model, are only mapped.
"""

import hashlib
import mmap
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tokenize import TokenError
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordkin.errors import InputError, ModelFolderError
from wordkin.folder.manifest import MANIFEST, Description, Manifest, read_manifest
from wordkin.support.arrays import Bytes

_Opened = TypeVar("_Opened")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class StoredModel:
    """One generation of a model folder."""

    folder: Path
    manifest: Manifest
    is_verified: bool = False
    """Whether every checksum was just compared, so that opening need compare none again."""

    @property
    def name(self) -> str:
        """The model's name is its folder's, with links not followed: a link named `current` serves as `current`."""
        return os.path.basename(os.path.abspath(self.folder))  # noqa: PTH100, PTH119

    def __contains__(self, name: str) -> bool:
        return name in self.manifest.files

    def path(self, name: str) -> Path:
        """Give a file's path, once it is known to exist and have the size on record."""
        if name not in self:
            raise self._damaged(f"its manifest lists no {name}")
        stored = self.manifest.files[name]
        path = self.folder / stored.path
        if not path.is_file():
            raise self._damaged(f"{stored.path} is missing")
        if (size := path.stat().st_size) != stored.size or size == 0:
            raise self._damaged(f"{stored.path} has {size:,} bytes, not {stored.size:,}")
        return path

    def checked_path(self, name: str) -> Path:
        """Give a file's path, once its checksum is right too."""
        path = self.path(name)
        if not self.is_verified:
            self._compare_checksum(name, path)
        return path

    def array(self, name: str, dtype: DTypeLike, *shape: int) -> NDArray[Any]:
        path = self.path(name) if dtype == np.float32 else self.checked_path(name)
        try:
            array = np.lib.format.open_memmap(path, mode="r")
        except (ValueError, TypeError, SyntaxError, TokenError, OverflowError) as error:
            raise self._damaged(f"{name} is not a NumPy array") from error
        if (array.dtype, array.shape) != (dtype, shape) or not array.flags.c_contiguous:
            raise self._damaged(f"{name} holds {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}")
        # A plain view: every operation on the memmap subclass pays for extra Python calls.
        return np.asarray(array)

    def bytes(self, name: str) -> Bytes:
        with self.checked_path(name).open("rb") as file:
            return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)

    def verify(self) -> "StoredModel":
        """Read every file and compare its checksum, and give this generation marked as verified."""
        # Sizes first, so that a copy in progress is refused without being read.
        for name in self.manifest.files:
            self.path(name)
        for name in self.manifest.files:
            self._compare_checksum(name, self.path(name))
        return replace(self, is_verified=True)

    def previous(self) -> "StoredModel":
        """The generation before this one."""
        if (name := self.manifest.previous) is None or not (self.folder / name / MANIFEST).exists():
            raise ModelFolderError(f"{self.folder} holds no earlier generation to go back to.")
        return StoredModel(self.folder, read_manifest(self.folder / name))

    def _compare_checksum(self, name: str, path: Path) -> None:
        stored = self.manifest.files[name]
        if checksum(path) != stored.sha256:
            raise self._damaged(f"{stored.path} has changed since it was written")

    def _damaged(self, fault: str) -> ModelFolderError:
        return ModelFolderError(
            f"The model in {self.folder} is damaged: {fault}. "
            "If it is being copied, wait for that to end. Otherwise restore it with `rsync -a --checksum`, which "
            "replaces files whole and so is safe under a server, or go back a generation with `wordkin rollback`. "
            "If only the index is at fault, `wordkin index` rebuilds it."
        )


@dataclass(frozen=True)
class Columns:
    """What `wordkin apply` writes for each text."""

    noun: str
    answer: Callable[[list[str]], dict[str, Any]]
    """Each column's values for a batch of texts, as a list or a matrix."""
    parquet_types: Callable[[Any], dict[str, Any]]
    """Each column's type, given the pyarrow module."""
    csv_header: Sequence[str] = ()
    """Empty if the values do not fit in a CSV file."""
    csv_rows: Callable[[dict[str, Any]], Iterable[Iterable[object]]] = lambda values: ()
    batch_size: int = 4_096


@dataclass(frozen=True, eq=False)
class Capability(Generic[_Opened]):
    open: Callable[["Capabilities"], _Opened | None]
    """Maps its files, or gives None if the model lacks it. It may use the capabilities that are listed before it."""
    lacking: str
    """What follows the model's name in the refusal: the cause and the fix."""
    name: str = ""
    """What `/v1/models` calls it. `/docs` marks the route of that name if no served model has it."""
    files: Sequence[str] = ()
    """The files that its answers depend on, in the order in which they are hashed into `model_id`."""
    other_files: Sequence[str] = ()
    sections: Sequence[str] = ()
    """Its fields in the manifest."""
    identity: Callable[[Description], list[str]] = lambda description: []
    """What else its answers depend on, and so `model_id`."""
    describe: Callable[[Manifest], Mapping[str, object]] = lambda manifest: {}
    """Its rows in `wordkin info`."""
    columns: Callable[..., Columns] | None = None
    """Takes what `open` gave, and the `weighting` that was asked for."""
    sole_use: str = ""
    """If a model that has it can do nothing else: the refusal that takes the place of the others' `lacking`."""


class Capabilities:
    """The capabilities of one stored model. All are opened at once, since retraining removes the files."""

    def __init__(self, stored: StoredModel, listed: Sequence[Capability[Any]]) -> None:
        self.stored = stored
        self._opened: dict[Capability[Any], Any] = {}
        for capability in listed:
            self._opened[capability] = capability.open(self)

    def get(self, capability: Capability[_Opened]) -> _Opened | None:
        return self._opened.get(capability)

    def require(self, capability: Capability[_Opened]) -> _Opened:
        if (opened := self.get(capability)) is None:
            refusal = next((one.sole_use for one in self._opened if one.sole_use), capability.lacking)
            raise InputError(f"{self.stored.name!r} {refusal}", "model")
        return opened
