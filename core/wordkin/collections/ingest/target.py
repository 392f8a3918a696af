"""Reading and writing a collection in batches, whether it is in a store or on a server."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO, Any, NamedTuple, Protocol, TypeVar

import orjson

from wordkin.collections.document import Document, DocumentLike
from wordkin.collections.ingest.rows import StoredRow, filter_for, key_in, stored_rows
from wordkin.collections.results import AddedFile, Page
from wordkin.errors import TooLargeError
from wordkin.support.arrays import slices

_PAGE_DOCUMENTS = 1_000
_BATCH_DOCUMENTS = 4_000
BATCH_CHARACTERS = 2_500_000
_FILTERED_PAGES = 20_000
# What a server takes in one request, unless it was given other limits.
_ONE_STEP_PASSAGES, _ONE_STEP_BYTES = 4_096, 15_000_000

_Item = TypeVar("_Item")
_Where = Mapping[str, Any] | None


class Target(Protocol):
    def __len__(self) -> int: ...

    def files(self) -> list[AddedFile]: ...

    def page(self, after: str, limit: int, *, filter: _Where) -> Page: ...

    def upsert(
        self, documents: Iterable[DocumentLike], *, replace: _Where = None, split: bool = False
    ) -> list[str]: ...

    def get_many(self, ids: Iterable[str]) -> list[Document]: ...

    def delete(self, ids: Iterable[str] | None = None, *, filter: _Where = None) -> int: ...


def every_document(self: Target, filter: _Where = None) -> Iterator[Document]:
    after: str | None = ""
    limit = _PAGE_DOCUMENTS
    while after is not None:
        try:
            page = self.page(after, limit, filter=filter)
        except TooLargeError:
            limit //= 2
            if not limit:
                raise
            continue
        yield from page.documents
        after = page.next


def batches(
    items: Iterable[_Item], size: Callable[[_Item], tuple[int, int]], most_characters: int = BATCH_CHARACTERS
) -> Iterator[list[_Item]]:
    """Gather items into batches that a server takes. `size` gives an item's documents and characters."""
    batch, documents, characters = list[_Item](), 0, 0
    for item in items:
        count, length = size(item)
        if batch and (documents + max(count, 1) > _BATCH_DOCUMENTS or characters + length > most_characters):
            yield batch
            batch, documents, characters = [], 0, 0
        batch.append(item)
        documents += max(count, 1)
        characters += length
    if batch:
        yield batch


class Stored:
    """What a collection holds before anything is added to it. One that does not exist yet holds nothing."""

    def __init__(self, target: Target | None) -> None:
        self._target = target
        self.size = 0 if target is None else len(target)
        self.files = target.files() if target is not None and self.size else []
        self.has_loose = self.size > sum(file.documents for file in self.files)
        """Whether any document came from no file that it knows of."""

    def documents_of(self, files: list[AddedFile]) -> Iterator[Document]:
        if not files or self._target is None:
            return iter(())
        # Each page finds all that pass the filter anew, so a very large file is quicker to pick out of the whole.
        if sum(file.documents for file in files) ** 2 < _FILTERED_PAGES * self.size:
            return every_document(self._target, filter_for(files))
        keys = {file.key for file in files}
        return (document for document in every_document(self._target) if key_in(document) in keys)

    def rows_of(self, files: Iterable[AddedFile]) -> dict[str, StoredRow]:
        """The rows of those of the files that are tables."""
        return stored_rows(self.documents_of([file for file in files if file.kind == "rows"]))

    def rows_with(self, ids: list[str]) -> dict[str, StoredRow]:
        if self._target is None:
            return {}
        pages = (self._target.get_many(ids[some]) for some in slices(len(ids), _PAGE_DOCUMENTS))
        return stored_rows(itertools.chain.from_iterable(pages))


class Spooled(NamedTuple):
    """The documents of one file that are to be written."""

    start: int
    size: int
    documents: int
    metadata: dict[str, Any]
    """What they all get besides their own."""
    earlier: Sequence[AddedFile] = ()
    stale: Sequence[str] = ()
    """The ids of the earlier passages that none of them has."""


class Outbox:
    """Holds all that is to be written, so that every file is read and checked before any is sent."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self.tables: list[Spooled] = []
        self.files: list[Spooled] = []

    def __len__(self) -> int:
        return sum(one.documents for one in self.tables + self.files)

    def __iter__(self) -> Iterator[Document]:
        return self._documents(self.tables + self.files)

    def texts(self, every: int) -> Iterator[str]:
        """The text of every so many documents."""
        lines = (line for file in self.tables + self.files for line in self._lines(file))
        return (orjson.loads(line)["text"] for line in itertools.islice(lines, 0, None, every))

    def spooled(self, documents: Iterable[Document], metadata: dict[str, Any]) -> Spooled:
        start = self._spool.seek(0, os.SEEK_END)
        count = 0
        for document in documents:
            self._spool.write(orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE))
            count += 1
        return Spooled(start, self._spool.tell() - start, count, metadata)

    def send(self, target: Target, split_rows: bool) -> Iterator[int]:
        """Store it all, and yield how many documents each step has stored."""
        for batch in batches(self._documents(self.tables), lambda row: (1, len(row.text))):
            target.upsert(batch, split=split_rows)
            yield len(batch)
        for files in batches(self.files, lambda one: (one.documents, one.size)):
            yield from self._replace(target, files)

    def _replace(self, target: Target, files: list[Spooled]) -> Iterator[int]:
        """Put files' passages in the place of their old ones, in one step if the server allows so large a one."""
        first = files[0]
        earlier = [one for file in files for one in file.earlier]
        if first.documents <= _ONE_STEP_PASSAGES and first.size <= _ONE_STEP_BYTES:
            with contextlib.suppress(TooLargeError):
                yield len(target.upsert(list(self._documents(files)), replace=filter_for(earlier) if earlier else None))
                return
        if len(files) > 1:
            yield from self._replace(target, files[: len(files) // 2])
            yield from self._replace(target, files[len(files) // 2 :])
            return
        for batch in batches(self._documents(files), lambda document: (1, len(document.text))):
            yield len(target.upsert(batch))
        target.delete(first.stale)

    def _documents(self, files: list[Spooled]) -> Iterator[Document]:
        for file in files:
            for fields in map(orjson.loads, self._lines(file)):
                yield Document(fields["id"], fields["text"], fields["metadata"] | file.metadata)

    def _lines(self, file: Spooled) -> Iterator[bytes]:
        self._spool.seek(file.start)
        return itertools.islice(self._spool, file.documents)
