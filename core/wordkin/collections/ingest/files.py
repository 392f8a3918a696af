"""Which files a collection's documents came from. The documents' own metadata is the only record."""

import functools
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from wordkin.collections.backend import Reader
from wordkin.collections.document import Document
from wordkin.collections.filters import OneOf, Present
from wordkin.collections.results import AddedFile
from wordkin.collections.splitting import PASSAGE_OF, SOURCE
from wordkin.records.sources import Source

VERSION, ROW_OF = "file_version", "row_of"


def find_files(reader: Reader) -> list[AddedFile]:
    return sorted([*_tables(reader), *_documents(reader)], key=lambda file: (file.source, file.key))


def _tables(reader: Reader) -> Iterator[AddedFile]:
    """A table has many rows, so only one of them is read."""
    numbers = reader.matching(Present(ROW_OF))
    counted = np.zeros(len(numbers), bool)
    while len(numbers) and not counted[first := counted.argmin()]:
        counted[first] = True
        [row] = reader.documents(numbers[first : first + 1], 0).values()
        if isinstance(mark := row.metadata.get(ROW_OF), str):
            rows = reader.matching(OneOf(ROW_OF, [mark]))
            counted[np.searchsorted(numbers, rows)] = True
            key, source = key_and_source(mark)
            yield AddedFile(key, source, "rows", len(rows), None, True)


def _documents(reader: Reader) -> Iterator[AddedFile]:
    """Each passage says how many its file has, under the name of the way it was cut."""
    found = defaultdict[str, list[tuple[object, ...]]](list)
    for _, document in reader.streamed(reader.matching(Present(VERSION)), longest=0):
        key, *about = map(document.metadata.get, (PASSAGE_OF, SOURCE, VERSION, "passages", "lines"))
        if isinstance(key, str) and ROW_OF not in document.metadata:
            found[key].append(tuple(about))
    for key, all_about in found.items():
        source, version, passages, lines = first = all_about[0]
        is_whole = all_about.count(first) == len(all_about) == (passages or lines)
        yield AddedFile(key, str(source), "passages" if passages else "lines", len(all_about), str(version), is_whole)


def row_mark(key: str, source: str) -> str:
    return f"{key} {source}".rstrip()


def key_and_source(mark: str) -> tuple[str, str]:
    """The parts of a `row_mark`."""
    key, _, source = mark.partition(" ")
    return key, source


def key_in(document: Document) -> str:
    return key_and_source(str(document.metadata.get(ROW_OF) or document.metadata.get(PASSAGE_OF)))[0]


def filter_for(files: Sequence[AddedFile]) -> dict[str, object]:
    marks = [row_mark(file.key, file.source) for file in files if file.kind == "rows"]
    return {"$or": [{ROW_OF: marks}, {PASSAGE_OF: [file.key for file in files if file.kind != "rows"]}]}


def root_of(path: str | os.PathLike[str], is_folder: bool) -> Path:
    """What its sources' relative paths begin from. Links are not followed: `current` may point to each new version."""
    whole = Path(os.path.abspath(path))  # noqa: PTH100
    return whole if is_folder else whole.parent


def key_of(root: Path, relative: str) -> str:
    """A hash of the whole path. So files of one name are told apart, and no reader learns where they are kept."""
    path = os.path.normcase(root / relative.lstrip("/"))
    return hashlib.blake2b(os.fsencode(path), digest_size=8).hexdigest()


def lies_below(file: AddedFile, folder: Path) -> bool:
    """It may have been added with a folder around this one."""
    roots = (root for root in (folder, *folder.parents) if key_of(root, file.source) == file.key)
    return any((root / file.source.lstrip("/")).is_relative_to(folder) for root in roots)


def _version_of(source: Source, settings: str) -> str:
    digest = hashlib.blake2b(settings.encode(), digest_size=8)
    with source.blamed(), source.raw() as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


class Inventory:
    """The stored files, and which of them each file of an input is a version of."""

    def __init__(self, stored: Iterable[AddedFile], sources: list[Source], roots: list[Path], settings: str) -> None:
        """`roots` are the input's own, and then any that it had before it was moved."""
        self._stored, self._roots = {file.key: file for file in stored}, roots
        self._present = {key_of(root, source.relative) for source in sources for root in roots}
        self._by_name = {source.relative: source for source in sources if source.stamp}
        self._elsewhere = defaultdict[str, list[AddedFile]](list)
        for file in self._stored.values():
            if file.key not in self._present:
                self._elsewhere[file.source].append(file)
        self._moved: dict[str, AddedFile] = {}
        self.version_of = functools.cache(functools.partial(_version_of, settings=settings))
        """Changes with a file's bytes, and with the `settings` by which it is read."""

    def notice_move(self) -> bool:
        """If the input holds every stored document unchanged, but at another path, take it for the same folder."""
        documents = [file for file in self._stored.values() if file.kind != "rows"]
        if all(
            self.namesakes(file.source) == [file]
            and file.source in self._by_name
            and file.version == self.version_of(self._by_name[file.source])
            for file in documents
        ):
            self._moved = {file.source: file for file in documents}
        return bool(self._moved)

    def earlier(self, source: Source) -> list[AddedFile]:
        """The stored versions of a file: where it is, and where it was."""
        keys = dict.fromkeys(key_of(root, source.relative) for root in self._roots)
        return list(filter(None, [*map(self._stored.get, keys), self._moved.get(source.relative)]))

    def key_and_name(self, source: Source) -> tuple[str, str]:
        """A file that is added again by itself keeps the path that it has below its folder."""
        names = (file.source for file in self.earlier(source) if file.source.endswith(f"/{source.relative}"))
        return key_of(self._roots[0], source.relative), next(names, source.relative)

    def namesakes(self, name: str) -> list[AddedFile]:
        """The stored files of that name which came from somewhere else."""
        return self._elsewhere.get(name, [])

    def gone(self) -> list[AddedFile]:
        """Those in an archive or a folder that cannot be opened just now have not gone."""
        absent = (file for file in self._stored.values() if file.key not in self._present)
        below = (file for file in absent if any(lies_below(file, root) for root in self._roots))
        return [
            file
            for file in below
            if not any(parent.as_posix() in self._by_name for parent in Path(file.source).parents)
        ]
