"""Changing one collection within a transaction."""

from collections.abc import Sequence

import numpy as np
import orjson
from numpy.typing import NDArray

from wordkin.arrays import Floats, Ints
from wordkin.collections.backend import LONGEST, Derived, Kind
from wordkin.collections.document import Document
from wordkin.collections.frame import moments_of
from wordkin.collections.sqlite.fields import field_rows
from wordkin.collections.sqlite.reading import SqliteReader, read_states
from wordkin.collections.sqlite.schema import LENGTH_BITS, create_objects, drop_objects
from wordkin.collections.sqlite.statements import LISTED, Sql, integers, listed
from wordkin.collections.terms import Terms

_REMOVED_AT_ONCE = 2_048


def create_collection(sql: Sql, name: str, model: str) -> None:
    create_objects(sql, "collection", sql.run("INSERT INTO collections (name, model) VALUES (?, ?)", name, model))


class SqliteWriter(SqliteReader):
    def append(self, documents: Sequence[Document]) -> Ints:
        [change] = self._sql.one("SELECT change FROM collections WHERE key = ?", self._key)
        numbered = dict(enumerate(documents, change + 1))
        rows = (
            (number, document.id, len(document.text), orjson.dumps(document.metadata).decode(), document.text)
            for number, document in numbered.items()
        )
        self._sql.for_rows(f"INSERT INTO {self._documents} {{}}", 5, rows)
        self._sql.for_rows(f"INSERT OR IGNORE INTO fields_{self._key} {{}}", 3, field_rows(numbered))
        self._update("collections", self._key, "change = change + ?1, documents = documents + ?1", len(documents))
        return np.array(list(numbered), np.int64)

    def remove(self, numbers: Ints) -> None:
        for start in range(0, len(numbers), _REMOVED_AT_ONCE):
            some = numbers[start : start + _REMOVED_AT_ONCE]
            for part in self.state.derived:
                if len(covered := some[some <= part.through]):
                    (self._remove_terms if part.kind == "terms" else self._remove_vectors)(part, covered)
            for table in (f"fields_{self._key}", self._documents):
                self._sql.run(f"DELETE FROM {table} WHERE number IN {LISTED}", listed(some))
            self._update("collections", self._key, "documents = documents - changes()")

    def begin(self, kind: Kind, recipe: str) -> None:
        key = self._sql.run("INSERT INTO derived (collection, kind, recipe) VALUES (?, ?, ?)", self._key, kind, recipe)
        create_objects(self._sql, kind, key)
        self._refresh()

    def add_terms(self, part: Derived, numbers: Ints, terms: Sequence[Terms]) -> None:
        lengths = np.minimum([len(held.content) for held in terms], LONGEST)
        texts = (" ".join(held.content + held.stops) for held in terms)
        rows = zip((numbers << LENGTH_BITS | lengths).tolist(), texts, strict=True)
        self._sql.for_rows(f"INSERT INTO terms_{part.key} (rowid, terms) {{}}", 2, rows)
        self._count(part, len(numbers), int(lengths.sum()), through=int(numbers[-1]))

    def add_vectors(self, part: Derived, numbers: Ints, vectors: Floats) -> None:
        rows = zip(numbers.tolist(), map(bytes, vectors.astype("<f4")), strict=True)
        self._sql.for_rows(f"INSERT INTO vectors_{part.key} {{}}", 2, rows)
        self._add_moments(part, moments_of(vectors))
        self._count(part, len(numbers), through=int(numbers[-1]))

    def discard(self, part: Derived) -> None:
        drop_objects(self._sql, part.kind, part.key)
        self._sql.run("DELETE FROM moments WHERE derived = ?", part.key)
        self._sql.run("DELETE FROM derived WHERE key = ?", part.key)
        self._refresh()

    def use_model(self, model: str) -> None:
        self._update("collections", self._key, "model = ?", model)

    def drop(self) -> None:
        for part in self.state.derived:
            self.discard(part)
        drop_objects(self._sql, "collection", self._key)
        self._sql.run("DELETE FROM collections WHERE key = ?", self._key)

    def _remove_terms(self, part: Derived, numbers: Ints) -> None:
        within = f"held.rowid BETWEEN value << {LENGTH_BITS} AND (value << {LENGTH_BITS}) + {LONGEST}"
        query = f"SELECT group_concat(held.rowid) FROM json_each(?) CROSS JOIN terms_{part.key} AS held ON {within}"
        rows = integers(self._sql.one(query, listed(numbers))[0])
        self._sql.run(f"DELETE FROM terms_{part.key} WHERE rowid IN {LISTED}", listed(rows))
        self._count(part, -len(rows), -int((rows & LONGEST).sum()))

    def _remove_vectors(self, part: Derived, numbers: Ints) -> None:
        numbers, vectors = self.vectors(part, numbers)
        self._sql.run(f"DELETE FROM vectors_{part.key} WHERE number IN {LISTED}", listed(numbers))
        self._add_moments(part, -moments_of(vectors))
        self._count(part, -len(numbers))

    def _add_moments(self, part: Derived, change: NDArray[np.float64]) -> None:
        held = self._sql.one("SELECT sums FROM moments WHERE derived = ?", part.key)
        sums = change.ravel() + (np.frombuffer(held[0], "<f8") if held else 0)
        self._sql.run("REPLACE INTO moments VALUES (?, ?)", part.key, sums.astype("<f8").tobytes())

    def _count(self, part: Derived, documents: int, terms: int = 0, through: int = 0) -> None:
        changes = "documents = documents + ?, terms = terms + ?, through = max(through, ?)"
        self._update("derived", part.key, changes, documents, terms, through)

    def _update(self, table: str, key: int, changes: str, *parameters: object) -> None:
        self._sql.run(f"UPDATE {table} SET {changes} WHERE key = {key}", *parameters)
        self._refresh()

    def _refresh(self) -> None:
        self.state = read_states(self._sql, self.state.name)[self._key]
