"""An inverted index of our own, since BM25 needs the counts and lengths that PostgreSQL's text search does not give.

A row holds a term's occurrences in some documents of one block of numbers. A write adds rows, and a removal
rewrites those of its documents' terms and blocks.
"""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Ints
from wordkin.collections.backend import LONGEST, Postings
from wordkin.collections.postgres.statements import LISTED, Sql, hashed, listed
from wordkin.collections.terms import Terms

_BLOCK = 1_024
_ENTRY = np.dtype([("offset", "<u2"), ("length", "<u2"), ("place", "<u4")])
_HEAD = np.dtype([("block", ">i8"), ("bytes", ">i4")])


class InvertedIndex:
    def __init__(self, sql: Sql, key: int) -> None:
        self._sql, self._terms, self._postings = sql, f"terms_{key}", f"postings_{key}"

    def frequencies(self, terms: Sequence[str]) -> dict[str, int]:
        hashes = np.array(list(map(hashed, terms)), np.int64)
        query = f"SELECT term, sum(documents) FROM {self._postings} WHERE term = {LISTED} GROUP BY term"
        found = dict(self._sql.rows(query, listed(hashes)))
        return {term: found[own] for term, own in zip(terms, hashes.tolist(), strict=True) if own in found}

    def postings(self, term: str) -> Postings:
        columns = "string_agg(int8send(block) || int4send(length(entries)), ''), string_agg(entries, '')"
        packed = self._sql.one(f"SELECT {columns} FROM {self._postings} WHERE term = %s", hashed(term))
        heads, entries = np.frombuffer(packed[0] or b"", _HEAD), np.frombuffer(packed[1] or b"", _ENTRY)
        numbers = np.repeat(heads["block"] * _BLOCK, heads["bytes"] // _ENTRY.itemsize) + entries["offset"]
        order = np.argsort(numbers, kind="stable")
        return Postings(numbers[order], *(entries[name][order].astype(np.int64) for name in ("place", "length")))

    def add(self, numbers: Ints, terms: Sequence[Terms]) -> int:
        """Gives the documents' lengths together."""
        written = [held.content + held.stops for held in terms]
        known = {term: hashed(term) for term in set(chain.from_iterable(written))}
        hashes, sizes = (
            np.fromiter(map(known.__getitem__, chain.from_iterable(written)), np.int64),
            list(map(len, written)),
        )
        lengths, starts = [min(len(held.content), LONGEST) for held in terms], np.cumsum([0, *sizes])
        entries = np.empty(len(hashes), _ENTRY)
        blocks, entries["offset"] = np.divmod(np.repeat(numbers, sizes), _BLOCK)
        entries["length"], entries["place"] = (
            np.repeat(lengths, sizes),
            np.arange(len(hashes)) - np.repeat(starts[:-1], sizes),
        )
        self._write(hashes, blocks, entries)
        distinct = (np.unique(hashes[start:end]).astype("<i8").tobytes() for start, end in pairwise(starts))
        self._sql.insert(self._terms, "int8 int4 bytea", zip(numbers.tolist(), lengths, distinct, strict=True))
        return sum(lengths)

    def remove(self, numbers: Ints) -> int:
        """Gives the documents' lengths together."""
        removal = f"DELETE FROM {self._terms} WHERE number = {LISTED} RETURNING number, length, terms"
        removed = self._sql.rows(removal, listed(numbers))
        by_block: dict[int, list[bytes]] = {}
        for number, _, terms in removed:
            by_block.setdefault(number // _BLOCK, []).append(terms)
        for block, packed in by_block.items():
            removal = f"DELETE FROM {self._postings} WHERE term = {LISTED} AND block = %s RETURNING term, entries"
            if rows := self._sql.rows(removal, listed(np.unique(np.frombuffer(b"".join(packed), "<i8"))), block):
                terms, parts = zip(*rows, strict=True)
                entries = np.frombuffer(b"".join(parts), _ENTRY)
                hashes = np.repeat(terms, [len(part) // _ENTRY.itemsize for part in parts])
                kept = ~np.isin(entries["offset"], numbers - block * _BLOCK)
                self._write(hashes[kept], np.full(kept.sum(), block), entries[kept])
        return sum(length for _, length, _ in removed)

    def _write(self, hashes: Ints, blocks: Ints, entries: NDArray[np.void]) -> None:
        """A document's entries come together, in order of place."""
        if not len(entries):
            return
        order = np.lexsort((blocks, hashes))
        hashes, blocks, entries = hashes[order], blocks[order], entries[order]
        new_row = np.r_[True, (hashes[1:] != hashes[:-1]) | (blocks[1:] != blocks[:-1])]
        new_document, starts = new_row | np.r_[True, np.diff(entries["offset"]) != 0], np.flatnonzero(new_row)
        documents, packed = np.add.reduceat(new_document.astype(np.int64), starts), entries.tobytes()
        parts = (packed[start:end] for start, end in pairwise([*(starts * _ENTRY.itemsize).tolist(), len(packed)]))
        rows = zip(hashes[starts].tolist(), blocks[starts].tolist(), documents.tolist(), parts, strict=True)
        self._sql.insert(self._postings, "int8 int8 int4 bytea", rows)
