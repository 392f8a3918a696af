"""Which files a collection holds the passages of, and in which versions. Their own metadata is the only record."""

import functools
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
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
        roots = (root for root in (folder, *folder.parents) if key_of(root, self.source) == self.key)
        return any((root / self.source.lstrip("/")).is_relative_to(folder) for root in roots)


def stored_files(target: Target) -> Iterator[File]:
    """A file's first passage is stored last. So a version that has only its second was cut short, and matches none."""
    passages = defaultdict[str, dict[File, bool]](dict)
    for document in every_document(target, {PASSAGE: [1, 2], VERSION: {"$exists": True}}):
        file = File(*(str(document.metadata.get(key)) for key in (PASSAGE_OF, SOURCE, VERSION)))
        passages[file.key][file] = passages[file.key].get(file) or document.metadata[PASSAGE] == 1
    for versions in passages.values():
        file = next(iter(versions))
        yield file if list(versions.values()) == [True] else replace(file, version="")


def root_of(path: str | os.PathLike[str], is_folder: bool) -> Path:
    """What its sources' relative paths begin from. Links are not followed: `current` may point to each new version."""
    whole = Path(os.path.abspath(path))  # noqa: PTH100
    return whole if is_folder else whole.parent


def key_of(root: Path, relative: str) -> str:
    path = os.path.normcase(root / relative.lstrip("/"))
    return hashlib.blake2b(os.fsencode(path), digest_size=8).hexdigest()


def version_of(source: Source, settings: str) -> str:
    """Changes with the file's bytes, and with the `settings` by which it is read."""
    digest = hashlib.blake2b(settings.encode(), digest_size=8)
    with source.blamed(), source.raw() as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


class Inventory:
    """The stored files, and which of them each file of an input is a version of."""

    def __init__(self, stored: Iterable[File], roots: list[Path], settings: str) -> None:
        """`roots` are the input's own, and then any that it had before it was moved."""
        self._stored, self._roots = {file.key: file for file in stored}, roots
        self._version_of = functools.cache(functools.partial(version_of, settings=settings))
        self._names = {file.source for file in self._stored.values()}
        self._moved, self._present = dict[str, File](), set[str]()

    def notice_move(self, sources: Sequence[Source]) -> bool:
        """If the input holds every stored file unchanged, but at another path, take it for the same folder."""
        by_name = {source.relative: source for source in sources if source.stamp}
        is_elsewhere = (
            (source := by_name.get(file.source))
            and file.key != key_of(self._roots[0], file.source)
            and file.version == self._version_of(source)
            for file in self._stored.values()
        )
        if len(self._names) == len(self._stored) and all(is_elsewhere):
            self._moved = {file.source: file for file in self._stored.values()}
        return bool(self._moved)

    def earlier(self, source: Source) -> File | None:
        """The stored version of a file, which from now on is not `gone`."""
        keys = [key_of(root, source.relative) for root in reversed(self._roots)]
        self._present.update(keys)
        return next(filter(None, map(self._stored.get, keys)), self._moved.get(source.relative))

    def current(self, source: Source, earlier: File | None) -> File:
        # A file that is added again by itself keeps the path that it has below its folder.
        name = earlier.source if earlier and earlier.source.endswith(f"/{source.relative}") else source.relative
        return File(key_of(self._roots[0], source.relative), name, self._version_of(source))

    def has_namesake(self, file: File) -> bool:
        return file.source in self._names

    def holds_any_from(self, root: Path) -> bool:
        return any(file.lies_below(root) for file in self._stored.values())

    def gone(self) -> list[File]:
        absent = (file for file in self._stored.values() if file.key not in self._present)
        return sorted((file for file in absent if any(map(file.lies_below, self._roots))), key=lambda file: file.source)
