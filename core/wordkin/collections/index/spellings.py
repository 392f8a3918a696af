"""Finding, among the words of some segments, those that are spelt nearly like a given one, or that begin with it."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from wordkin import lazy
from wordkin.arrays import Ids, Ints, Keys, starts_of
from wordkin.collections.analyzer import STOP_MARK

rapidfuzz = lazy.module("rapidfuzz")

_MIXING = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_HEAD = 8
"""So many of a spelling's first letters fit in one number, with a byte each."""


class Spellings:
    """`text` has a spelling on each line. The first lines are the terms, and line i is a spelling of term owners[i]."""

    def __init__(self, text: str, owners: Ints, counts: Ints) -> None:
        self._text, self.owners, self.counts = text, owners, counts
        codes = _codes(text)
        self._starts = np.flatnonzero(codes == ord("\n")).astype(np.int32)
        sizes = (np.diff(self._starts) - 1).astype(np.uint8)
        self._by_size = np.argsort(sizes, kind="stable").astype(np.int32)
        self._first_of_size = starts_of(np.bincount(sizes))
        self._signatures = _signatures(codes, self._starts).take(self._by_size)
        heads = _heads(codes, self._starts[:-1])
        self._by_head = np.argsort(heads).astype(np.int32)
        self._heads = heads.take(self._by_head)

    def maybe_near(self, size: int, signature: np.uint64, edits: int) -> Ints:
        """An edit takes away at most two pairs of letters, and brings at most two."""
        start, end = self._first_of_size.take([max(size - edits, 1), size + edits + 1], mode="clip")
        others, least = self._signatures[start:end], max(int(signature).bit_count() - 2 * edits, 0)
        rows = (np.bitwise_count(others & signature) >= least).nonzero()[0]
        lines: Ints = self._by_size[start + rows[np.bitwise_count(others.take(rows) & ~signature) <= 2 * edits]]
        return lines

    def commonest(self, heads: Keys, most: int) -> Ints:
        """Of the lines whose heads lie in a range."""
        lines = self._by_head[slice(*self._heads.searchsorted(heads))]
        if len(lines) > most:
            lines = lines.take(np.argpartition(self.counts.take(self.owners.take(lines)), -most)[-most:])
        return lines

    def lines(self, lines: Ints) -> list[str]:
        spans = zip(self._starts.take(lines).tolist(), self._starts[1:].take(lines).tolist(), strict=True)
        return [self._text[start : end - 1] for start, end in spans]


def near(segments: Iterable[Spellings], word: str, edits: int) -> list[tuple[str, str]]:
    """Each spelling within so many edits of a word, with its term. A swap of two neighbours is one edit."""
    [signature] = _signatures(_codes(word + "\n"), np.array([0, len(word) + 1]))
    distance, found = rapidfuzz.distance.OSA.distance, set[tuple[str, str]]()
    for segment in segments:
        lines = segment.maybe_near(len(word), signature, edits)
        close = rapidfuzz.process.extract(word, segment.lines(lines), scorer=distance, score_cutoff=edits, limit=None)
        if close:
            terms = segment.lines(segment.owners.take(lines.take([at for _, _, at in close])))
            found.update(zip([spelling for spelling, _, _ in close], terms, strict=True))
    return sorted(found)


def completions(segments: Iterable[Spellings], prefix: str, most: int) -> dict[str, int]:
    """The commonest terms that have a spelling with this beginning, and about how many postings each has."""
    [first] = _heads(_codes(prefix), np.zeros(1, np.intp)).tolist()
    heads = np.array([first, min(first + 256 ** max(_HEAD - len(prefix), 0), 2**64 - 1)], np.uint64)
    counts = Counter[str]()
    for segment in segments:
        # A term may have several spellings.
        lines = segment.commonest(heads, 2 * most)
        fitting = [spelling.startswith(prefix) for spelling in segment.lines(lines)]
        owners = np.unique(segment.owners.take(lines[fitting]))
        counts.update(dict(zip(segment.lines(owners), segment.counts.take(owners).tolist(), strict=True)))
    ranked = sorted((-count, term) for term, count in counts.items() if term and term[0] != STOP_MARK)
    return {term: -count for count, term in ranked[:most]}


def _codes(text: str) -> Ids:
    """The code points, after a line feed. So the line that begins at text[i] follows codes[i]."""
    return np.frombuffer(f"\n{text}".encode("utf-32-le"), "<u4")


def _signatures(codes: Ids, starts: Ints) -> Keys:
    """For each line, a bit for each pair of neighbours in it, in either order. Its two ends count as letters."""
    before, after = codes[:-1].astype(np.uint64), codes[1:]
    bits = (before * after * _MIXING[0] + (before + after) * _MIXING[1]) >> np.uint64(58)
    return np.bitwise_or.reduceat(np.uint64(1) << bits, starts[:-1])


def _heads(codes: Ids, starts: Ints) -> Keys:
    low = codes[1:].astype(np.uint8).tobytes() + bytes(_HEAD)
    return np.ndarray(len(low) - _HEAD + 1, ">u8", low, strides=(1,))[starts].astype(np.uint64)
