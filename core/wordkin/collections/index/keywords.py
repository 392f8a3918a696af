"""The inverted index: for each term, where it stands in the documents and how it is spelt there.

A segment lays its documents' words end to end in slots. An entry of 32 bits is a slot and its word's fingerprint.

It also lists its terms and their spellings, for mending queries. A spelling's key is its term and its fingerprint, and
it is listed only if all the entries with that key are its own. So it is known when its last document has gone.
"""

import functools
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordkin.collections.analyzer import SPELLING, STOP_MARK, Analyzer
from wordkin.collections.backend import Listing, Reader, State
from wordkin.collections.index.segments import Arrays, Segment
from wordkin.support import lazy
from wordkin.support.arrays import Bools, Bytes, Ids, Ints, Keys, batch_slices, distinct, rows_of, starts_of
from wordkin.support.cores import in_order
from wordkin.support.loops import Gate, Loop, prefetch
from wordkin.text.folding import folded
from wordkin.text.interning import Interner
from wordkin.text.markup import masked
from wordkin.text.tokenizer import LONGEST_WORD

rapidfuzz = lazy.module("rapidfuzz")

_MIXING = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_HEAD = 8
"""So many of a spelling's first letters fit in one number, with a byte each."""

FINGERPRINT_BITS, POSITION_BITS = 10, 20
NUMBER_SHIFT = FINGERPRINT_BITS + POSITION_BITS

_LAST_POSITION = 2**POSITION_BITS - 1
"""Past a text's first million words, their order is not kept."""
_LONGEST = 65_535
"""A document with more content words counts as having this many."""
_SLOTS, _DOCUMENTS = 2**22, 2**16
"""The most in a segment."""
_BLOCK_BITS = 4
"""Each document takes whole blocks of 16 slots, so that a small table gives a slot's document."""
_BLOCK_SHIFT = FINGERPRINT_BITS + _BLOCK_BITS
"""From an entry to its block."""
_AHEAD = 48
_BEGINS_WORD, _IS_CONTENT = 1 << FINGERPRINT_BITS, 2 << FINGERPRINT_BITS
_BATCH_CHARACTERS, _CHARACTERS_PER_TEXT = 2**19, 64
_MOST_STRINGS = 1_000_000
_SECONDS_PER_CHARACTER, _SECONDS_PER_POSTING = 2e-8, 3e-6
"""What the compiled loops save."""

_interning = Gate()


class Spellings:
    """A segment's spellings, to be found by a near one or by their beginning.

    `text` has one on each line. The first lines are the terms, and line i is a spelling of term owners[i].
    """

    def __init__(self, text: str, owners: Ints, counts: Ints) -> None:
        self._text = text
        self.owners = owners
        self.counts = counts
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
        """The lines that may be so near to a word. An edit takes away at most two pairs of letters, and brings two."""
        start, end = self._first_of_size.take([max(size - edits, 1), size + edits + 1], mode="clip")
        others = self._signatures[start:end]
        least = max(int(signature).bit_count() - 2 * edits, 0)
        rows = (np.bitwise_count(others & signature) >= least).nonzero()[0]
        lines: Ints = self._by_size[start + rows[np.bitwise_count(others.take(rows) & ~signature) <= 2 * edits]]
        return lines

    def commonest(self, heads: Keys, most: int) -> Ints:
        """The `most` commonest of the lines whose first letters lie in a range."""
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
    distance = rapidfuzz.distance.OSA.distance
    found: set[tuple[str, str]] = set()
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


class Postings(NamedTuple):
    """One entry for each occurrence of a term, in order of place."""

    places: Ints
    """The document's number, then the word's position in it, and then the word's fingerprint."""
    lengths: Ints
    """That document's length in content words."""

    @property
    def numbers(self) -> Ints:
        return self.places >> NUMBER_SHIFT

    def where(self, kept: Bools | Ints) -> "Postings":
        return Postings(self.places[kept], self.lengths[kept])


@dataclass(frozen=True)
class Inverted(Arrays):
    starts: Ids
    """Each document's first slot, and where the last one's end."""
    blocks: Ints
    """For each block of slots: its document's number less the first's, its length, and the blocks of it before this."""
    terms: Keys
    """Their hashes, sorted. Term i has entries[bounds[i]:bounds[i + 1]]."""
    bounds: Ids
    entries: Ids
    lines: Bytes
    """Lines of UTF-8: one for each term, and then one for the spelling of each of the `keys`."""
    keys: Ints

    @functools.cached_property
    def spellings(self) -> Spellings:
        owners = np.append(np.arange(len(self.terms)), self.keys >> FINGERPRINT_BITS).astype(np.int32)
        return Spellings(str(self.lines.data, "utf-8"), owners, np.diff(self.bounds))

    @property
    def lengths(self) -> Ints:
        return self.blocks.take(self.starts[:-1] >> _BLOCK_BITS) >> 16 & _LONGEST


class _Piece(NamedTuple):
    """Some documents on their way into a segment."""

    numbers: Ints
    stamps: Ints
    lengths: Ints
    slots: Ints
    occurrences: Ints
    """A term's number in the high half, and its entry in the low."""


class _Load(NamedTuple):
    """What a segment is made from: pieces, and the terms that they have numbered."""

    pieces: list[_Piece]
    hashes: Keys
    terms: list[str]
    spellings: dict[int, str]
    """By key. It is empty for a key that several share."""


class _Live(NamedTuple):
    """What is left of a segment."""

    length: int
    share: float
    blocks: Bools
    """Which blocks are those of live documents. It is empty if all are."""


class KeywordIndex:
    """The postings of the documents that one transaction sees."""

    def __init__(self, segments: Sequence[Segment[Inverted]]) -> None:
        self._segments = segments

    def total_length(self) -> int:
        return sum(_live(segment).length for segment in self._segments)

    def costs(self, terms: Sequence[str]) -> list[int]:
        """Count each term's occurrences, with those in documents that were removed not long ago."""
        spans = self._spans(terms)
        costs: list[int] = (spans[..., 1] - spans[..., 0]).sum(axis=0).tolist()
        return costs

    def postings(self, terms: Sequence[str], within: Ints | None = None) -> list[Postings]:
        """Each term's postings: all of them, or those `within` some documents."""
        spans = self._spans(terms)[:, :, None]
        if within is None:
            by_segment: Iterable[Ints] = spans
            sizes = (spans[..., 1] - spans[..., 0]).sum(axis=(0, 2))
        else:
            by_segment = [_narrowed(*pair, within) for pair in zip(self._segments, spans, strict=True)]
            sizes = sum(((own[..., 1] - own[..., 0]).sum(axis=1) for own in by_segment), np.zeros(len(terms), int))
        starts = starts_of(sizes)
        ends = starts[:-1].copy()
        count = int(starts[-1])
        places, lengths = np.empty(count, np.int64), np.empty(count, np.uint16)
        seconds = count * _SECONDS_PER_POSTING
        for segment, own in zip(self._segments, by_segment, strict=True):
            arrays = segment.arrays
            is_live = _live(segment).blocks
            _read(seconds, arrays.entries, own, arrays.blocks, int(arrays.numbers[0]), is_live, places, lengths, ends)
            seconds = 0
        bounds = zip(starts.tolist(), ends.tolist(), strict=False)
        return [Postings(places[start:end], lengths[start:end]) for start, end in bounds]

    def near(self, word: str, edits: int) -> list[tuple[str, str]]:
        """The folded spellings within so many edits of a word, with their terms. Their documents may have gone."""
        return near([segment.arrays.spellings for segment in self._segments], word, edits)

    def completions(self, prefix: str, most: int) -> dict[str, int]:
        return completions([segment.arrays.spellings for segment in self._segments], prefix, most)

    def _spans(self, terms: Sequence[str]) -> Ints:
        """For each segment and term, where its entries begin and end."""
        wanted = np.array([(code, code + 1) for code in map(hashed, terms)], np.uint64).reshape(-1, 2)
        spans = np.empty((len(self._segments), len(terms), 2), np.int64)
        for at, segment in enumerate(self._segments):
            spans[at] = segment.arrays.bounds.take(segment.arrays.terms.searchsorted(wanted))
        return spans


class KeywordKind:
    """Makes the segments of the inverted index."""

    arrays = Inverted

    def __init__(self, analyzer: Analyzer) -> None:
        self.name = f"keywords-2-{analyzer.recipe:08x}"
        self._analyzer = analyzer

    def through(self, state: State) -> int:
        return state.change

    def share(self, segment: Segment[Inverted]) -> float:
        return _live(segment).share

    def built(self, reader: Reader, listing: Listing) -> Iterator[Inverted]:
        """Index some documents. While a large segment is being inverted, the next one's texts are cut."""
        loads = self._loads(reader, listing)
        return in_order(_inverted, loads, 1) if listing.characters.sum() > _SLOTS else map(_inverted, loads)

    def _loads(self, reader: Reader, listing: Listing) -> Iterator[_Load]:
        seconds = int(listing.characters.sum()) * _SECONDS_PER_CHARACTER
        is_compiled = _interning.expect(seconds, lambda: Interner(lambda _: ([0], [1]), dtype=np.int64).cut(["a"]))
        cutter = _Cutter(self._analyzer)
        pieces: list[_Piece] = []
        for batch in batch_slices(listing.characters + _CHARACTERS_PER_TEXT, _BATCH_CHARACTERS):
            numbers, stamps = listing.numbers[batch], listing.stamps[batch]
            texts = list(map(masked, reader.texts(int(numbers[0]), int(numbers[-1]))))
            pieces.append(cutter.piece(numbers, stamps, texts, is_compiled))
            if sum(_share(piece.slots) for piece in pieces) > 1:
                yield cutter.load(pieces[:-1])
                pieces = pieces[-1:]
            if cutter.is_full:
                yield cutter.load(pieces)
                cutter = _Cutter(self._analyzer)
                pieces = []
        if pieces:
            yield cutter.load(pieces)

    def merged(self, reader: Reader, segments: Sequence[Segment[Inverted]]) -> Inverted:
        hashes, firsts = np.unique(np.concatenate([segment.arrays.terms for segment in segments]), return_index=True)
        pieces = [_live_piece(segment, hashes) for segment in segments]
        written: list[str] = []
        spellings: dict[int, str] = {}
        for segment, piece in zip(segments, pieces, strict=True):
            terms, keys = segment.arrays.terms, segment.arrays.keys
            lines = str(segment.arrays.lines.data, "utf-8").split("\n")
            written += lines[: len(terms)]
            keys = hashes.searchsorted(terms[keys >> FINGERPRINT_BITS]) << FINGERPRINT_BITS | keys & SPELLING
            listed = dict(zip(keys.tolist(), lines[len(terms) : -1], strict=True))
            for key in _keys_of(piece.occurrences).tolist():
                _note(spellings, key, listed.get(key, ""))
        return _inverted(_Load(pieces, hashes, [written[at] for at in firsts.tolist()], spellings))


class _Cutter:
    """Takes texts to pieces, and numbers their terms."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._interner = Interner(self._cut, dtype=np.int64)
        self._numbers: dict[str, int] = {}
        self._hashes: list[int] = []
        self._spellings: dict[int, str] = {}

    @property
    def is_full(self) -> bool:
        return len(self._interner) + len(self._interner.terms.array) // 8 > _MOST_STRINGS

    def load(self, pieces: list[_Piece]) -> _Load:
        return _Load(pieces, np.array(self._hashes, np.uint64), list(self._numbers), self._spellings)

    def piece(self, numbers: Ints, stamps: Ints, texts: list[str], is_compiled: bool) -> _Piece:
        values, starts = self._interner.cut(texts) if is_compiled else self._interner.cut_plainly(texts)
        words_before = starts_of((values & _BEGINS_WORD) > 0)
        lengths = np.diff(starts_of((values & _IS_CONTENT) > 0)[starts]).clip(max=_LONGEST)
        last_positions = (np.diff(words_before[starts]) - 1).clip(0, _LAST_POSITION)
        slots = ((last_positions >> _BLOCK_BITS) + 1) << _BLOCK_BITS
        positions = words_before[1:] - np.repeat(words_before[starts[:-1]] + 1, np.diff(starts))
        taken = np.minimum(positions, _LAST_POSITION) + np.repeat(starts_of(slots)[:-1], np.diff(starts))
        values &= ~(_BEGINS_WORD | _IS_CONTENT)
        return _Piece(numbers, stamps, lengths, slots, values | (taken << FINGERPRINT_BITS))

    def _cut(self, strings: list[str]) -> tuple[list[int], list[int]]:
        values: list[int] = []
        sizes = []
        for string, plain in zip(strings, self._analyzer.plain_words(strings), strict=True):
            before = len(values)
            if plain:
                values.append(self._value(*plain) | _BEGINS_WORD | _IS_CONTENT)
            for part in () if plain else string.split():
                for word in self._analyzer.cut(part).words:
                    marks = _BEGINS_WORD if word.is_stop else _BEGINS_WORD | _IS_CONTENT
                    values.append(self._value(folded(word.spelling), word.terms[0], word.fingerprint) | marks)
                    values += [self._value("", term, word.fingerprint) for term in word.terms[1:]]
            sizes.append(len(values) - before)
        return values, sizes

    def _value(self, spelling: str, term: str, fingerprint: int) -> int:
        number = self._numbers.setdefault(term, len(self._hashes))
        if number == len(self._hashes):
            self._hashes.append(hashed(term))
        _note(self._spellings, number << FINGERPRINT_BITS | fingerprint & SPELLING, spelling * (spelling != term))
        return number << 32 | fingerprint


def hashed(term: str) -> int:
    """Hash a term to 63 bits, so that one more is still a 64-bit number."""
    return int.from_bytes(hashlib.blake2b(term.encode(), digest_size=8).digest()) >> 1


def _note(spellings: dict[int, str], key: int, spelling: str) -> None:
    if spellings.setdefault(key, spelling) != spelling:
        spellings[key] = ""


def _keys_of(occurrences: Ints) -> Ints:
    keys = occurrences >> 32 << FINGERPRINT_BITS | occurrences & SPELLING
    keys.sort()
    return distinct(keys)


def _live(segment: Segment[Inverted]) -> _Live:
    if (live := segment.notes.get("live")) is None:
        alive = segment.alive
        slots = np.diff(segment.arrays.starts)
        blocks = alive[:0] if alive.all() else np.repeat(alive, slots >> _BLOCK_BITS)
        length = int(segment.arrays.lengths.sum(where=alive))
        live = segment.notes["live"] = _Live(length, _share(slots[alive]), blocks)
    return live


def _share(slots: Ints) -> float:
    return max(int(slots.sum()) / _SLOTS, len(slots) / _DOCUMENTS)


def _inverted(load: _Load) -> Inverted:
    pieces, hashes, terms, by_key = load
    order = np.argsort(hashes)
    renumbering = np.empty(len(hashes), np.int64)
    renumbering[order] = (np.arange(len(hashes)) - order) << 32
    occurrences = np.concatenate([piece.occurrences for piece in pieces])
    keys = _keys_of(occurrences)
    start = first_slot = 0
    for piece in pieces:
        # Each term gets its place among the sorted hashes, and each slot its place in the segment.
        own = occurrences[start : start + len(piece.occurrences)]
        own += renumbering.take(own >> 32) + (first_slot << FINGERPRINT_BITS)
        start += len(own)
        first_slot += int(piece.slots.sum())
    occurrences.sort()
    bounds = occurrences.searchsorted(np.arange(len(hashes) + 1) << 32)
    used = np.flatnonzero(np.diff(bounds))
    numbers, stamps, lengths, slots = map(np.concatenate, zip(*(piece[:4] for piece in pieces), strict=True))
    starts = starts_of(slots)
    facts = ((numbers - numbers[0]) << 32) | (lengths << 16)
    blocks = np.repeat(facts - (starts[:-1] >> _BLOCK_BITS), slots >> _BLOCK_BITS)
    spellings = list(map(by_key.__getitem__, keys.tolist()))
    keys = keys[np.fromiter(map(bool, spellings), bool, len(keys))]
    owners = used.searchsorted((keys >> FINGERPRINT_BITS) + (renumbering[keys >> FINGERPRINT_BITS] >> 32))
    lines = [*map(terms.__getitem__, order[used].tolist()), *filter(None, spellings), ""]
    return Inverted(
        numbers,
        stamps.astype(np.int32),
        starts.astype(np.uint32),
        blocks + np.arange(len(blocks)),
        hashes[order[used]],
        np.append(bounds[used], len(occurrences)).astype(np.uint32),
        occurrences.astype(np.uint32),
        np.frombuffer("\n".join([line * (len(line) <= LONGEST_WORD) for line in lines]).encode(), np.uint8),
        owners << FINGERPRINT_BITS | keys & SPELLING,
    )


def _live_piece(segment: Segment[Inverted], hashes: Keys) -> _Piece:
    """Take a segment apart again, without its removed documents. Its terms are numbered by their place in `hashes`."""
    arrays, alive = segment.arrays, segment.alive
    slots = np.diff(arrays.starts).astype(np.int64)
    occurrences = np.repeat(hashes.searchsorted(arrays.terms) << 32, np.diff(arrays.bounds))
    occurrences |= arrays.entries
    if not alive.all():
        blocks = arrays.entries >> _BLOCK_SHIFT
        is_live = _live(segment).blocks
        occurrences -= (np.cumsum(~is_live) << _BLOCK_SHIFT).take(blocks)
        occurrences = occurrences[is_live.take(blocks)]
    return _Piece(arrays.numbers[alive], arrays.stamps[alive], arrays.lengths[alive], slots[alive], occurrences)


def _narrowed(segment: Segment[Inverted], spans: Ints, within: Ints) -> Ints:
    """Cut each term's span of entries down to a span for each of some documents."""
    rows = rows_of(within, segment.arrays.numbers)
    slots = segment.arrays.starts[rows[rows >= 0, None] + np.arange(2)].astype(np.int64)
    # One less than the first entry of each slot. The last slot's end would not fit in 32 bits.
    before = ((slots << FINGERPRINT_BITS) - 1).clip(0).astype(np.uint32)
    found = []
    for [(start, end)] in spans:
        found.append(start + segment.arrays.entries[start:end].searchsorted(before, "right") * (slots > 0))
    return np.array(found, np.int64).reshape(len(spans), len(slots), 2)


@Loop
def _read(
    entries: Ids, spans: Ints, blocks: Ints, first: int, is_live: Bools, places: Ints, lengths: Ints, ends: Ints
) -> None:
    """Append the live postings in each term's spans of entries. ends[term] is where its next one belongs."""
    for term in range(len(spans)):
        end = ends[term]
        for span in range(spans.shape[1]):
            own = entries[spans[term, span, 0] : spans[term, span, 1]]
            for at in range(len(own)):
                prefetch(blocks, own[min(at + _AHEAD, len(own) - 1)] >> _BLOCK_SHIFT)
                block = own[at] >> _BLOCK_SHIFT
                if len(is_live) and not is_live[block]:
                    continue
                number = first + (blocks[block] >> 32)
                first_block = block - (blocks[block] & 0xFFFF)
                places[end] = (number << NUMBER_SHIFT) + own[at] - (first_block << _BLOCK_SHIFT)
                lengths[end] = (blocks[block] >> 16) & _LONGEST
                end += 1
        ends[term] = end
