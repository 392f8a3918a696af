"""The interface between collections and the database that keeps them, with the bookkeeping that all databases share.

A database keeps documents and their embeddings. Each document gets the collection's next change number and is never
altered: replacing one removes it and appends another. All ranking is done outside, so every database ranks alike.
"""

import contextlib
import functools
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from wordkin.collections.document import Document
from wordkin.collections.filters import Filter, Joined, Not, Test
from wordkin.collections.whitening import Whitening, moments_of
from wordkin.encoders.interface import TextEncoder
from wordkin.errors import InputError, UnknownCollectionError
from wordkin.records.limits import LONGEST_TEXT
from wordkin.support.arrays import Doubles, Floats, Ints, distinct, either, slices

FEW_DOCUMENTS = 1_000
"""So many embeddings are quick to read, and need neither stored statistics nor an index."""

SIZE = "length(id) + characters + length(metadata)"
"""A document's rough size in characters, in the SQL of either database."""

_LOGGED_WRITES = _LOGGED_REMOVALS = _REMOVED_AT_ONCE = 4_096
_STREAMED_AT_ONCE = 128
_STATES = """
    SELECT c.key, name, model, tokenizer, c.documents, change, writes, stamp, e.key, model_id, dim, through, e.documents
    FROM collections AS c LEFT JOIN embeddings AS e ON collection = c.key
"""

_characters_left: ContextVar[int | None] = ContextVar("characters left", default=None)


class ReadLimitError(InputError):
    """A query whose documents hold more characters than it was allowed."""


@contextlib.contextmanager
def read_limit(characters: int) -> Iterator[None]:
    """Within the block, this thread may read documents whose ids, texts and metadata add up to so many characters."""
    token = _characters_left.set(characters)
    try:
        yield
    finally:
        _characters_left.reset(token)


def count_as_read(characters: int) -> None:
    """Count some characters of an answer against the `read_limit`."""
    if (left := _characters_left.get()) is not None:
        if characters > left:
            raise ReadLimitError(f"The documents hold {characters:,} characters, and only {left:,} more may be read.")
        _characters_left.set(left - characters)


class Embedded(NamedTuple):
    """One model version's embeddings, of exactly the documents numbered up to `through`."""

    key: int
    """A store never reuses a key."""
    model_id: str
    dim: int
    through: int
    documents: int


@dataclass(frozen=True)
class State:
    """What a collection is after some write."""

    key: int
    name: str
    model: str
    tokenizer: str
    """The kind of tokenizer and the language by which keywords are found, with a space between."""
    documents: int
    change: int
    """The number of the last document that was appended."""
    writes: int
    stamp: int
    """Random for each write, so that it tells apart even the histories of a store and of its restored backup."""
    _: KW_ONLY
    embedded: Sequence[Embedded]

    def find(self, model_id: str) -> Embedded | None:
        return next((one for one in self.embedded if one.model_id == model_id), None)

    def missing(self, model_id: str) -> int:
        """Count the documents that lack this version's embeddings."""
        found = self.find(model_id)
        return self.documents - (found.documents if found else 0)

    def usable_vectors(self, encoder: TextEncoder | None) -> Embedded | None:
        """Find this encoder's embeddings, provided that every document has one."""
        return self.find(encoder.id) if encoder and not self.missing(encoder.id) else None


class Listing(NamedTuple):
    """Some documents in order of number, each with the stamp of the write that stored it."""

    numbers: Ints
    stamps: Ints
    characters: Ints


class Sql(Protocol):
    """A transaction's statements, with a ? for each parameter."""

    def run(self, statement: str, *parameters: object) -> None: ...

    def rows(self, query: str, *parameters: object) -> list[Any]: ...


def read_states(sql: Sql, name: str | None = None) -> list[State]:
    rows = sql.rows(_STATES) if name is None else sql.rows(f"{_STATES} WHERE name = ?", name)
    embedded: dict[Any, list[Embedded]] = {row[:8]: [] for row in rows}
    for row in rows:
        if row[8] is not None:
            embedded[row[:8]].append(Embedded(*row[8:]))
    states = [State(*fields, embedded=sorted(own)) for fields, own in embedded.items()]
    return sorted(states, key=lambda state: state.name)


def read_state(sql: Sql, name: str) -> State:
    if not (states := read_states(sql, name)):
        raise UnknownCollectionError(name)
    return states[0]


class Reader(ABC):
    """One collection at one moment. Arrays of numbers are sorted, in and out; removed documents are passed over."""

    is_remote = False
    """Whether each read is a request to another process."""

    def __init__(self, sql: Sql, name: str) -> None:
        self.state = read_state(sql, name)
        self._sql = sql
        self._whitenings: dict[Embedded, Whitening] = {}

    @abstractmethod
    def numbers(self, ids: Sequence[str]) -> Ints: ...

    @abstractmethod
    def surviving(self, numbers: Ints | None) -> Ints:
        """Keep the numbers of documents that have not been removed. None stands for every number."""

    @abstractmethod
    def listing(self, after: int, through: int, limit: int = 2**62) -> Listing: ...

    @abstractmethod
    def texts(self, first: int, last: int) -> list[str]:
        """The texts of the documents that are numbered from `first` to `last`."""

    @abstractmethod
    def page(self, after: str, limit: int, among: Ints | None) -> dict[str, int]:
        """List the next ids in code point order, each with its document's rough size in characters."""

    @abstractmethod
    def _tested(self, test: Test) -> Ints:
        """The documents that pass a simple test. One that passes by several values comes as often."""

    @abstractmethod
    def _size(self, numbers: Ints) -> int: ...

    @abstractmethod
    def _documents(self, numbers: Ints, longest: int | None) -> dict[int, Document]: ...

    @abstractmethod
    def _vectors(self, embedded: Embedded, numbers: Ints) -> bytes:
        """Read some documents' embeddings end to end, as little-endian float16."""

    def matching(self, condition: Filter | None) -> Ints:
        """The documents that pass a filter, or with None all of them."""
        everything = functools.cache(lambda: self.surviving(None))

        def passing(part: Filter) -> Ints:
            match part:
                case Not(inner):
                    return np.setdiff1d(everything(), passing(inner), assume_unique=True)
                case Joined(by, parts):
                    return functools.reduce(_both if by == "$and" else either, map(passing, parts))
                case _:
                    return distinct(self._tested(part))

        return everything() if condition is None else passing(condition)

    def documents(self, numbers: Ints, longest: int | None = None) -> dict[int, Document]:
        """Read documents with their texts cut to `longest` characters; or else whole, if the `read_limit` allows."""
        if longest is None and _characters_left.get() is not None:
            count_as_read(self._size(numbers))
        return self._documents(numbers, longest)

    def in_order(self, numbers: Ints, longest: int | None = None) -> list[Document]:
        """Read `documents` in the order given, which may be any."""
        documents = self.documents(np.sort(numbers), longest)
        return [documents[number] for number in numbers.tolist()]

    def streamed(self, numbers: Ints, longest: int = LONGEST_TEXT) -> Iterator[tuple[int, Document]]:
        """Read documents a few at a time, to look at them. The `read_limit` does not apply."""
        for batch in slices(len(numbers), _STREAMED_AT_ONCE):
            yield from self._documents(numbers[batch], longest).items()

    def vectors(self, embedded: Embedded, numbers: Ints) -> Floats:
        """The embeddings of documents that are all there and embedded."""
        packed = self._vectors(embedded, numbers) if len(numbers) else b""
        return np.frombuffer(packed, "<f2").reshape(len(numbers), embedded.dim).astype(np.float32)

    def whitening(self, embedded: Embedded) -> Whitening:
        if embedded not in self._whitenings:
            self._whitenings[embedded] = Whitening.of(self._moments(embedded))
        return self._whitenings[embedded]

    def _moments(self, embedded: Embedded) -> Doubles:
        """`moments_of` all the embeddings. They are stored only if there are more than a few."""
        [(stored,)] = self._sql.rows("SELECT moments FROM embeddings WHERE key = ?", embedded.key)
        if stored:
            return np.frombuffer(stored, "<f8").reshape(embedded.dim + 1, -1)
        return moments_of(self.vectors(embedded, self.listing(0, embedded.through).numbers))

    def removed_since(self, earlier: State) -> Ints | None:
        """The documents that have gone since an earlier state. None if that is too long ago, or never led here."""
        now = self.state
        if (earlier.writes, earlier.stamp) == (now.writes, now.stamp):
            return np.zeros(0, np.int64)
        query = "SELECT stamp_before, removed FROM writes WHERE collection = ? AND number > ? ORDER BY number"
        rows = self._sql.rows(query, now.key, earlier.writes)
        if not rows or len(rows) != now.writes - earlier.writes or rows[0][0] != earlier.stamp:
            return None
        parts = [removed for _, removed in rows]
        return None if None in parts else np.sort(np.frombuffer(b"".join(parts), "<i8"))


def _both(first: Ints, second: Ints) -> Ints:
    return first[np.isin(first, second, assume_unique=True)]


class Writer(Reader):
    """The only writer of a collection while it lasts. All its changes are durable on leaving, or none is made."""

    def __init__(self, sql: Sql, name: str) -> None:
        super().__init__(sql, name)
        self._before = self.state
        self._stamp = secrets.randbits(31)
        self._removed: list[Ints] = []
        self._is_dropped = False

    @abstractmethod
    def _insert_documents(self, documents: Mapping[int, Document], stamp: int) -> None: ...

    @abstractmethod
    def _delete_documents(self, numbers: Ints | None) -> None:
        """Delete some documents, or with None all of them, as the collection is dropped."""

    @abstractmethod
    def _insert_vectors(self, embedded: Embedded, numbers: Ints, vectors: list[bytes]) -> None: ...

    @abstractmethod
    def _delete_vectors(self, embedded: Embedded, numbers: Ints | None) -> None:
        """Delete some of a model version's embeddings, or with None all of them."""

    def append(self, documents: Sequence[Document]) -> Ints:
        first = self.state.change + 1
        count = len(documents)
        self._insert_documents(dict(enumerate(documents, first)), self._stamp)
        self.state = replace(self.state, change=self.state.change + count, documents=self.state.documents + count)
        return np.arange(first, first + count)

    def remove(self, numbers: Ints) -> None:
        """Remove documents that are all there, with their embeddings."""
        for batch in slices(len(numbers), _REMOVED_AT_ONCE):
            some = numbers[batch]
            for embedded in self.state.embedded:
                if len(covered := some[some <= embedded.through]):
                    self._count(embedded, -1, self.vectors(embedded, covered), embedded.through)
                    self._delete_vectors(embedded, covered)
            self._delete_documents(some)
            self._removed.append(some)
        self.state = replace(self.state, documents=self.state.documents - len(numbers))

    def begin(self, model_id: str, dim: int) -> Embedded:
        """Begin a model version's embeddings, with none so far."""
        statement = "INSERT INTO embeddings (collection, model_id, dim) VALUES (?, ?, ?)"
        self._sql.run(statement, self.state.key, model_id, dim)
        self.state = replace(self.state, embedded=read_state(self._sql, self.state.name).embedded)
        return self.state.embedded[-1]

    def add_vectors(self, embedded: Embedded, numbers: Ints, vectors: Floats) -> None:
        """Store the embeddings of the documents that follow `through`."""
        [embedded] = (one for one in self.state.embedded if one.key == embedded.key)
        halves = np.ascontiguousarray(vectors, "<f2")
        self._count(embedded, 1, halves.astype(np.float32), int(numbers[-1]))
        self._insert_vectors(embedded, numbers, halves.view(f"V{2 * embedded.dim}").ravel().tolist())

    def discard(self, embedded: Embedded) -> None:
        self._delete_vectors(embedded, None)
        self._sql.run("DELETE FROM embeddings WHERE key = ?", embedded.key)
        self.state = replace(self.state, embedded=[one for one in self.state.embedded if one.key != embedded.key])

    def use(self, *, model: str | None = None, tokenizer: str | None = None) -> None:
        self.state = replace(self.state, model=model or self.state.model, tokenizer=tokenizer or self.state.tokenizer)

    def drop(self) -> None:
        for embedded in self.state.embedded:
            self.discard(embedded)
        self._delete_documents(None)
        self._sql.run("DELETE FROM writes WHERE collection = ?", self.state.key)
        self._sql.run("DELETE FROM collections WHERE key = ?", self.state.key)
        self._is_dropped = True

    def finish(self) -> None:
        """Record the new state, and log the write so that indexes can follow. The backend calls this last."""
        now = self.state
        if self._is_dropped or now == self._before:
            return
        number = now.writes + 1
        changes = "model = ?, tokenizer = ?, documents = ?, change = ?, writes = ?, stamp = ?"
        values = now.model, now.tokenizer, now.documents, now.change, number, self._stamp
        self._sql.run(f"UPDATE collections SET {changes} WHERE key = ?", *values, now.key)
        removed = np.concatenate([np.zeros(0, "<i8"), *self._removed], dtype="<i8")
        logged = removed.tobytes() if len(removed) <= _LOGGED_REMOVALS else None
        self._sql.run("INSERT INTO writes VALUES (?, ?, ?, ?)", now.key, number, now.stamp, logged)
        if number > _LOGGED_WRITES:
            self._sql.run("DELETE FROM writes WHERE collection = ? AND number = ?", now.key, number - _LOGGED_WRITES)

    def _count(self, embedded: Embedded, sign: int, vectors: Floats, through: int) -> None:
        """Count embeddings that are about to come or go."""
        documents = embedded.documents + sign * len(vectors)
        moments = None
        if documents > FEW_DOCUMENTS:
            moments = (self._moments(embedded) + sign * moments_of(vectors)).astype("<f8").tobytes()
        changes = "documents = ?, through = ?, moments = ?"
        self._sql.run(f"UPDATE embeddings SET {changes} WHERE key = ?", documents, through, moments, embedded.key)
        counted = embedded._replace(documents=documents, through=through)
        self.state = replace(self.state, embedded=[counted if one is embedded else one for one in self.state.embedded])


class Backend(Protocol):
    """A database of collections. Threads may share it, and many processes may open it."""

    place: str
    """Its location, for messages. It holds no password."""

    def index_folder(self) -> Path:
        """Where this machine keeps the index of the collections."""

    def states(self) -> list[State]: ...

    def reading(self, name: str) -> contextlib.AbstractContextManager[Reader]: ...

    def writing(self, name: str, create_for: str | None = None) -> contextlib.AbstractContextManager[Writer]:
        """Begin a write. If `create_for` names a model, a missing collection is created for it."""

    def extra_room(self) -> contextlib.AbstractContextManager[None]:
        """Free what space can be had, so that a deletion works on a full disk."""

    def close(self) -> None: ...
