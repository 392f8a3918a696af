"""The layout of the inverted index, which both stores keep in plain tables. It can never change within a format.

A row of postings holds one term's occurrences in one segment, which is some documents with close numbers. Each document
also lists its distinct terms, so that removing it can find those rows and rewrite them without it.
"""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Ints
from wordkin.collections.analyzer import Terms
from wordkin.collections.backend import Postings

LONGEST = 65_535
"""A document with more content terms counts as having this many."""

_ENTRY = np.dtype([("offset", "<u2"), ("length", "<u2"), ("place", "<u4")])


def hash64(text: str) -> int:
    """Hash a term or key for storage, since it may be too long for a database's index entry."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def distinct_terms(listed: Sequence[bytes]) -> Ints:
    """Unite the lists of distinct terms that `Occurrences.of` made."""
    return np.unique(np.frombuffer(b"".join(listed), "<i8"))


def postings_in(segments: Ints, sizes: Ints, packed: bytes) -> Postings:
    """Decode one term's rows, given each row's segment and size in bytes, and their entries end to end."""
    entries = np.frombuffer(packed, _ENTRY)
    numbers = np.repeat(segments, sizes // _ENTRY.itemsize) + entries["offset"]
    found = Postings(numbers, entries["place"].astype(np.int64), entries["length"].astype(np.int64))
    return found.where(np.argsort(numbers, kind="stable")) if (numbers[1:] < numbers[:-1]).any() else found


class Occurrences(NamedTuple):
    """One entry for each occurrence of a term. A segment goes by the number from which its documents' offsets count."""

    terms: Ints
    segments: Ints
    entries: NDArray[np.void]

    @classmethod
    def of(cls, numbers: Ints, segments: Ints, terms: Sequence[Terms]) -> tuple[Self, list[int], list[bytes]]:
        """The occurrences in some documents, with each document's length and its distinct terms."""
        written = [held.terms for held in terms]
        known = {term: hash64(term) for term in set(chain.from_iterable(written))}
        hashes = np.fromiter(map(known.__getitem__, chain.from_iterable(written)), np.int64)
        sizes, lengths = list(map(len, written)), [min(held.length, LONGEST) for held in terms]
        entries = np.empty(len(hashes), _ENTRY)
        entries["offset"], entries["length"] = np.repeat(numbers - segments, sizes), np.repeat(lengths, sizes)
        entries["place"] = np.fromiter(chain.from_iterable(held.places for held in terms), np.uint32, len(hashes))
        distinct = [np.array([known[term] for term in dict.fromkeys(own)], "<i8").tobytes() for own in written]
        return cls(hashes, np.repeat(segments, sizes), entries), lengths, distinct

    @classmethod
    def left_in(cls, segment: int, terms: Ints, sizes: Ints, packed: bytes, removed: Ints) -> Self:
        """Decode some rows of one segment, leaving out the `removed` documents."""
        entries = np.frombuffer(packed, _ENTRY)
        kept = ~np.isin(entries["offset"], removed - segment)
        return cls(np.repeat(terms, sizes // _ENTRY.itemsize)[kept], np.full(kept.sum(), segment), entries[kept])

    def rows(self) -> Iterator[tuple[int, int, int, bytes]]:
        """Group into rows of term, segment, number of documents and entries."""
        if not len(self.entries):
            return iter(())
        order = np.lexsort((self.terms, self.segments))
        terms, segments, entries = self.terms[order], self.segments[order], self.entries[order]
        new_row = np.r_[True, (terms[1:] != terms[:-1]) | (segments[1:] != segments[:-1])]
        new_document, starts = new_row | np.r_[True, np.diff(entries["offset"]) != 0], np.flatnonzero(new_row)
        documents, packed = np.add.reduceat(new_document.astype(np.int64), starts), entries.tobytes()
        parts = (packed[start:end] for start, end in pairwise([*(starts * _ENTRY.itemsize).tolist(), len(packed)]))
        return zip(terms[starts].tolist(), segments[starts].tolist(), documents.tolist(), parts, strict=True)
