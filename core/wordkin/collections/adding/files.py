"""Which files a collection holds the passages of, and in which versions. Their own metadata is the only record."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wordkin.collections.adding.target import Target, every_document
from wordkin.collections.splitting import PASSAGE, PASSAGE_OF, SOURCE
from wordkin.records.sources import Source

VERSION = "file_version"


@dataclass(frozen=True)
class File:
    key: str
    """A hash of its whole path. So files of one name are told apart, and no reader learns where they are kept."""
    source: str
    version: str

    @property
    def metadata(self) -> dict[str, object]:
        return {SOURCE: self.source, PASSAGE_OF: self.key, VERSION: self.version}

    def lies_below(self, folder: Path) -> bool:
        """It may have been added with a folder around this one."""
        paths = (around / self.source for around in (folder, *folder.parents))
        return any(path.is_relative_to(folder) and key_of(path) == self.key for path in paths)


def stored_files(target: Target) -> Iterator[File]:
    for document in every_document(target, {PASSAGE: 1, VERSION: {"$exists": True}}):
        yield File(*(str(document.metadata.get(key)) for key in (PASSAGE_OF, SOURCE, VERSION)))


def root_of(path: str | os.PathLike[str], is_folder: bool) -> Path:
    """What the relative paths of its sources begin from."""
    return Path(path).resolve() if is_folder else Path(path).absolute().parent.resolve()


def key_of(path: Path) -> str:
    return hashlib.blake2b(os.fsencode(os.path.normcase(path)), digest_size=8).hexdigest()


def version_of(source: Source, settings: str) -> str:
    """Changes with the file's bytes, and with the `settings` by which it is read."""
    digest = hashlib.blake2b(settings.encode(), digest_size=8)
    with source.blamed(), source.raw() as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def name_of(source: Source, stored: File | None) -> str:
    """A file that is added again by itself keeps the path that it has below its folder."""
    return stored.source if stored and stored.source.endswith(f"/{source.relative}") else source.relative
