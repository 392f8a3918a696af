"""Reading and changing one collection within a transaction."""

from collections.abc import Iterator, Sequence

import numpy as np
import orjson

from wordkin.arrays import Doubles, Floats, Ints, batch_slices, slices
from wordkin.collections import allowance
from wordkin.collections.analyzer import Terms
from wordkin.collections.backend import Derived, DerivedKind, State
from wordkin.collections.document import Document
from wordkin.collections.filters import Filter, Test, passing
from wordkin.collections.sqlite.metadata import field_rows, where
from wordkin.collections.sqlite.postings import InvertedIndex
from wordkin.collections.sqlite.statements import LISTED, Sql, integers, listed
from wordkin.collections.sqlite.vector_index import VectorIndex
from wordkin.collections.whitening import Whitening, moments_of, summed_moments

_VECTORS_AT_ONCE = 8_192
# What is read as one value must stay far below SQLite's limit of a gigabyte.
_CHARACTERS_AT_ONCE = 16_000_000
_SIZE = "length(id) + characters + length(metadata)"
_REMOVED_AT_ONCE = 4_096


def read_states(sql: Sql, name: str | None = None) -> dict[int, State]:
    source, parameters = ("collections", ()) if name is None else ("collections WHERE name = ?", (name,))
    listing = """json((
        SELECT json_group_array(json_array(key, kind, recipe, through, documents, terms))
        FROM derived WHERE collection = collections.key
    ))"""
    found = sql.rows(f"key, name, model, documents, {listing}", source, *parameters)
    return {
        key: State(name, model, count, [Derived(*row) for row in sorted(rows)])
        for key, name, model, count, rows in found
    }


class SqliteReader:
    def __init__(self, sql: Sql, key: int, state: State, vector_index: VectorIndex) -> None:
        self.state = state
        self._sql, self._key, self._vector_index = sql, key, vector_index
        self._documents = f"documents WHERE collection = {key}"

    def numbers(self, ids: Sequence[str]) -> Ints:
        return self._sql.numbers(f"{self._documents} AND id IN {LISTED}", listed(ids))

    def surviving(self, numbers: Ints) -> Ints:
        return self._sql.numbers(f"{self._documents} AND number IN {LISTED}", listed(numbers))

    def sample(self, count: int) -> Ints:
        numbers = self.matching(None)
        return numbers[:: max(1, len(numbers) // count)]

    def matching(self, condition: Filter | None) -> Ints:
        return passing(condition, lambda: self._sql.numbers(self._documents), self._tested)

    def documents(self, numbers: Ints, longest: int | None = None) -> dict[int, Document]:
        source, found = f"{self._documents} AND number IN {LISTED}", {}
        sizes = np.array(self._sql.rows(f"number, {_SIZE}", source, listed(numbers)), np.int64)
        numbers, characters = sizes.reshape(-1, 2).T
        if longest is None:
            allowance.spend(lambda: int(characters.sum()))
        for batch in batch_slices(characters, _CHARACTERS_AT_ONCE):
            some = listed(numbers[batch])
            for number, id, text, metadata in self._sql.rows("number, id, text, metadata", source, some):
                found[number] = Document(id, text[:longest], orjson.loads(metadata))
        return dict(sorted(found.items()))

    def texts(self, numbers: Ints) -> dict[int, str]:
        source = f"{self._documents} AND number IN {LISTED}"
        query = f"SELECT group_concat(number), json_group_array(text) FROM {source}"
        found, texts = self._sql.one(query, listed(numbers))
        return dict(sorted(zip(integers(found).tolist(), orjson.loads(texts), strict=True)))

    def page(self, after: str, limit: int, among: Ints | None) -> dict[str, int]:
        test, given = ("id > ?", []) if among is None else (f"number IN {LISTED} AND +id > ?", [listed(among)])
        order = "id" if among is None else "+id"
        source = f"(SELECT id, {_SIZE} AS size FROM {self._documents} AND {test} ORDER BY {order} LIMIT ?)"
        return dict(sorted(self._sql.rows("id, size", source, *given, after, limit)))

    def following(self, number: int, limit: int, characters: int) -> Ints:
        rows = f"SELECT number, characters FROM {self._documents} AND number > ? ORDER BY number LIMIT ?"
        before = "sum(characters) OVER (ORDER BY number) - characters AS before"
        return self._sql.numbers(f"(SELECT number, {before} FROM ({rows})) WHERE before < ?", number, limit, characters)

    def inverted_index(self, derived: Derived) -> InvertedIndex:
        return InvertedIndex(self._sql, derived.key)

    def whitening(self, derived: Derived) -> Whitening:
        return Whitening.of(self._sql.one("SELECT sums FROM moments WHERE derived = ?", derived.key)[0])

    def vectors(self, derived: Derived, numbers: Ints) -> tuple[Ints, Floats]:
        return self._vectors(derived, f"number IN {LISTED} ORDER BY number", listed(numbers))

    def vectors_after(self, derived: Derived, number: int) -> Iterator[tuple[Ints, Floats]]:
        while len((block := self._vectors(derived, "number > ? ORDER BY number LIMIT ?", number, _VECTORS_AT_ONCE))[0]):
            number = int(block[0][-1])
            yield block

    def nearest(self, derived: Derived, query: Floats, count: int, among: Ints | None) -> tuple[Ints, Floats]:
        return self._vector_index.nearest(self, derived, query, count, among)

    def _tested(self, test: Test) -> Ints:
        clause, parameters = where(test)
        return self._sql.numbers(f"fields WHERE collection = {self._key} AND {clause}", *parameters)

    def _vectors(self, derived: Derived, test: str, *parameters: object) -> tuple[Ints, Floats]:
        rows = f"SELECT number, vector FROM vectors WHERE derived = {derived.key} AND {test}"
        query = f"SELECT group_concat(number), group_concat(hex(vector), '') FROM ({rows})"
        joined, digits = self._sql.one(query, *parameters)
        numbers, values = integers(joined), np.frombuffer(bytes.fromhex(digits or ""), "<f4")
        return numbers, values.reshape(len(numbers), -1 if len(numbers) else len(self.whitening(derived).mean))


class SqliteWriter(SqliteReader):
    def append(self, documents: Sequence[Document]) -> Ints:
        [change] = self._sql.one("SELECT change FROM collections WHERE key = ?", self._key)
        numbered = dict(enumerate(documents, change + 1))
        rows = (
            (number, document.id, len(document.text), orjson.dumps(document.metadata).decode(), document.text)
            for number, document in numbered.items()
        )
        self._sql.insert("documents", self._key, rows)
        self._sql.insert("fields", self._key, field_rows(numbered), "INSERT OR IGNORE")
        self._update("collections", self._key, "change = change + ?1, documents = documents + ?1", len(documents))
        return np.array(list(numbered), np.int64)

    def remove(self, numbers: Ints) -> None:
        for batch in slices(len(numbers), _REMOVED_AT_ONCE):
            some = numbers[batch]
            for derived in self.state.derived:
                if not len(covered := some[some <= derived.through]):
                    continue
                if derived.kind == "vectors":
                    self._add_moments(derived, -moments_of(self.vectors(derived, covered)[1]))
                    self._sql.delete(f"vectors WHERE derived = ? AND number IN {LISTED}", derived.key, listed(covered))
                terms = self.inverted_index(derived).remove(covered) if derived.kind == "terms" else 0
                self._count(derived, -len(covered), -terms)
            self._delete_documents(f"AND number IN {LISTED}", listed(some))

    def begin(self, kind: DerivedKind, recipe: str) -> None:
        self._sql.run("INSERT INTO derived (collection, kind, recipe) VALUES (?, ?, ?)", self._key, kind, recipe)
        self._refresh()

    def add_terms(self, derived: Derived, numbers: Ints, terms: Sequence[Terms]) -> None:
        self._count(derived, len(numbers), self.inverted_index(derived).add(numbers, terms), int(numbers[-1]))

    def add_vectors(self, derived: Derived, numbers: Ints, vectors: Floats) -> None:
        self._sql.insert("vectors", derived.key, zip(numbers.tolist(), map(bytes, vectors.astype("<f4")), strict=True))
        self._add_moments(derived, moments_of(vectors))
        self._count(derived, len(numbers), through=int(numbers[-1]))

    def discard(self, derived: Derived) -> None:
        for table in ("terms", "postings", "vectors", "moments"):
            self._sql.delete(f"{table} WHERE derived = ?", derived.key)
        self._sql.delete("derived WHERE key = ?", derived.key)
        self._refresh()

    def use_model(self, model: str) -> None:
        self._update("collections", self._key, "model = ?", model)

    def drop(self) -> None:
        for derived in self.state.derived:
            self.discard(derived)
        self._delete_documents()
        self._sql.delete("collections WHERE key = ?", self._key)

    def _delete_documents(self, test: str = "", *parameters: object) -> None:
        self._sql.run("UPDATE store SET removals = removals + 1")
        for table in ("fields INDEXED BY fields_by_document", "documents"):
            self._sql.delete(f"{table} WHERE collection = {self._key} {test}", *parameters)
        self._update("collections", self._key, "documents = documents - changes()")

    def _add_moments(self, derived: Derived, change: Doubles) -> None:
        [held] = self._sql.one("SELECT sums FROM moments WHERE derived = ?", derived.key) or [b""]
        self._sql.run("REPLACE INTO moments VALUES (?, ?)", derived.key, summed_moments(held, change))

    def _count(self, derived: Derived, documents: int, terms: int = 0, through: int = 0) -> None:
        changes = "documents = documents + ?, terms = terms + ?, through = max(through, ?)"
        self._update("derived", derived.key, changes, documents, terms, through)

    def _update(self, table: str, key: int, changes: str, *parameters: object) -> None:
        self._sql.run(f"UPDATE {table} SET {changes} WHERE key = {key}", *parameters)
        self._refresh()

    def _refresh(self) -> None:
        self.state = read_states(self._sql, self.state.name)[self._key]
