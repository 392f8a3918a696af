"""Reading and changing the collections in PostgreSQL. A writer holds the lock on its collection's row."""

import contextlib
import functools
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import accumulate
from pathlib import Path

import numpy as np
import orjson
import platformdirs

from wordkin.arrays import Ints
from wordkin.collections.backend import Embedded, Listing, Reader, State, Writer, read_states
from wordkin.collections.document import Document
from wordkin.collections.filters import Compared, OneOf, Present, Scalar, Test, fields_of
from wordkin.collections.postgres.database import Database
from wordkin.collections.postgres.schema import COLLECTION_TABLES, INDEXED_BYTES, VECTOR_TABLE, Sql
from wordkin.errors import UnknownCollectionError

_LISTED = "ANY(?::bigint[])"
"""Its parameter comes from `_listed`."""
_LISTING = np.dtype([("numbers", ">i8"), ("stamps", ">i4"), ("characters", ">i4")])
_ID_START = f"substr(id, 1, {INDEXED_BYTES})"
_WORDS = f"key = ? AND amount IS NULL AND substr(word, 1, {INDEXED_BYTES})"
_SIZE = "length(id) + characters + length(metadata)"
_BYTES_PER_CHARACTER = 4
_CREATION = "INSERT INTO collections (name, model) VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING key"


class PostgresBackend:
    def __init__(self, address: str) -> None:
        self._database = Database(address)
        self.place = self._database.place

    def index_folder(self) -> Path:
        if not self._database.id:
            self.states()
        return platformdirs.user_cache_path("wordkin") / "indexes" / self._database.id

    def states(self) -> list[State]:
        with self._database.transaction(write=False) as sql:
            return read_states(sql)

    @contextlib.contextmanager
    def reading(self, name: str) -> Iterator[Reader]:
        with self._database.transaction(write=False) as sql:
            if not (states := read_states(sql, name)):
                raise UnknownCollectionError(name)
            yield _Reader(sql, states[0])

    @contextlib.contextmanager
    def writing(self, name: str, create_for: str | None = None) -> Iterator[Writer]:
        with self._database.transaction(write=True) as sql:
            while not sql.rows("SELECT FROM collections WHERE name = ? FOR UPDATE", name):
                if create_for is None:
                    raise UnknownCollectionError(name)
                for [key] in sql.rows(_CREATION, name, create_for):
                    sql.run(COLLECTION_TABLES.format(key=key))
            yield (writer := _Writer(sql, read_states(sql, name)[0]))
            writer.finish()

    def extra_room(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def require_unshared(self) -> None:
        self._database.require_unshared()

    def close(self) -> None:
        self._database.close()


class _Reader(Reader):
    is_remote = True

    def __init__(self, sql: Sql, state: State) -> None:
        super().__init__(sql, state)
        self._sql = sql
        self._table, self._fields = f"documents_{state.key}", f"fields_{state.key}"

    def numbers(self, ids: Sequence[str]) -> Ints:
        whole = [id.encode() for id in ids]
        source = f"{self._table} WHERE {_ID_START} = ANY(%b::bytea[]) AND id = ANY(%b::bytea[])"
        return self._numbers(source, [id[:INDEXED_BYTES] for id in whole], whole)

    def surviving(self, numbers: Ints | None) -> Ints:
        if numbers is None:
            return self._numbers(self._table)
        return self._numbers(f"{self._table} WHERE number = {_LISTED}", _listed(numbers))

    def listing(self, after: int, through: int, limit: int = 2**62) -> Listing:
        rows = f"SELECT * FROM {self._table} WHERE number > ? AND number <= ? ORDER BY number LIMIT ?"
        packed = "string_agg(int8send(number) || int4send(stamp) || int4send(characters), '')"
        found = np.frombuffer(
            self._sql.one(f"SELECT {packed} FROM ({rows}) AS r", after, through, limit)[0] or b"", _LISTING
        )
        return Listing(*(found[name].astype(np.int64) for name in Listing._fields))

    def texts(self, first: int, last: int) -> list[str]:
        query = f"SELECT text FROM {self._table} WHERE number BETWEEN ? AND ? ORDER BY number"
        return [text.decode() for [text] in self._sql.rows(query, first, last)]

    def page(self, after: str, limit: int, among: Ints | None) -> dict[str, int]:
        test, given = ("", []) if among is None else (f"number = {_LISTED} AND", [_listed(among)])
        source = f"{self._table} WHERE {test} {_ID_START} >= ? AND id > ? ORDER BY {_ID_START}, id LIMIT ?"
        start = after.encode()
        rows = self._sql.rows(f"SELECT id, {_SIZE} FROM {source}", *given, start[:INDEXED_BYTES], start, limit)
        return {id.decode(): size for id, size in rows}

    def _tested(self, test: Test) -> Ints:
        clause, parameters = _where(test)
        return self._numbers(f"{self._fields} WHERE {clause}", *parameters)

    def _size(self, numbers: Ints) -> int:
        query = f"SELECT coalesce(sum({_SIZE}), 0) FROM {self._table} WHERE number = {_LISTED}"
        return int(self._sql.one(query, _listed(numbers))[0])

    def _documents(self, numbers: Ints, longest: int | None) -> dict[int, Document]:
        text = "text" if longest is None else f"substr(text, 1, {_BYTES_PER_CHARACTER * longest})"
        query = f"SELECT number, id, {text}, metadata FROM {self._table} WHERE number = {_LISTED} ORDER BY number"
        return {
            number: Document(id.decode(), text.decode(errors="ignore")[:longest], orjson.loads(metadata))
            for number, id, text, metadata in self._sql.rows(query, _listed(numbers))
        }

    def _vectors(self, embedded: Embedded, numbers: Ints) -> bytes:
        rows = f"SELECT vector FROM vectors_{embedded.key} WHERE number = {_LISTED} ORDER BY number"
        return bytes(self._sql.one(f"SELECT string_agg(vector, '') FROM ({rows}) AS r", _listed(numbers))[0])

    def _numbers(self, source: str, *parameters: object) -> Ints:
        [packed] = self._sql.one(f"SELECT string_agg(int8send(number), '') FROM {source}", *parameters)
        return np.sort(np.frombuffer(packed or b"", ">i8").astype(np.int64))


class _Writer(_Reader, Writer):
    def _insert_documents(self, documents: Mapping[int, Document], stamp: int) -> None:
        rows = (
            (number, one.id.encode(), len(one.text), orjson.dumps(one.metadata), one.text.encode(), stamp)
            for number, one in documents.items()
        )
        self._sql.insert(self._table, "int8 bytea int4 bytea bytea int4", rows)
        self._sql.insert(self._fields, "int8 int8 numeric bytea", _field_rows(documents))

    def _delete_documents(self, numbers: Ints | None) -> None:
        self._delete(self._fields, numbers)
        self._delete(self._table, numbers)

    def _prepare_vectors(self, embedded: Embedded) -> None:
        self._sql.run(VECTOR_TABLE.format(key=embedded.key))

    def _insert_vectors(self, embedded: Embedded, numbers: Ints, vectors: list[bytes]) -> None:
        self._sql.insert(f"vectors_{embedded.key}", "int8 bytea", zip(numbers.tolist(), vectors, strict=True))

    def _delete_vectors(self, embedded: Embedded, numbers: Ints | None) -> None:
        self._delete(f"vectors_{embedded.key}", numbers)

    def _delete(self, table: str, numbers: Ints | None) -> None:
        if numbers is None:
            self._sql.run(f"DROP TABLE {table}")
        else:
            self._sql.run(f"DELETE FROM {table} WHERE number = {_LISTED}", _listed(numbers))


def _listed(numbers: Ints) -> str:
    return f"{{{orjson.dumps(numbers.tolist())[1:-1].decode()}}}"


@functools.lru_cache(1_024)
def _hashed(key: str) -> int:
    """A key may be too long for an index entry."""
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest(), signed=True)


def _field_rows(documents: Mapping[int, Document]) -> Iterator[tuple[int, int, Decimal | None, bytes | None]]:
    """Metadata as rows of document, key and value. A number is an exact `amount`, and all else a `word` of bytes.

    An outer key has a row with no value, by which `$exists` finds it.
    """
    for number, document in documents.items():
        fields = {(key, _stored(value)) for key, value in fields_of(document.metadata)}
        keys = {key for key, _ in fields}
        outer = {start for key in keys if "." in key for start in accumulate(key.split(".")[:-1], "{}.{}".format)}
        for key, value in (*fields, *((key, None) for key in outer)):
            amount, word = (value, None) if isinstance(value, Decimal) else (None, value)
            yield number, _hashed(key), amount, word


def _where(test: Test) -> tuple[str, list[object]]:
    key = _hashed(test.key)
    match test:
        case OneOf(_, values):
            amounts = [value for value in map(_stored, values) if isinstance(value, Decimal)]
            words = [value for value in map(_stored, values) if isinstance(value, bytes)]
            by_word = f"{_WORDS} = ANY(?::bytea[]) AND word = ANY(?::bytea[])"
            starts = [word[:INDEXED_BYTES] for word in words]
            return f"key = ? AND amount = ANY(?::numeric[]) OR {by_word}", [key, amounts, key, starts, words]
        case Compared(_, comparison, str(value)):
            word = b"s" + value.encode()
            clause = f"{_WORDS} {comparison[0]}= ? AND word {comparison} ? AND word >= 's'"
            return clause, [key, word[:INDEXED_BYTES], word]
        case Compared(_, comparison, value):
            return f"key = ? AND amount {comparison} ?", [key, _stored(value)]
        case Present():
            return "key = ?", [key]


def _stored(value: Scalar) -> Decimal | bytes:
    """True, False and None sort before every string, which begins with an s."""
    if isinstance(value, str):
        return b"s" + value.encode()
    return repr(value).encode() if value is None or isinstance(value, bool) else Decimal(value)
