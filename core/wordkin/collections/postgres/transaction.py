"""Reading and changing one collection within a transaction. A writer holds the lock on the collection's row."""

from collections.abc import Sequence

import numpy as np
import orjson

from wordkin.arrays import Floats, Ints, slices
from wordkin.collections import allowance
from wordkin.collections.analyzer import Terms
from wordkin.collections.backend import Derived, DerivedKind, State
from wordkin.collections.document import Document
from wordkin.collections.filters import Filter, Test, passing
from wordkin.collections.postgres import metadata
from wordkin.collections.postgres.hnsw import IndexBuilder
from wordkin.collections.postgres.metadata import where
from wordkin.collections.postgres.postings import InvertedIndex
from wordkin.collections.postgres.schema import INDEXED_BYTES, create_tables, drop_tables
from wordkin.collections.postgres.statements import LISTED, Sql, listed
from wordkin.collections.postgres.vector_table import VectorTable
from wordkin.collections.whitening import Whitening

_ID_START = f"substr(id, 1, {INDEXED_BYTES})"
_BYTES_PER_CHARACTER = 4
_SIZE = "length(id) + characters + length(metadata)"
_REMOVED_AT_ONCE = 4_096


def read_states(sql: Sql, name: str | None = None) -> dict[int, State]:
    listing = """
        SELECT coalesce(json_agg(json_build_array(key, kind, recipe, through, documents, terms) ORDER BY key), '[]')
        FROM derived WHERE collection = collections.key
    """
    query = f"SELECT key, name, model, documents, ({listing}) FROM collections"
    found = sql.rows(query) if name is None else sql.rows(query + " WHERE name = %s", name)
    return {key: State(name, model, count, [Derived(*row) for row in rows]) for key, name, model, count, rows in found}


class PostgresReader:
    def __init__(self, sql: Sql, builder: IndexBuilder, key: int, state: State) -> None:
        self.state = state
        self._sql, self._builder, self._key, self._documents = sql, builder, key, f"documents_{key}"
        self._tables: dict[int, VectorTable] = {}

    def numbers(self, ids: Sequence[str]) -> Ints:
        whole = [id.encode() for id in ids]
        source = f"{self._documents} WHERE {_ID_START} = ANY(%b::bytea[]) AND id = ANY(%b::bytea[])"
        return self._sql.numbers(source, [id[:INDEXED_BYTES] for id in whole], whole)

    def surviving(self, numbers: Ints) -> Ints:
        return self._sql.numbers(f"{self._documents} WHERE number = {LISTED}", listed(numbers))

    def matching(self, condition: Filter | None) -> Ints:
        return passing(condition, lambda: self._sql.numbers(self._documents), self._tested)

    def documents(self, numbers: Ints, longest: int | None = None) -> dict[int, Document]:
        if longest is None:
            total = f"SELECT coalesce(sum({_SIZE}), 0) FROM {self._documents} WHERE number = {LISTED}"
            allowance.spend(lambda: self._sql.one(total, listed(numbers))[0])
        text = "text" if longest is None else f"substr(text, 1, {_BYTES_PER_CHARACTER * longest})"
        query = f"SELECT number, id, {text}, metadata FROM {self._documents} WHERE number = {LISTED} ORDER BY number"
        return {
            number: Document(id.decode(), text.decode(errors="ignore")[:longest], orjson.loads(metadata))
            for number, id, text, metadata in self._sql.rows(query, listed(numbers))
        }

    def texts(self, numbers: Ints) -> dict[int, str]:
        query = f"SELECT number, text FROM {self._documents} WHERE number = {LISTED} ORDER BY number"
        return {number: text.decode() for number, text in self._sql.rows(query, listed(numbers))}

    def page(self, after: str, limit: int, among: Ints | None) -> dict[str, int]:
        test, given = ("", []) if among is None else (f"number = {LISTED} AND", [listed(among)])
        source = f"{self._documents} WHERE {test} {_ID_START} >= %s AND id > %s ORDER BY {_ID_START}, id LIMIT %s"
        start = after.encode()
        rows = self._sql.rows(f"SELECT id, {_SIZE} FROM {source}", *given, start[:INDEXED_BYTES], start, limit)
        return {id.decode(): size for id, size in rows}

    def following(self, number: int, limit: int, characters: int) -> Ints:
        before = "sum(characters) OVER (ORDER BY number) - characters AS before"
        rows = f"SELECT number, {before} FROM {self._documents} WHERE number > %s ORDER BY number LIMIT %s"
        return self._sql.numbers(f"({rows}) AS next WHERE before < %s", number, limit, characters)

    def inverted_index(self, derived: Derived) -> InvertedIndex:
        return InvertedIndex(self._sql, derived.key)

    def whitening(self, derived: Derived) -> Whitening:
        return self._table(derived).whitening

    def vectors(self, derived: Derived, numbers: Ints) -> tuple[Ints, Floats]:
        return self._table(derived).vectors(numbers)

    def nearest(self, derived: Derived, query: Floats, count: int, among: Ints | None) -> tuple[Ints, Floats]:
        return self._table(derived).nearest(query, count, among, derived.documents)

    def _table(self, derived: Derived) -> VectorTable:
        return self._tables.setdefault(derived.key, VectorTable(self._sql, self._builder, derived.key))

    def _tested(self, test: Test) -> Ints:
        clause, parameters = where(test)
        return self._sql.numbers(f"fields_{self._key} WHERE {clause}", *parameters)


class PostgresWriter(PostgresReader):
    def append(self, documents: Sequence[Document]) -> Ints:
        [change] = self._sql.one("SELECT change FROM collections WHERE key = %s", self._key)
        numbered, count = dict(enumerate(documents, change + 1)), len(documents)
        rows = (
            (number, held.id.encode(), len(held.text), orjson.dumps(held.metadata), held.text.encode())
            for number, held in numbered.items()
        )
        self._sql.insert(self._documents, "int8 bytea int4 bytea bytea", rows)
        self._sql.insert(f"fields_{self._key}", metadata.COLUMNS, metadata.field_rows(numbered))
        self._update("collections", self._key, f"change = change + {count}, documents = documents + {count}")
        return np.array(list(numbered), np.int64)

    def remove(self, numbers: Ints) -> None:
        for batch in slices(len(numbers), _REMOVED_AT_ONCE):
            some = numbers[batch]
            for derived in self.state.derived:
                if not len(covered := some[some <= derived.through]):
                    continue
                if derived.kind == "vectors":
                    self._table(derived).remove(covered)
                terms = self.inverted_index(derived).remove(covered) if derived.kind == "terms" else 0
                self._count(derived, -len(covered), -terms)
            self._sql.run(f"DELETE FROM fields_{self._key} WHERE number = {LISTED}", listed(some))
            count = self._sql.run(f"DELETE FROM {self._documents} WHERE number = {LISTED}", listed(some))
            self._update("collections", self._key, f"documents = documents - {count}")

    def begin(self, kind: DerivedKind, recipe: str) -> None:
        insertion = "INSERT INTO derived (collection, kind, recipe) VALUES (%s, %s, %s) RETURNING key"
        create_tables(self._sql, kind, *self._sql.one(insertion, self._key, kind, recipe))
        self._refresh()

    def add_terms(self, derived: Derived, numbers: Ints, terms: Sequence[Terms]) -> None:
        self._count(derived, len(numbers), self.inverted_index(derived).add(numbers, terms), int(numbers[-1]))

    def add_vectors(self, derived: Derived, numbers: Ints, vectors: Floats) -> None:
        self._table(derived).add(numbers, vectors)
        self._count(derived, len(numbers), through=int(numbers[-1]))

    def discard(self, derived: Derived) -> None:
        self._tables.pop(derived.key, None)
        drop_tables(self._sql, derived.kind, derived.key)
        self._sql.run("DELETE FROM derived WHERE key = %s", derived.key)
        self._refresh()

    def use_model(self, model: str) -> None:
        self._update("collections", self._key, "model = %s", model)

    def drop(self) -> None:
        for derived in self.state.derived:
            self.discard(derived)
        self._sql.run("DELETE FROM collections WHERE key = %s", self._key)
        drop_tables(self._sql, "collection", self._key)

    def rewhiten(self) -> None:
        for table in self._tables.values():
            table.rewhiten()

    def ensure_indexes(self) -> None:
        """Call this after the commit, which building an index would have to wait for."""
        for table in self._tables.values():
            table.ensure_index()

    def _count(self, derived: Derived, documents: int, terms: int = 0, through: int = 0) -> None:
        changes = "documents = documents + %s, terms = terms + %s, through = greatest(through, %s)"
        self._update("derived", derived.key, changes, documents, terms, through)

    def _update(self, table: str, key: int, changes: str, *parameters: object) -> None:
        self._sql.run(f"UPDATE {table} SET {changes} WHERE key = {key}", *parameters)
        self._refresh()

    def _refresh(self) -> None:
        [self.state] = read_states(self._sql, self.state.name).values()
