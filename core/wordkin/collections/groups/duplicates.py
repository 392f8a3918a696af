"""Finding near-duplicates: MinHash proposes pairs, their words decide, and groups grow around their first text."""

import hashlib
import math
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress

import numpy as np

from wordkin.arrays import Bytes, Ints, row_blocks
from wordkin.collections.backend import Reader, spend
from wordkin.collections.groups.boilerplate import RUN, Boilerplate
from wordkin.collections.groups.similarity import Text, Words, similarity
from wordkin.collections.results import DuplicateGroup, Duplicates
from wordkin.text.folding import folded

DEFAULT_THRESHOLD = 0.9
EXCERPT_CHARACTERS = 200
# A few edits spoil many pairs of words, so texts are compared if they have this share of the threshold in common.
_PAIRS_IN_COMMON = 0.25
_HASHES = 128
_ORDERS = 64
_NEIGHBOURS = 4
_MULTIPLIERS = np.random.default_rng(0).integers(2**32, size=_HASHES, dtype=np.uint32) | 1


def find_duplicates(reader: Reader, numbers: Ints, threshold: float, limit: int | None) -> Duplicates:
    # Any number of exact copies are compared once.
    copies: defaultdict[bytes, list[tuple[int, str]]] = defaultdict(list)
    texts, excerpts = [], []
    for number, document in reader.streamed(numbers):
        text = Text.of(document.text)
        key = hashlib.blake2b(b" ".join(" ".join(text).encode().split()), digest_size=16).digest()
        if key not in copies:
            texts.append(text)
            excerpts.append(document.text[:EXCERPT_CHARACTERS])
        copies[key].append((number, document.id))
    by_row, groups = list(copies.values()), []
    for rows, least in _groups(texts, threshold):
        ids = [id for _, id in sorted(copy for row in rows for copy in by_row[row])]
        if len(ids) > 1:
            groups.append(DuplicateGroup(ids, math.floor(least * 1_000) / 1_000, excerpts[rows[0]]))
    groups.sort(key=lambda group: -len(group.ids))
    spend(sum(sum(map(len, group.ids)) + len(group.excerpt) for group in groups[:limit]))
    return Duplicates(groups[:limit], len(groups), len(numbers), sum(len(group.ids) - 1 for group in groups))


def _groups(texts: list[Text], threshold: float) -> Iterator[tuple[list[int], float]]:
    """Give each group's rows, and the least similarity of any to the first.

    A member brings its neighbours as candidates, but each must be like the first, so unlike texts are never chained.
    """
    boilerplate = Boilerplate(map(Text.words, texts))
    texts = [text.without_footer(boilerplate) for text in texts]
    neighbours = _neighbours(texts, boilerplate, _PAIRS_IN_COMMON * threshold)
    taken = [False] * len(texts)
    for first in (row for row in range(len(texts)) if not taken[row]):
        taken[first] = True
        rows, least, tried, leaders = [first], 1.0, set[int](), [texts[first]]
        for row in (row for member in rows for row in neighbours[member] if not taken[row] and row not in tried):
            tried.add(row)
            alike = [similarity(leader, texts[row], boilerplate, threshold) for leader in leaders]
            if min(alike) >= threshold:
                taken[row], least = True, min(least, alike[0])
                rows.append(row)
                # "ban" may stand for "bán" or for "bàn", but not for both.
                if texts[row].has_accents() and not leaders[-1].has_accents():
                    leaders.append(texts[row])
        yield rows, least


def _neighbours(texts: list[Text], boilerplate: Boilerplate, least: float) -> list[list[int]]:
    """For each text, the few that share the most pairs of words with it, and any that count it among their own few."""
    owners, signatures = [], bytearray()
    for row, words in enumerate(map(Text.words, texts)):
        most = boilerplate.holders(words).max()
        # A long footer would drown a short request. But a few rare words may be only the typos in a form letter.
        rare = list(compress(words, ~boilerplate.repeated(words, max(2, math.sqrt(most))))) if most > 2 else []
        for version in filter(None, [rare] if len(rare) >= 3 * RUN else [words, rare]):
            owners.append(row)
            signatures += _signature(version)
    found: list[list[int]] = [[] for _ in texts]
    for one, other in _likely_pairs(np.frombuffer(signatures, np.uint8).reshape(-1, _HASHES), least):
        found[owners[one]].append(owners[other])
        found[owners[other]].append(owners[one])
    return found


def _signature(words: Words) -> bytes:
    """MinHash: two signatures agree in about the share of their pairs of words that the texts have in common."""
    hashes = np.fromiter(map(zlib.crc32, folded(" ".join(words)).encode().split(b" ")), np.uint32)
    pairs = np.convolve(hashes, _MULTIPLIERS[:2])
    least = np.min([(pairs[block, None] * _MULTIPLIERS).min(0) for block in row_blocks(len(pairs), _HASHES)], axis=0)
    return bytes((least >> 8).astype(np.uint8))


def _likely_pairs(rows: Bytes, least: float) -> Iterator[tuple[int, int]]:
    """Pair each row with the few that agree with it most, and in at least that share of columns.

    Alike rows tend to be neighbours when sorted by some of their columns, so the rows are sorted in many such orders.
    Unlike buckets, neighbours are no more work where thousands of texts are alike.
    """
    # Agreement in the high bits and the other row in the low ones, so that the greatest are the best.
    best = np.zeros((len(rows), _NEIGHBOURS), np.int64)
    for columns in np.random.default_rng(0).random((_ORDERS, _HASHES)).argsort(axis=1)[:, :8]:
        order = np.argsort(np.ascontiguousarray(rows[:, columns]).view(">u8").ravel(), kind="stable")
        for block in row_blocks(len(rows) - 1, _HASHES):
            before, after = order[:-1][block], order[1:][block]
            agreeing = (rows[before] == rows[after]).sum(axis=1, dtype=np.uint8).astype(np.int64)
            near = agreeing >= max(least * _HASHES, 1)
            for one, other in ((before[near], after[near]), (after[near], before[near])):
                offers = agreeing[near] << 32 | other
                better = (offers > best[one, 0]) & (offers[:, None] != best[one]).all(axis=1)
                best[one[better], 0] = offers[better]
                best[one[better]] = np.sort(best[one[better]])
    return zip(np.nonzero(best)[0].tolist(), (best[best > 0] & 0xFFFFFFFF).tolist(), strict=True)
