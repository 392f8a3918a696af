"""The inverted index in SQLite. Unlike FTS5 it needs no tables for each collection, and keeps no removed term.

A segment is up to a few thousand documents that were written together, so a removal rewrites little. The rows are
indexed by shelf, a wider range of numbers, and then by term: a write changes only the last shelf's part of the index,
and a search looks once on each shelf.
"""

import functools
from collections.abc import Sequence

import numpy as np

from wordkin.arrays import Ints
from wordkin.collections.analyzer import Terms
from wordkin.collections.backend import Postings
from wordkin.collections.inverted_index import Occurrences, distinct_terms, postings_in
from wordkin.collections.sqlite.statements import LISTED, Sql, integers, listed

_SHELF = 32_768
_SEGMENT = 4_096
_ENTRIES = "group_concat(length(entries)), group_concat(hex(entries), '')"


class InvertedIndex:
    """`add` and `remove` give their documents' total length in terms."""

    def __init__(self, sql: Sql, key: int) -> None:
        self._sql, self._key = sql, key

    def frequencies(self, terms: Ints) -> dict[int, int]:
        rows = f"postings WHERE derived = ? AND shelf IN {LISTED} AND term IN {LISTED}"
        sums = f"(SELECT term, sum(documents) AS documents FROM {rows} GROUP BY term)"
        return dict(self._sql.rows("term, documents", sums, self._key, self._shelves, listed(terms)))

    def postings(self, term: int) -> Postings:
        rows = f"postings WHERE derived = ? AND shelf IN {LISTED} AND term = ?"
        query = f"SELECT group_concat(segment), {_ENTRIES} FROM {rows}"
        segments, sizes, digits = self._sql.one(query, self._key, self._shelves, term)
        return postings_in(integers(segments), integers(sizes), bytes.fromhex(digits or ""))

    def add(self, numbers: Ints, terms: Sequence[Terms]) -> int:
        # A search pays for each row, so a write is cut only where it must be.
        cuts = (numbers - numbers[0]) // _SEGMENT + numbers // _SHELF
        _, firsts, sizes = np.unique(cuts, return_index=True, return_counts=True)
        segments = np.repeat(numbers[firsts], sizes)
        occurrences, lengths, distinct = Occurrences.of(numbers, segments, terms)
        self._write(occurrences)
        rows = zip(numbers.tolist(), segments.tolist(), lengths, distinct, strict=True)
        self._sql.insert("terms", self._key, rows)
        return sum(lengths)

    def remove(self, numbers: Ints) -> int:
        own = f"terms WHERE derived = {self._key} AND number IN {LISTED}"
        columns = "segment, sum(length) AS length, group_concat(hex(terms), '') AS terms"
        removed = self._sql.rows("segment, length, terms", f"(SELECT {columns} FROM {own} GROUP BY 1)", listed(numbers))
        self._sql.delete(own, listed(numbers))
        for segment, _, terms in removed:
            source = f"postings WHERE derived = ? AND shelf = ? AND term IN {LISTED} AND segment = ?"
            given = self._key, segment // _SHELF, listed(distinct_terms([bytes.fromhex(terms)])), segment
            found, sizes, digits = self._sql.one(f"SELECT group_concat(term), {_ENTRIES} FROM {source}", *given)
            self._sql.delete(source, *given)
            packed = bytes.fromhex(digits or "")
            self._write(Occurrences.left_in(segment, integers(found), integers(sizes), packed, numbers))
        return sum(length for _, length, _ in removed)

    def _write(self, occurrences: Occurrences) -> None:
        self._sql.insert("postings", self._key, ((row[1] // _SHELF, *row) for row in occurrences.rows()))

    @functools.cached_property
    def _shelves(self) -> str:
        """The shelves that hold anything, found by stepping from each to the next."""
        following = "SELECT min(shelf) FROM postings WHERE derived = ?1 AND shelf > found"
        steps = f"SELECT -1 UNION ALL SELECT ({following}) FROM steps WHERE found NOTNULL"
        query = f"WITH RECURSIVE steps (found) AS ({steps}) SELECT json_group_array(found) FROM steps WHERE found >= 0"
        return str(self._sql.one(query, self._key)[0])
