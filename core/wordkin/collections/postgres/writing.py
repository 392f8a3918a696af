"""Changing one collection within a transaction, which holds the lock on its row."""

from collections.abc import Sequence

import numpy as np
import orjson

from wordkin.arrays import Floats, Ints
from wordkin.collections.analyzer import Terms
from wordkin.collections.backend import Derived, DerivedKind
from wordkin.collections.document import Document
from wordkin.collections.postgres import metadata
from wordkin.collections.postgres.postings import InvertedIndex
from wordkin.collections.postgres.reading import PostgresReader, read_states
from wordkin.collections.postgres.schema import create_tables, drop_tables
from wordkin.collections.postgres.statements import LISTED, listed

_REMOVED_AT_ONCE = 4_096


class PostgresWriter(PostgresReader):
    def append(self, documents: Sequence[Document]) -> Ints:
        count = len(documents)
        last = self._change(
            "collections", self._key, f"change = change + {count}, documents = documents + {count}", "change"
        )
        numbered = dict(enumerate(documents, last - count + 1))
        rows = (
            (number, held.id.encode(), len(held.text), orjson.dumps(held.metadata), held.text.encode())
            for number, held in numbered.items()
        )
        self._sql.insert(self._documents, "int8 bytea int4 bytea bytea", rows)
        self._sql.insert(f"fields_{self._key}", metadata.COLUMNS, metadata.field_rows(numbered))
        return np.arange(last - count + 1, last + 1)

    def remove(self, numbers: Ints) -> None:
        for some in np.split(numbers, range(_REMOVED_AT_ONCE, len(numbers), _REMOVED_AT_ONCE)) if len(numbers) else ():
            for part in self.state.derived:
                if not len(covered := some[some <= part.through]):
                    continue
                if part.kind == "vectors":
                    self._table(part).remove(covered)
                terms = InvertedIndex(self._sql, part.key).remove(covered) if part.kind == "terms" else 0
                self._change("derived", part.key, f"documents = documents - {len(covered)}, terms = terms - {terms}")
            self._sql.run(f"DELETE FROM fields_{self._key} WHERE number = {LISTED}", listed(some))
            count = self._sql.run(f"DELETE FROM {self._documents} WHERE number = {LISTED}", listed(some))
            self._change("collections", self._key, f"documents = documents - {count}")

    def begin(self, kind: DerivedKind, recipe: str) -> None:
        insertion = "INSERT INTO derived (collection, kind, recipe) VALUES (%s, %s, %s) RETURNING key"
        create_tables(self._sql, kind, *self._sql.one(insertion, self._key, kind, recipe))
        self._refresh()

    def add_terms(self, part: Derived, numbers: Ints, terms: Sequence[Terms]) -> None:
        self._extend(part, numbers, InvertedIndex(self._sql, part.key).add(numbers, terms))

    def add_vectors(self, part: Derived, numbers: Ints, vectors: Floats) -> None:
        self._table(part).add(numbers, vectors)
        self._extend(part, numbers, 0)

    def discard(self, part: Derived) -> None:
        self._tables.pop(part.key, None)
        drop_tables(self._sql, part.kind, part.key)
        self._sql.run("DELETE FROM derived WHERE key = %s", part.key)
        self._refresh()

    def use_model(self, model: str) -> None:
        self._sql.run("UPDATE collections SET model = %s WHERE key = %s", model, self._key)
        self._refresh()

    def drop(self) -> None:
        for part in self.state.derived:
            self.discard(part)
        self._sql.run("DELETE FROM collections WHERE key = %s", self._key)
        drop_tables(self._sql, "collection", self._key)

    def settle(self) -> None:
        for table in self._tables.values():
            table.settle()

    def see_to_indexes(self) -> None:
        """After the commit, which building an index would have to wait for."""
        for table in self._tables.values():
            table.see_to_index()

    def _extend(self, part: Derived, numbers: Ints, terms: int) -> None:
        changes = f"documents = documents + {len(numbers)}, terms = terms + {terms}, through = {int(numbers[-1])}"
        self._change("derived", part.key, changes)

    def _change(self, table: str, key: int, changes: str, wanted: str = "key") -> int:
        [value] = self._sql.one(f"UPDATE {table} SET {changes} WHERE key = {key} RETURNING {wanted}")
        self._refresh()
        return int(value)

    def _refresh(self) -> None:
        [self.state] = read_states(self._sql, self.state.name).values()
