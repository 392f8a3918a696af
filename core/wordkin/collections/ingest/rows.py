"""Files and their rows as documents, each under the id that it had when its file was last added.

The documents' own metadata is the only record of which file they came from.
"""

import functools
import hashlib
import itertools
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

import numpy as np
import orjson

from wordkin.collections.backend import Reader
from wordkin.collections.document import Document, checked
from wordkin.collections.filters import OneOf, Present
from wordkin.collections.results import AddedFile
from wordkin.collections.splitting import PASSAGE, PASSAGE_OF, SOURCE, is_passage
from wordkin.errors import InputError
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import PassageTable
from wordkin.records.sources import Source
from wordkin.records.table import Remarks, Table, as_text, cell_texts, folded
from wordkin.records.values import Column, as_json

_log = Remarks(__name__)

_MADE_ID = re.compile(r"([0-9a-f]{24})-\d+(-\w+)?")
_TRIED_ROWS, _TRIED_COLUMNS = 20, 100

VERSION, ROW_OF = "file_version", "row_of"

_Path = str | os.PathLike[str]


class StoredRow(NamedTuple):
    mark: str
    """Its `row_of`, if it has one."""
    fingerprint: str
    text: int
    """A hash of it."""


def stored_rows(documents: Iterable[Document]) -> dict[str, StoredRow]:
    """The stored rows by id. A row that was cut into passages counts once."""
    rows = {}
    for document in documents:
        about = document.metadata
        mark = str(document.metadata.get(ROW_OF, ""))
        if PASSAGE in about and is_passage(document):
            rows[about[PASSAGE_OF]] = StoredRow(mark, about.get(VERSION, ""), hash(document.text))
        else:
            # What only says where it came from is no change to the row.
            origin = (ROW_OF, SOURCE) if about.get(SOURCE) == key_and_source(mark)[1] else (ROW_OF,)
            own = {key: value for key, value in about.items() if key not in origin}
            rows[document.id] = StoredRow(mark, fingerprint(document.text, own), hash(document.text))
    return rows


def fingerprint(text: str, metadata: Mapping[str, Any]) -> str:
    return _digest(orjson.dumps([text, metadata], option=orjson.OPT_SORT_KEYS))


class Rows:
    """The rows of one file. They are spooled, since a column's type is known only at its end."""

    def __init__(
        self, spool: IO[bytes], reading: ReadingOptions, id_column: str | None, metadata: Sequence[str]
    ) -> None:
        self._spool, self._reading, self._id_column, self._metadata = spool, reading, id_column, metadata
        self.keys: list[str] = []
        """Each row's id, or without an id column the hash of its cells."""
        self._tables: list[tuple[str, int, dict[str, dict[str, Any]]]] = []

    def __iter__(self) -> Iterator[tuple[str, dict[str, Any], str, int]]:
        """Each row's text, its typed metadata, its table's name and its number there."""
        self._spool.seek(0)
        for name, count, typed in self._tables:
            for text, cells, number in map(orjson.loads, itertools.islice(self._spool, count)):
                converted = {key: typed[key].get(cell, cell) for key, cell in cells.items() if isinstance(cell, str)}
                yield text, cells | converted, name, number

    def take(self, table: Table, earlier: Mapping[str, StoredRow]) -> None:
        texts = table.text_columns(self._reading.text_column)
        ids = None if self._id_column is None else table.column(self._id_column, "--id-column")
        kept = {key: table.column(key, "--metadata") for key in self._metadata}
        columns = {key: Column(key, table, self._reading) for key in kept}
        hashes = _Hashes(table, texts, earlier)
        before = len(self.keys)
        lacking = Counter[bool]()
        if ids is None:
            table.choose_all()
            if "id" in table and not isinstance(table, PassageTable):
                _log.info("Ids come from the content. To use the id column of %s, give --id-column id.", table.name)
        for number, row in enumerate(table.rows, 1):
            text = _trimmed(cell_texts(row, texts))
            key = (text and hashes.of(row, text)) if ids is None else as_text(row[ids]).strip()
            lacking[bool(key)] += not text
            if not (key or text):
                continue
            cells = {name: cell for name, place in kept.items() if (cell := as_json(row[place])) is not None}
            try:
                if not key:
                    raise InputError("It has no id. Give it one, or leave out --id-column.")
                checked(Document(key, text, cells))
            except InputError as error:
                raise InputError(f"{table.name}, record {number:,}: {error}") from None
            for name, cell in cells.items():
                columns[name].note(cell)
            self._spool.write(orjson.dumps([text, cells, number], option=orjson.OPT_APPEND_NEWLINE))
            self.keys.append(key)
        self._tables.append((table.name, len(self.keys) - before, {key: one.typed() for key, one in columns.items()}))
        if lacking[True]:
            _log.warning("%s rows have an id but no text, so no search will find them.", f"{lacking[True]:,}")
        if lacking[False]:
            _log.warning("%s rows have no text, and were left out.", f"{lacking[False]:,}")

    def shared_with(self, stored: Mapping[str, StoredRow]) -> int:
        """How many of a stored file's rows are here too."""
        if self._id_column is None:
            return (Counter(map(_hash_in, stored)) & Counter(self.keys)).total()
        texts = (text for text, *_ in self)
        return sum(key in stored and stored[key].text == hash(text) for key, text in zip(self.keys, texts, strict=True))

    def ids(self, own: Iterable[str], numbers: Counter[str]) -> list[str]:
        """Give each row its id. Equal rows take the ids that their file had for them, and then the next `numbers`."""
        if self._id_column is not None:
            return self.keys
        waiting = defaultdict(list)
        for id in sorted(own, key=lambda id: (len(id), id), reverse=True):
            waiting[_hash_in(id)].append(id)
        taken = {"-".join(id.split("-")[:2]) for id in own}
        ids = []
        for key in self.keys:
            numbers[key] += 1
            while not waiting.get(key) and f"{key}-{numbers[key]}" in taken:
                numbers[key] += 1
            ids.append(waiting[key].pop() if waiting.get(key) else f"{key}-{numbers[key]}")
        return ids


class _Hashes:
    """Hashes rows, whatever the order of their columns and their file's format. Stored ids hold these for good."""

    def __init__(self, table: Table, texts: list[int], earlier: Mapping[str, StoredRow]) -> None:
        self._texts = texts
        self._others = [(folded(name), place) for place, name in enumerate(table.columns) if place not in texts]
        self._known = set(map(_hash_in, earlier))
        self._known_texts = {row.text for row in earlier.values()}
        count = min(len(self._others), _TRIED_COLUMNS)
        ends = (self._others[:-last] for last in range(2, count + 1))
        self._narrower = [*(self._others[:at] + self._others[at + 1 :] for at in range(count)), *ends]
        self._tries = _TRIED_ROWS

    def of(self, row: Sequence[Any], text: str) -> str:
        """Hash a row. One that was stored before its table gained a column, or some at the end, keeps its hash."""
        if (whole := self._hash(row, self._others)) in self._known or hash(text) not in self._known_texts:
            return whole
        for at, columns in enumerate(self._narrower if self._tries else self._narrower[:1]):
            if (narrow := self._hash(row, columns)) in self._known:
                self._narrower.insert(0, self._narrower.pop(at))
                return narrow
        self._tries = max(self._tries - 1, 0)
        return whole

    def _hash(self, row: Sequence[Any], columns: list[tuple[str, int]]) -> str:
        values = ((name, as_text(as_json(row[place])).split()) for name, place in columns if row[place] is not None)
        cells = sorted(f"{name}\t{' '.join(words)}" for name, words in values if words)
        text = _trimmed([as_text(row[place]) for place in self._texts])
        return _digest("\n".join([*cells, "", text]).encode(errors="replace"))


def _hash_in(id: str) -> str:
    made = _MADE_ID.fullmatch(id)
    return made[1] if made else ""


def _trimmed(cells: list[str]) -> str:
    return "\n".join(filter(None, map(str.strip, cells))).replace("\r\n", "\n")


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=12).hexdigest()


def find_files(reader: Reader) -> list[AddedFile]:
    return sorted([*_tables(reader), *_documents(reader)], key=lambda file: (file.source, file.key))


def _tables(reader: Reader) -> Iterator[AddedFile]:
    """List the added tables. Each has many rows, so only one of them is read."""
    numbers = reader.matching(Present(ROW_OF))
    counted = np.zeros(len(numbers), bool)
    while not counted.all():
        first = counted.argmin()
        counted[first] = True
        [row] = reader.documents(numbers[first : first + 1], 0).values()
        if isinstance(mark := row.metadata.get(ROW_OF), str):
            rows = reader.matching(OneOf(ROW_OF, [mark]))
            counted[np.searchsorted(numbers, rows)] = True
            key, source = key_and_source(mark)
            yield AddedFile(key, source, "rows", len(rows), None, True)


def _documents(reader: Reader) -> Iterator[AddedFile]:
    """List the added documents. Each passage says how many its file has, under the name of the way it was cut."""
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


def key_of(root: Path, relative: str) -> str:
    """A hash of the whole path. So files of one name are told apart, and no reader learns where they are kept."""
    path = os.path.normcase(root / relative.lstrip("/"))
    return hashlib.blake2b(os.fsencode(path), digest_size=8).hexdigest()


def _lies_below(file: AddedFile, folder: Path) -> bool:
    """Whether a file lies within a folder, even if it was added with a folder around that one."""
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

    def __init__(
        self, stored: list[AddedFile], sources: list[Source], path: _Path, moved_from: _Path | None, settings: str
    ) -> None:
        self.is_folder = not any(source.named for source in sources)
        # Links are not followed, since one such as `current` may point to each new version in turn.
        paths = [Path(os.path.abspath(one)) for one in (path, moved_from) if one]  # noqa: PTH100
        self._roots = [one if self.is_folder else one.parent for one in paths]
        """What the sources' relative paths begin from: now, and before the input was moved."""
        if moved_from and not any(_lies_below(file, self._roots[1]) for file in stored):
            raise InputError(f"No file was added from {moved_from}. Check --moved-from, or leave it out.")
        self._stored = {file.key: file for file in stored}
        self._present = {key_of(root, source.relative) for source in sources for root in self._roots}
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
        """A file's key and name. One that is added again by itself keeps the path that it has below its folder."""
        names = (file.source for file in self.earlier(source) if file.source.endswith(f"/{source.relative}"))
        return key_of(self._roots[0], source.relative), next(names, source.relative)

    def namesakes(self, name: str) -> list[AddedFile]:
        """The stored files of that name which came from somewhere else."""
        return self._elsewhere.get(name, [])

    def gone(self) -> list[AddedFile]:
        """The added files that have gone. Those in an archive or folder that cannot be opened just now have not."""
        absent = (file for file in self._stored.values() if file.key not in self._present)
        below = (file for file in absent if any(_lies_below(file, root) for root in self._roots))
        return [file for file in below if self._by_name.keys().isdisjoint(map(str, PurePosixPath(file.source).parents))]
