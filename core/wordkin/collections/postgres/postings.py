"""The inverted index in PostgreSQL, whose own text search gives neither the counts nor the lengths that BM25 needs.

A segment is a fixed block of numbers. A write adds rows, and a removal rewrites those of its documents' terms.
"""

from collections.abc import Sequence

import numpy as np

from wordkin.arrays import Ints
from wordkin.collections.analyzer import Terms
from wordkin.collections.backend import Postings
from wordkin.collections.inverted_index import Occurrences, distinct_terms, postings_in
from wordkin.collections.postgres.statements import LISTED, Sql, listed

_BLOCK = 1_024
_HEAD = np.dtype([("block", ">i8"), ("bytes", ">i4")])


class InvertedIndex:
    """`add` and `remove` give their documents' total length in terms."""

    def __init__(self, sql: Sql, key: int) -> None:
        self._sql, self._terms, self._postings = sql, f"terms_{key}", f"postings_{key}"

    def frequencies(self, terms: Ints) -> dict[int, int]:
        query = f"SELECT term, sum(documents) FROM {self._postings} WHERE term = {LISTED} GROUP BY term"
        return dict(self._sql.rows(query, listed(terms)))

    def postings(self, term: int) -> Postings:
        columns = "string_agg(int8send(block) || int4send(length(entries)), ''), string_agg(entries, '')"
        packed = self._sql.one(f"SELECT {columns} FROM {self._postings} WHERE term = %s", term)
        heads = np.frombuffer(packed[0] or b"", _HEAD)
        return postings_in(heads["block"] * _BLOCK, heads["bytes"], packed[1] or b"")

    def add(self, numbers: Ints, terms: Sequence[Terms]) -> int:
        occurrences, lengths, distinct = Occurrences.of(numbers, numbers // _BLOCK * _BLOCK, terms)
        self._write(occurrences)
        self._sql.insert(self._terms, "int8 int4 bytea", zip(numbers.tolist(), lengths, distinct, strict=True))
        return sum(lengths)

    def remove(self, numbers: Ints) -> int:
        removal = f"DELETE FROM {self._terms} WHERE number = {LISTED} RETURNING number, length, terms"
        removed = self._sql.rows(removal, listed(numbers))
        by_block: dict[int, list[bytes]] = {}
        for number, _, terms in removed:
            by_block.setdefault(number // _BLOCK, []).append(terms)
        for block, packed in by_block.items():
            removal = f"DELETE FROM {self._postings} WHERE term = {LISTED} AND block = %s RETURNING term, entries"
            if rows := self._sql.rows(removal, listed(distinct_terms(packed)), block):
                terms, parts = zip(*rows, strict=True)
                sizes = np.array(list(map(len, parts)))
                self._write(Occurrences.left_in(block * _BLOCK, np.array(terms), sizes, b"".join(parts), numbers))
        return sum(length for _, length, _ in removed)

    def _write(self, occurrences: Occurrences) -> None:
        rows = ((term, segment // _BLOCK, *rest) for term, segment, *rest in occurrences.rows())
        self._sql.insert(self._postings, "int8 int8 int4 bytea", rows)
