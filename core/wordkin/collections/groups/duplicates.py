"""Finding near-duplicates: MinHash proposes pairs, their wording decides, and groups grow around their first text."""

import hashlib
import math
from collections.abc import Iterator

import numpy as np

from wordkin.arrays import Ints
from wordkin.collections import allowance
from wordkin.collections.backend import Reader
from wordkin.collections.document import Document
from wordkin.collections.groups.minhash import Neighbours, signatures
from wordkin.collections.groups.similarity import blanks_in, similarity
from wordkin.collections.groups.wording import Words, wording
from wordkin.collections.results import DuplicateGroup, Duplicates

DEFAULT_THRESHOLD = 0.9
EXCERPT_CHARACTERS = 200
# A few edits spoil many shingles, so a pair is compared if it has this share of the threshold in common.
_SHINGLES_IN_COMMON = 0.4
_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 1_000, 2_000_000
_KEPT_CHARACTERS = 100_000_000
# Texts that are read only to be compared are not charged to the allowance, which takes a length to cut them to.
_WHOLE = 500_000_000


def find_duplicates(reader: Reader, numbers: Ints, threshold: float, limit: int | None) -> Duplicates:
    if not len(numbers):
        return Duplicates([], 0, 0, 0)
    texts = _DistinctTexts(reader, numbers)
    found = [
        (sorted(copy for row in rows for copy in texts.copies[row]), least)
        for rows, least in _groups(texts, threshold)
        if len(rows) > 1 or len(texts.copies[rows[0]]) > 1
    ]
    found.sort(key=lambda group: -len(group[0]))
    shown = found[:limit]
    firsts = np.sort(np.array([copies[0][0] for copies, _ in shown], np.int64))
    excerpts = {number: held.text for batch in _read(reader, firsts, EXCERPT_CHARACTERS) for number, held in batch}
    allowance.spend(lambda: sum(len(id) for copies, _ in shown for _, id in copies) + sum(map(len, excerpts.values())))
    groups = [
        DuplicateGroup([id for _, id in copies], math.floor(least * 1_000) / 1_000, excerpts[copies[0][0]])
        for copies, least in shown
    ]
    return Duplicates(groups, len(found), len(numbers), sum(len(copies) - 1 for copies, _ in found))


class _DistinctTexts:
    """A row for each distinct wording, in the order stored, so that any number of exact copies are compared once."""

    def __init__(self, reader: Reader, numbers: Ints) -> None:
        self._reader = reader
        self.copies: list[list[tuple[int, str]]] = []
        """The number and id of each document that has a row's wording."""
        self._kept: list[str] = []
        rows: dict[bytes, int] = {}
        signed, characters = [], 0
        for batch in _read(reader, numbers, _WHOLE):
            new = []
            for number, document in batch:
                plain = wording(document.text)
                row = rows.setdefault(hashlib.blake2b(plain.encode(), digest_size=16).digest(), len(rows))
                if row == len(self.copies):
                    self.copies.append([])
                    new.append(plain)
                self.copies[row].append((number, document.id))
            signed.append(signatures(new))
            if (characters := characters + sum(map(len, new))) <= _KEPT_CHARACTERS:
                self._kept += new
        self.signatures = np.concatenate(signed)

    def words(self, row: int) -> Words:
        """Texts past those that are kept in memory are read again."""
        if row < len(self._kept):
            return self._kept[row].split()
        [document] = self._reader.documents(np.array([self.copies[row][0][0]]), _WHOLE).values()
        return wording(document.text).split()


def _groups(texts: _DistinctTexts, threshold: float) -> Iterator[tuple[list[int], float]]:
    """Give each group's rows, and the least similarity of any to the first.

    A member brings its neighbours as candidates, but each must be like the first, so unlike texts are never chained.
    """
    neighbours = Neighbours(texts.signatures, _SHINGLES_IN_COMMON * threshold)
    taken = [False] * len(texts.copies)
    for first in range(len(taken)):
        if taken[first]:
            continue
        taken[first] = True
        rows, least, tried, blanks = [first], 1.0, set[int](), None
        words = texts.words(first) if neighbours[first] else []
        for row in (row for member in rows for row in neighbours[member] if not taken[row] and row not in tried):
            tried.add(row)
            other = texts.words(row)
            alike = similarity(words, other, blanks or (), threshold)
            # Blanks only lower a similarity, so they are not looked for until one is high enough.
            if alike >= threshold and blanks is None:
                blanks = blanks_in(words, map(texts.words, neighbours[first]))
                alike = similarity(words, other, blanks, threshold) if blanks else alike
            if alike >= threshold:
                taken[row], least = True, min(least, alike)
                rows.append(row)
        yield rows, least


def _read(reader: Reader, numbers: Ints, longest: int) -> Iterator[list[tuple[int, Document]]]:
    """Read documents in batches of a bounded size, however long each is."""
    while len(numbers):
        last = reader.following(int(numbers[0]) - 1, _BATCH_DOCUMENTS, _BATCH_CHARACTERS)[-1]
        batch, numbers = np.split(numbers, [int(np.searchsorted(numbers, last, "right"))])
        yield list(reader.documents(batch, longest).items())
