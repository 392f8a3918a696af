"""Changing a model folder. Every change ends in one atomic replacement of the manifest, under a lock."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from wordkin import lazy
from wordkin.errors import ModelFolderError
from wordkin.folder.atomic import commit, sync
from wordkin.folder.generations import MODEL, NewGeneration, is_generation, remove_generation
from wordkin.folder.manifest import MANIFEST, Manifest, read_manifest
from wordkin.folder.reading import StoredModel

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
        kept = (current.generation, current.previous) if (current := self.current) else ()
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
