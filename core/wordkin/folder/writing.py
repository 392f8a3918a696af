"""Changing a model folder. Nobody sees a draft before one atomic replacement of the manifest, under a lock."""

import contextlib
import hashlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.errors import ModelFolderError
from wordkin.folder.generations import MODEL, NewGeneration, commit, is_generation, remove_generation, sync
from wordkin.folder.manifest import MANIFEST, Description, Manifest, StoredFile, format_version, read_manifest
from wordkin.folder.reading import Capability, StoredModel
from wordkin.support import lazy
from wordkin.support.arrays import row_blocks

filelock = lazy.module("filelock")

LOCK = ".wordkin.lock"
_NEXT_MANIFEST = ".wordkin.next"
_LEFT_BY_THE_SYSTEM = {"lost+found", ".DS_Store"}


class FolderWriter:
    """The right to change one model folder. `writing` grants it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def current(self) -> Manifest | None:
        return read_manifest(self.folder) if (self.folder / MANIFEST).exists() else None

    def publish(self, generation: NewGeneration, manifest: Manifest) -> None:
        sync(_write(manifest, generation.claim(MANIFEST)))
        sync(generation.path)
        self.switch_to(manifest)

    def switch_to(self, manifest: Manifest) -> None:
        sync(self.folder)
        commit(_write(manifest, self.folder / _NEXT_MANIFEST), self.folder / MANIFEST)

    def tidy(self) -> None:
        """Remove every generation but the current one and the one before it."""
        current = self.current
        kept = (current.generation, current.previous) if current else ()
        for path in self.folder.iterdir():
            if is_generation(path, MODEL) and path.name not in kept:
                remove_generation(path)
        (self.folder / _NEXT_MANIFEST).unlink(missing_ok=True)


@contextlib.contextmanager
def writing(folder: Path) -> Iterator[FolderWriter]:
    """Lock `folder`, which must be new, empty or a model folder. If nothing is published, nothing is left."""
    _refuse_foreign(folder)
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    lock = filelock.FileLock(folder / LOCK, blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise ModelFolderError(f"Another wordkin is writing to {folder}. Wait for it, or choose another.") from None
    except OSError as error:
        raise ModelFolderError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from error
    writer = FolderWriter(folder)
    try:
        yield writer
    finally:
        try:
            writer.tidy()
        finally:
            lock.release()
        if not (folder / MANIFEST).exists():
            with contextlib.suppress(OSError):
                (folder / LOCK).unlink(missing_ok=True)
                for path in created:
                    path.rmdir()


def rollback(folder: Path) -> Manifest:
    """Make the generation before current. The two change places, so a second rollback undoes the first."""
    read_manifest(folder)
    with writing(folder) as writer:
        current = read_manifest(folder)
        previous = StoredModel(folder, current).previous().verify()
        earlier = previous.manifest.model_copy(update={"previous": current.generation})
        writer.switch_to(earlier)
        return earlier


def holds_model(folder: Path) -> bool:
    """Whether wordkin has written here, or has begun to."""
    return (folder / LOCK).exists() or any(map(is_generation, folder.glob("*-*")))


def _refuse_foreign(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise ModelFolderError(f"{folder} is a file. A model needs a new or empty folder.")
    if (folder / MANIFEST).exists():
        read_manifest(folder)
        return
    for path in sorted(folder.iterdir()):
        if path.name not in {LOCK, _NEXT_MANIFEST, *_LEFT_BY_THE_SYSTEM} and not is_generation(path):
            raise ModelFolderError(
                f"{folder} holds other files, such as {path.name}, and is not a model folder. "
                "Choose a new or empty folder."
            )


def _write(manifest: Manifest, path: Path) -> Path:
    path.write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return path


class Draft:
    """A model that is being written. No reader sees it until it is published."""

    def __init__(self, writer: FolderWriter) -> None:
        self._writer, self.generation = writer, NewGeneration(writer.folder)
        self.sections: dict[str, Any] = {}
        """The manifest's fields for the files that have been added."""

    def add_rows(self, name: str, blocks: Iterable[NDArray[Any]]) -> NDArray[Any]:
        """Store an array some rows at a time, and map it back."""
        self.generation.save_rows(name, blocks)
        return self.array(name)

    def add_matrix(self, name: str, matrix: NDArray[Any]) -> None:
        self.generation.save_rows(name, (matrix[block] for block in row_blocks(*matrix.shape)))

    def add_bytes(self, name: str, content: bytes | memoryview) -> None:
        self.generation.part(name).write_bytes(content)

    def array(self, name: str) -> NDArray[Any]:
        return np.asarray(np.load(self.generation.path / name, mmap_mode="r"))

    def adopt(self, base: StoredModel, capabilities: Iterable[Capability[Any]]) -> None:
        """Take what another model has of these capabilities as this one's own, so that it outlives the other.

        What has been added already stays.
        """
        fields = dict(base.manifest)
        for capability in capabilities:
            self.sections = {name: fields[name] for name in capability.sections if name in fields} | self.sections
            for name in filter(base.__contains__, (*capability.files, *capability.other_files)):
                if not (self.generation.path / name).exists():
                    self.generation.adopt(name, base.checked_path(name))

    def opened(self, description: Description) -> StoredModel:
        """What has been added so far, for a later step to read. It has no id yet."""
        manifest = self._manifest(description, self.generation.files(itertools.repeat("")), "0" * 16)
        return StoredModel(self._writer.folder, manifest, is_verified=True)

    def publish(self, description: Description, capabilities: Sequence[Capability[Any]]) -> Manifest:
        description = description.model_copy(update=self.sections)
        files = self.generation.seal()
        facts = [files[name].sha256 for capability in capabilities for name in capability.files if name in files]
        facts += [fact for capability in capabilities for fact in capability.identity(description)]
        manifest = self._manifest(description, files, hashlib.sha256(" ".join(facts).encode()).hexdigest()[:16])
        self._writer.publish(self.generation, manifest)
        return manifest

    def _manifest(self, description: Description, files: dict[str, StoredFile], model_id: str) -> Manifest:
        current = self._writer.current
        return Manifest(
            **dict(description) | self.sections,
            format_version=format_version(description.tokenizer, self.sections),
            model_id=model_id,
            created=datetime.now(UTC).replace(microsecond=0),
            generation=self.generation.name,
            previous=current.generation if current else None,
            files=files,
        )
