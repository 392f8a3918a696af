"""Changing one collection within a transaction."""

from collections.abc import Sequence

import numpy as np
import orjson
from numpy.typing import NDArray

from wordkin.arrays import Floats, Ints
from wordkin.collections.analyzer import Terms
from wordkin.collections.backend import Derived, DerivedKind
from wordkin.collections.document import Document
from wordkin.collections.sqlite.metadata import field_rows
from wordkin.collections.sqlite.postings import InvertedIndex
from wordkin.collections.sqlite.reading import SqliteReader, read_states
from wordkin.collections.sqlite.statements import LISTED, listed
from wordkin.collections.whitening import moments_of

_REMOVED_AT_ONCE = 4_096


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
        for start in range(0, len(numbers), _REMOVED_AT_ONCE):
            some = numbers[start : start + _REMOVED_AT_ONCE]
            for part in self.state.derived:
                if not len(covered := some[some <= part.through]):
                    continue
                if part.kind == "vectors":
                    self._add_moments(part, -moments_of(self.vectors(part, covered)[1]))
                    self._sql.delete(f"vectors WHERE derived = ? AND number IN {LISTED}", part.key, listed(covered))
                terms = InvertedIndex(self._sql, part.key).remove(covered) if part.kind == "terms" else 0
                self._count(part, -len(covered), -terms)
            self._delete_documents(f"AND number IN {LISTED}", listed(some))

    def begin(self, kind: DerivedKind, recipe: str) -> None:
        self._sql.run("INSERT INTO derived (collection, kind, recipe) VALUES (?, ?, ?)", self._key, kind, recipe)
        self._refresh()

    def add_terms(self, part: Derived, numbers: Ints, terms: Sequence[Terms]) -> None:
        self._count(part, len(numbers), InvertedIndex(self._sql, part.key).add(numbers, terms), int(numbers[-1]))

    def add_vectors(self, part: Derived, numbers: Ints, vectors: Floats) -> None:
        self._sql.insert("vectors", part.key, zip(numbers.tolist(), map(bytes, vectors.astype("<f4")), strict=True))
        self._add_moments(part, moments_of(vectors))
        self._count(part, len(numbers), through=int(numbers[-1]))

    def discard(self, part: Derived) -> None:
        for table in ("terms", "postings", "vectors", "moments"):
            self._sql.delete(f"{table} WHERE derived = ?", part.key)
        self._sql.delete("derived WHERE key = ?", part.key)
        self._refresh()

    def use_model(self, model: str) -> None:
        self._update("collections", self._key, "model = ?", model)

    def drop(self) -> None:
        for part in self.state.derived:
            self.discard(part)
        self._delete_documents()
        self._sql.delete("collections WHERE key = ?", self._key)

    def _delete_documents(self, test: str = "", *parameters: object) -> None:
        self._sql.run("UPDATE store SET removals = removals + 1")
        for table in ("fields INDEXED BY fields_by_document", "documents"):
            self._sql.delete(f"{table} WHERE collection = {self._key} {test}", *parameters)
        self._update("collections", self._key, "documents = documents - changes()")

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
