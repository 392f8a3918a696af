"""The embeddings of one model version, and finding the nearest among them with pgvector.

Beside each vector lies its direction under the whitening of some earlier moment, by which candidates are found.
While a collection is small, that whitening is renewed each time the collection has doubled, and every row is compared.
Once it is large, it is renewed a last time and the directions get an HNSW index.
"""

import functools
import struct

import numpy as np

from wordkin.arrays import Doubles, Floats, Ints
from wordkin.collections.postgres.hnsw import IndexBuilder
from wordkin.collections.postgres.statements import LISTED, NUMBERS, Sql, integers, listed
from wordkin.collections.whitening import Whitening, moments_of, summed_moments

SCANNED_UP_TO = 20_000

_WIDEST = 4_000
"""pgvector indexes no more dimensions. A whitening's last axes are kept: documents differ most along them."""
_ROWS_AT_ONCE = 8_192
_PACKED = f"{NUMBERS}, string_agg(vector, '')"
# Asking for twice as many makes up for the halved precision and the older whitening.
_PROPOSED_PER_WANTED = 2
_EFFORT = (200, 1_000)


class VectorTable:
    def __init__(self, sql: Sql, builder: IndexBuilder, key: int) -> None:
        self._sql, self._builder, self._key, self._table = sql, builder, key, f"vectors_{key}"
        self._indexed_dim = 0
        """`rewhiten` sets it if the table is large enough to need an index."""

    @functools.cached_property
    def whitening(self) -> Whitening:
        """The whitening as it was when this transaction first asked."""
        return Whitening.of(self._column("moments"))

    def vectors(self, numbers: Ints) -> tuple[Ints, Floats]:
        return self._read(f"number = {LISTED}", listed(numbers))

    def nearest(self, query: Floats, count: int, among: Ints | None, documents: int) -> tuple[Ints, Floats]:
        direction = Whitening.of(self._column("frame")).directions(query)[-_WIDEST:]
        test, given = ("direction IS NOT NULL", []) if among is None else (f"number = {LISTED}", [listed(among)])
        asked = _PROPOSED_PER_WANTED * count

        def nearest_by(column: str) -> tuple[Ints, Floats]:
            literal = str(direction.round(5).astype(np.float64).tolist())
            return self._read(f"{test} ORDER BY {column} <#> %s::halfvec LIMIT %s", *given, literal, asked)

        if (documents if among is None else len(among)) > SCANNED_UP_TO:
            self._builder.ensure(self._key, len(direction))
            effort = min(max(asked, _EFFORT[0]), _EFFORT[1])
            self._sql.run(f"SET LOCAL hnsw.ef_search = {effort}; SET LOCAL hnsw.iterative_scan = relaxed_order")
            # The index gives up after a while, where the filter's documents are all far from the query.
            if len((found := nearest_by(f"direction::halfvec({len(direction)})"))[0]) == asked:
                return found
        return nearest_by("direction")

    def add(self, numbers: Ints, vectors: Floats) -> None:
        self._write(numbers, vectors, self._column("frame"))
        self._add_moments(moments_of(vectors))

    def remove(self, numbers: Ints) -> None:
        self._add_moments(-moments_of(self.vectors(numbers)[1]))
        self._sql.run(f"DELETE FROM {self._table} WHERE number = {LISTED}", listed(numbers))

    def rewhiten(self) -> None:
        """Renew the whitening if it is due. This ends a write, so that a large one is whitened once."""
        columns = "documents, framed_documents, through - framed_through"
        documents, framed, added = self._sql.one(f"SELECT {columns} FROM derived WHERE key = %s", self._key)
        if documents > SCANNED_UP_TO:
            self._indexed_dim = min(len(self.whitening.mean), _WIDEST)
        changed = added + max(framed - documents, 0)
        if framed > SCANNED_UP_TO or (changed <= framed and documents <= SCANNED_UP_TO):
            return
        moments, last = self._column("moments"), 0
        while len((block := self._read("number > %s ORDER BY number LIMIT %s", last, _ROWS_AT_ONCE))[0]):
            after, last = last, int(block[0][-1])
            self._sql.run(f"DELETE FROM {self._table} WHERE number > %s AND number <= %s", after, last)
            self._write(*block, moments)
        changes = "frame = moments, framed_documents = documents, framed_through = through"
        self._sql.run(f"UPDATE derived SET {changes} WHERE key = %s", self._key)

    def ensure_index(self) -> None:
        if self._indexed_dim:
            self._builder.ensure(self._key, self._indexed_dim)

    def _read(self, test: str, *parameters: object) -> tuple[Ints, Floats]:
        rows = f"SELECT number, vector FROM {self._table} WHERE {test}"
        packed, values = self._sql.one(f"SELECT {_PACKED} FROM ({rows}) AS found", *parameters)
        order = np.argsort(numbers := integers(packed))
        vectors = np.frombuffer(values or b"", "<f4").reshape(len(numbers), -1 if values else len(self.whitening.mean))
        return numbers[order], vectors[order]

    def _write(self, numbers: Ints, vectors: Floats, moments: bytes) -> None:
        """A direction is sent in halfvec's own layout: its length, two spare bytes, and big-endian halves."""
        directions = Whitening.of(moments).directions(vectors)[:, -_WIDEST:] if moments else np.zeros((len(vectors), 0))
        head = struct.pack(">hh", directions.shape[1], 0)
        halves = (head + row.tobytes() if row.any() else None for row in directions.astype(">f2"))
        rows = zip(numbers.tolist(), halves, map(bytes, vectors.astype("<f4")), strict=True)
        self._sql.insert(self._table, "int8 bytea bytea", rows)

    def _add_moments(self, change: Doubles) -> None:
        sums = summed_moments(self._column("moments"), change)
        self._sql.run("UPDATE derived SET moments = %s WHERE key = %s", sums, self._key)

    def _column(self, name: str) -> bytes:
        return bytes(self._sql.one(f"SELECT {name} FROM derived WHERE key = %s", self._key)[0] or b"")
