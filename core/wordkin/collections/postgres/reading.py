"""Reading one collection within a transaction."""

from collections.abc import Sequence

import orjson

from wordkin.arrays import Floats, Ints
from wordkin.collections import allowance
from wordkin.collections.backend import Derived, Postings, State
from wordkin.collections.document import Document
from wordkin.collections.filters import Filter, Test, passing
from wordkin.collections.postgres.hnsw import IndexBuilder
from wordkin.collections.postgres.metadata import where
from wordkin.collections.postgres.postings import InvertedIndex
from wordkin.collections.postgres.schema import INDEXED_BYTES
from wordkin.collections.postgres.statements import LISTED, Sql, listed
from wordkin.collections.postgres.vector_table import VectorTable
from wordkin.collections.whitening import Whitening

_ID_START = f"substr(id, 1, {INDEXED_BYTES})"
_BYTES_PER_CHARACTER = 4
_SIZE = "length(id) + characters + length(metadata)"


def read_states(sql: Sql, name: str | None = None) -> dict[int, State]:
    derived = """
        SELECT coalesce(json_agg(json_build_array(key, kind, recipe, through, documents, terms) ORDER BY key), '[]')
        FROM derived WHERE collection = collections.key
    """
    query = f"SELECT key, name, model, documents, ({derived}) FROM collections"
    rows = sql.rows(query) if name is None else sql.rows(query + " WHERE name = %s", name)
    return {
        key: State(name, model, count, [Derived(*part) for part in parts]) for key, name, model, count, parts in rows
    }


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

    def page(self, after: str, limit: int) -> dict[str, int]:
        source = f"{self._documents} WHERE {_ID_START} >= %s AND id > %s ORDER BY {_ID_START}, id LIMIT %s"
        start = after.encode()
        rows = self._sql.rows(f"SELECT id, {_SIZE} FROM {source}", start[:INDEXED_BYTES], start, limit)
        return {id.decode(): size for id, size in rows}

    def following(self, number: int, limit: int, characters: int) -> Ints:
        before = "sum(characters) OVER (ORDER BY number) - characters AS before"
        rows = f"SELECT number, {before} FROM {self._documents} WHERE number > %s ORDER BY number LIMIT %s"
        return self._sql.numbers(f"({rows}) AS next WHERE before < %s", number, limit, characters)

    def frequencies(self, part: Derived, terms: Sequence[str]) -> dict[str, int]:
        return InvertedIndex(self._sql, part.key).frequencies(terms)

    def postings(self, part: Derived, term: str) -> Postings:
        return InvertedIndex(self._sql, part.key).postings(term)

    def whitening(self, part: Derived) -> Whitening:
        return self._table(part).whitening

    def vectors(self, part: Derived, numbers: Ints) -> tuple[Ints, Floats]:
        return self._table(part).vectors(numbers)

    def nearest(self, part: Derived, query: Floats, count: int, among: Ints | None) -> tuple[Ints, Floats]:
        return self._table(part).nearest(query, count, among, part.documents)

    def _table(self, part: Derived) -> VectorTable:
        return self._tables.setdefault(part.key, VectorTable(self._sql, self._builder, part.key))

    def _tested(self, test: Test) -> Ints:
        clause, parameters = where(test)
        return self._sql.numbers(f"fields_{self._key} WHERE {clause}", *parameters)
