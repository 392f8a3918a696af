"""Files as passages, which take the place of each file's old ones in one step."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

import orjson

from wordkin.collections.adding.files import VERSION, File
from wordkin.collections.adding.target import Target, batches
from wordkin.collections.document import Document
from wordkin.collections.splitting import PASSAGE_OF, as_documents
from wordkin.errors import TooLargeError
from wordkin.records.documents.passages import Passage

# What a server takes in one request, unless it was given other limits.
_ONE_STEP_PASSAGES, _ONE_STEP_BYTES = 4_096, 15_000_000


class _Spooled(NamedTuple):
    file: File
    replaces: list[str]
    """The keys of the stored files that it takes the place of."""
    start: int
    size: int
    passages: int


class Passages:
    """Spooled to disk, so that all files are read before any is sent."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool, self._files = spool, list[_Spooled]()

    def __len__(self) -> int:
        return sum(one.passages for one in self._files)

    def __iter__(self) -> Iterator[Document]:
        return itertools.chain.from_iterable(map(self._documents, self._files))

    def take(self, file: File, passages: Iterable[Passage], earlier: File | None) -> int:
        """Gives how many passages the file has."""
        start, count = self._spool.seek(0, 2), 0
        for document in as_documents(passages, f"{file.key}-{file.version}", file.metadata):
            self._spool.write(orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE))
            count += 1
        if count or earlier:
            keys = list({file.key, (earlier or file).key})
            self._files.append(_Spooled(file, keys, start, self._spool.tell() - start, count))
        return count

    def send(self, target: Target) -> Iterator[int]:
        """Yields how many passages each step has stored."""
        for batch in batches(self._files, lambda one: (one.passages, one.size)):
            yield from self._send(target, batch)

    def _send(self, target: Target, batch: list[_Spooled]) -> Iterator[int]:
        old = {PASSAGE_OF: [key for one in batch for key in one.replaces]}
        if batch[0].passages <= _ONE_STEP_PASSAGES and batch[0].size <= _ONE_STEP_BYTES:
            with contextlib.suppress(TooLargeError):
                yield len(target.upsert([new for one in batch for new in self._documents(one)], replace=old))
                return
        if len(batch) > 1:
            yield from self._send(target, batch[: len(batch) // 2])
            yield from self._send(target, batch[len(batch) // 2 :])
            return
        # The first passage marks a file as stored, so it goes last, and the old version leaves as it arrives.
        file, documents = batch[0].file, self._documents(batch[0])
        first = next(documents)
        for some in batches(documents, lambda document: (1, len(document.text))):
            yield len(target.upsert(some))
        outdated = {"$or": [{VERSION: {"$ne": file.version}}, {PASSAGE_OF: {"$ne": file.key}}]}
        yield len(target.upsert([first], replace=old | outdated))

    def _documents(self, spooled: _Spooled) -> Iterator[Document]:
        self._spool.seek(spooled.start)
        for line in itertools.islice(self._spool, spooled.passages):
            yield Document(**orjson.loads(line))
