"""The one pass from a batch of texts to arrays of terms, for training, embedding and keyword indexing.

Text repeats itself. So compiled loops cut it at its spaces and look each string up by its hash, and Python works out a
string's terms only the first time that it comes.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from wordkin.support.arrays import Bools, Bytes, Growing, Ids, Ints, Keys, starts_of
from wordkin.support.loops import Loop, part, prefetch

Cut = Callable[[list[str]], tuple[ArrayLike, ArrayLike]]
"""Gives the terms of some strings end to end, as whole numbers, and how many each string has."""

END = 0xFF
"""It ends each text, and fills up a string for hashing. It is in no UTF-8."""
_IS_BREAK = np.isin(np.arange(256), [*b" \t\n\v\f\r", END]).astype(np.uint8)
_FILLING = np.triu(np.full((17, 16), END, np.uint8)).view("<u8")
"""What fills up a block of 16 bytes that holds so many."""
_EACH_BYTE = 0x0101010101010101
_LOW_BITS, _HIGH_BITS = np.uint64(0x7F * _EACH_BYTE), np.uint64(0x80 * _EACH_BYTE)
_FROM_A, _PAST_Z = np.uint64((0x80 - ord("A")) * _EACH_BYTE), np.uint64((0x7F - ord("Z")) * _EACH_BYTE)
_SIP_START = tuple(np.frombuffer(b"somepseudorandomlygeneratedbytes", ">u8").astype(np.uint64))
_AHEAD = 24
_State = tuple[np.uint64, np.uint64, np.uint64, np.uint64]


class PlainWords(NamedTuple):
    """Words that are one term each, even between `marks` or, if it `lowers`, with capitals from A to Z."""

    hashes: Keys
    terms: Ints
    marks: tuple[str, str] = ("", "")
    """Those that may stand before a word, and those after."""
    lowers: bool = False


_NO_WORDS = PlainWords(np.zeros(0, np.uint64), np.zeros(0, np.int64))


class Terms(NamedTuple):
    """Text i has terms[starts[i]:starts[i + 1]]."""

    terms: Ints
    starts: Ints


@dataclass(frozen=True)
class Strings:
    """A batch of texts, cut at its spaces. Text i has the strings from starts[i] to starts[i + 1]."""

    text: Bytes
    spans: Ids
    """Where each string begins and ends in `text`."""
    starts: Ints
    hashes: Keys
    numbers: Ids
    """Each string's number in an `Interner`, or 0 if it has none yet."""
    missing: Ids
    """The strings that had none when they were looked up."""

    def spellings(self, chosen: Ints) -> Bytes:
        """Copy some of the strings, for `decoded`."""
        spans = self.spans.take(chosen, axis=0)
        joined = np.empty(int((spans[:, 1] - spans[:, 0]).sum()) + len(spans), np.uint8)
        _gather.compiled(self.text, spans, joined)
        return joined


def decoded(spellings: Bytes) -> list[str]:
    return str(spellings.data, "utf-8", "surrogatepass").split(" ")[:-1]


def encoded(texts: Sequence[str]) -> bytes:
    try:
        return bytes([END]).join([*map(str.encode, texts), b""])
    except UnicodeEncodeError:
        return bytes([END]).join([*(text.encode(errors="surrogatepass") for text in texts), b""])


def encoded_lines(block: str) -> bytes:
    """Each line is a text. So is what follows the last line feed, even if it is empty."""
    return f"{block}\n".encode(errors="replace").replace(b"\n", bytes([END]))


def hashes_of(words: Sequence[str]) -> Keys:
    """SipHash-1-3 with a key of zeros, of each word filled up with 0xFF to 15, 31, 47… bytes.

    Models store these, so they may never change. A quicker hash could be run backwards, to list the rare words.
    """
    return Interner(lambda strings: ([], [])).look_up(encoded(words)).hashes


class Interner:
    """Numbers strings from 1 on, the plain words first. String n has terms[bounds[n]:bounds[n + 1]].

    One thread at a time may `learn` or `cut`, while any others read. After an error it must not be used again.
    """

    def __init__(self, cut: Cut, plain: PlainWords = _NO_WORDS, dtype: DTypeLike = np.uint32) -> None:
        self.terms, self.bounds = Growing(dtype), Growing(np.uint32)
        self.terms.extend(plain.terms)
        self.bounds.extend(np.arange(-1, len(plain.terms) + 1).clip(0))
        self._cut = cut
        self._plain = len(plain.terms)
        self._is_mark = np.zeros((2, 256), bool)
        for side, marks in enumerate(plain.marks):
            self._is_mark[side, list(marks.encode())] = True
        self._capitals = _HIGH_BITS if plain.lowers else np.uint64(0)
        # Nobody can then write strings that all want one slot.
        self._salt = np.uint64(secrets.randbits(64) | 1)
        self._slots = np.zeros((1, 2), np.uint64)
        self._by_spelling: dict[str, int] = {}
        if self._plain:
            self._make_room(self._plain * 3 // 2)
            self._insert(plain.hashes.copy(), 1)

    def __len__(self) -> int:
        return len(self.bounds.array) - 2

    def look_up(self, batch: bytes) -> Strings:
        """Cut texts that are `encoded`, and number the strings that were met before."""
        batch += bytes(16)
        text = np.frombuffer(batch, np.uint8)
        eights = np.ndarray(len(text) - 7, "<u8", batch, strides=(1,))
        spans = np.empty((len(text) // 2, 2), np.uint32)
        starts = np.empty(len(text), np.int64)
        count, texts = _split.compiled(text, np.empty(len(text), np.uint32), spans, starts)
        spans, hashes = spans[:count], np.empty(count, np.uint64)
        blocks = np.empty((2, count), np.uint64)
        numbers, missing = np.empty((2, count), np.uint32)
        _hash_bare.compiled(text, eights, spans, self._is_mark, self._capitals, blocks, hashes, numbers)
        known = len(self)
        count = _find.compiled(eights, spans, self._slots, self._salt, self._plain, known, hashes, numbers, missing)
        return Strings(text, spans, starts[: texts + 1], hashes, numbers, missing[:count])

    def learn(self, strings: Strings) -> None:
        """Number the strings that are missing, in order of first appearance, and cut those that are new."""
        if not len(missing := strings.missing):
            return
        self._make_room(len(missing))
        first = len(self) + 1
        numbers, new = self._insert(strings.hashes[missing], first)
        strings.numbers[missing] = numbers
        self._add(decoded(strings.spellings(missing[new])))

    def terms_of(self, numbers: Ints, starts: Ints | slice) -> Terms:
        """Put its terms in the place of each string."""
        bounds = self.bounds.array
        firsts = bounds.take(numbers).astype(np.int64)
        sizes = bounds[1:].take(numbers) - firsts
        ends = starts_of(sizes)
        places = np.repeat(firsts - ends[:-1], sizes)
        places += np.arange(len(places))
        return Terms(self.terms.array.take(places), ends[starts])

    def cut(self, texts: Sequence[str]) -> Terms:
        strings = self.look_up(encoded(texts))
        self.learn(strings)
        return self.terms_of(strings.numbers, strings.starts)

    def cut_plainly(self, texts: Sequence[str]) -> Terms:
        """Cut texts into terms as `cut` does, with no need of the compiler."""
        split = [text.split() for text in texts]
        new = [string for string in dict.fromkeys(chain.from_iterable(split)) if string not in self._by_spelling]
        self._by_spelling.update((string, number) for number, string in enumerate(new, len(self) + 1))
        self._add(new)
        numbers = np.fromiter(map(self._by_spelling.__getitem__, chain.from_iterable(split)), np.intp)
        return self.terms_of(numbers, starts_of(np.fromiter(map(len, split), np.int64)))

    def _add(self, strings: list[str]) -> None:
        if strings:
            terms, sizes = self._cut(strings)
            self.terms.extend(terms)
            # Last, since this is what shows the strings to other threads.
            self.bounds.extend(self.bounds.array[-1] + np.cumsum(sizes))

    def _insert(self, hashes: Keys, first: int) -> tuple[Ids, Bools]:
        numbers, is_new = np.empty(len(hashes), np.uint32), np.empty(len(hashes), bool)
        _insert.compiled(self._slots, self._salt, hashes, first, numbers, is_new)
        return numbers, is_new

    def _make_room(self, more: int) -> None:
        """Grow the table, so that at most half of its slots are ever taken."""
        if (needed := 2 * (len(self) + more)) > len(self._slots):
            slots = np.zeros((1 << needed.bit_length(), 2), np.uint64)
            _move.compiled(self._slots, slots, self._salt)
            self._slots = slots


@Loop
def _split(text: Bytes, breaks: Ids, spans: Ids, starts: Ints) -> tuple[int, int]:
    """Find the strings between spaces, and the first string of each text. Gives how many there are of both."""
    found = np.uint64(0)
    for at in range(len(text)):
        breaks[found] = at
        found += _IS_BREAK[text[at]]
    start = count = texts = starts[0] = 0
    for end in breaks[:found]:
        spans[count, 0] = start
        spans[count, 1] = end
        count += end > start
        if text[end] == END:
            texts += 1
            starts[texts] = count
        start = end + 1
    return count, texts


@Loop
def _hash_bare(
    text: Bytes, eights: Keys, spans: Ids, is_mark: Bools, capitals: np.uint64, blocks: Keys, hashes: Keys,
    is_changed: Ids,
) -> None:  # fmt: skip
    """Hash each string without its marks and capitals. eights[i] is text[i:i + 8], and `blocks` is scratch."""
    lows, highs = blocks[0], blocks[1]
    for at in range(len(spans)):
        start, end = _bare(text, spans[at, 0], spans[at, 1], is_mark)
        lows[at], highs[at], lowered = _block(eights, start, end, np.uint64(15), capitals)
        is_changed[at] = (lowered != 0) | (end - start < spans[at, 1] - spans[at, 0])
    # Nearly every string is one block. In a loop of their own, several are hashed at once.
    for at in range(len(spans)):
        hashes[at] = _finished(_absorbed(_absorbed(_SIP_START, lows[at]), highs[at]))
    for at in range(len(spans)):
        if spans[at, 1] - spans[at, 0] >= 16:
            start, end = _bare(text, spans[at, 0], spans[at, 1], is_mark)
            hashes[at], lowered = _siphash(eights, start, end, capitals)
            is_changed[at] |= lowered != 0


@Loop
def _find(
    eights: Keys, spans: Ids, slots: Keys, salt: np.uint64, plain: int, known: int, hashes: Keys, numbers: Ids,
    missing: Ids,
) -> int:  # fmt: skip
    """Turn `_hash_bare`'s flags in `numbers` into numbers, and list the strings that have none. Gives how many.

    Only a plain word may have lost marks or capitals. Any other string goes by the hash of all of it.
    """
    count = 0
    for at in range(len(spans)):
        prefetch(slots[_first_slot(slots, salt, hashes[min(at + _AHEAD, len(spans) - 1)])], 0)
        number = slots[_slot(slots, salt, hashes[at]), 1]
        if ((number == 0) | (number > plain)) & (numbers[at] > 0):
            hashes[at] = _siphash(eights, np.uint64(spans[at, 0]), np.uint64(spans[at, 1]), np.uint64(0))[0]
            number = slots[_slot(slots, salt, hashes[at]), 1]
        numbers[at] = number
        # Another thread may have numbered a string and still be cutting it.
        if (number == 0) | (number > known):
            missing[count] = at
            count += 1
    return count


@Loop
def _insert(slots: Keys, salt: np.uint64, hashes: Keys, following: int, numbers: Ids, is_new: Bools) -> None:
    for at in range(len(hashes)):
        slot = _slot(slots, salt, hashes[at])
        is_new[at] = slots[slot, 1] == 0
        if is_new[at]:
            slots[slot, 0] = hashes[at]
            slots[slot, 1] = following
            following += 1
        numbers[at] = slots[slot, 1]


@Loop
def _move(old: Keys, slots: Keys, salt: np.uint64) -> None:
    for at in range(len(old)):
        if old[at, 1]:
            slot = _slot(slots, salt, old[at, 0])
            slots[slot, 0] = old[at, 0]
            slots[slot, 1] = old[at, 1]


@Loop
def _gather(text: Bytes, spans: Ids, joined: Bytes) -> None:
    """Copy some strings, with a space after each."""
    written = 0
    for at in range(len(spans)):
        for place in range(spans[at, 0], spans[at, 1]):
            joined[written] = text[place]
            written += 1
        joined[written] = 32
        written += 1


@part
def _slot(slots: Keys, salt: np.uint64, code: np.uint64) -> np.uint64:
    """Find the slot that holds a hash and its number, or else the empty one where they belong."""
    slot = _first_slot(slots, salt, code)
    while (slots[slot, 0] != code) & (slots[slot, 1] != 0):
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    return slot


@part
def _first_slot(slots: Keys, salt: np.uint64, code: np.uint64) -> np.uint64:
    return (code * salt >> np.uint64(32)) & np.uint64(len(slots) - 1)


@part
def _bare(text: Bytes, first: int, last: int, is_mark: Bools) -> tuple[np.uint64, np.uint64]:
    start, end, one = np.uint64(first), np.uint64(last), np.uint64(1)
    while is_mark[0, text[start]]:
        start += one
    while start < end and is_mark[1, text[end - one]]:
        end -= one
    return start, end


@part
def _siphash(eights: Keys, start: np.uint64, end: np.uint64, capitals: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Hash text[start:end], in lower case if `capitals` is set. The second value is 0 unless that changed it."""
    state = _SIP_START
    length, changes = (end - start) | np.uint64(15), np.uint64(0)
    while start <= end:
        low, high, lowered = _block(eights, start, end, length, capitals)
        state = _absorbed(_absorbed(state, low), high)
        changes |= lowered
        start += np.uint64(16)
    return _finished(state), changes


@part
def _block(
    eights: Keys, start: np.uint64, end: np.uint64, length: np.uint64, capitals: np.uint64
) -> tuple[np.uint64, np.uint64, np.uint64]:
    """The next 16 bytes of a string, and what lowering them changed. The last block ends with the `length`."""
    size, byte = min(end - start, np.uint64(16)), np.uint64(8)
    low, high = eights[start] | _FILLING[size, 0], eights[start + byte] | _FILLING[size, 1]
    low_case, high_case = _case_bits(low, capitals), _case_bits(high, capitals)
    high |= high_case
    if size < 16:
        high = (high << byte >> byte) | (length << np.uint64(56))
    return low | low_case, high, low_case | high_case


@part
def _finished(state: _State) -> np.uint64:
    a, b, c, d = _round(_round(_round((state[0], state[1], state[2] ^ np.uint64(0xFF), state[3]))))
    return a ^ b ^ c ^ d


@part
def _case_bits(eight: np.uint64, capitals: np.uint64) -> np.uint64:
    """The bits that make those of eight bytes small which are from A to Z."""
    low = eight & _LOW_BITS
    return ((low + _FROM_A) & ~(low + _PAST_Z) & ~eight & capitals) >> np.uint64(2)


@part
def _absorbed(state: _State, eight: np.uint64) -> _State:
    a, b, c, d = _round((state[0], state[1], state[2], state[3] ^ eight))
    return a ^ eight, b, c, d


@part
def _round(state: _State) -> _State:
    a, b, c, d = state
    a, c = a + b, c + d
    b, d = _rotated(b, 13) ^ a, _rotated(d, 16) ^ c
    a, c = _rotated(a, 32) + d, c + b
    b, d = _rotated(b, 17) ^ c, _rotated(d, 21) ^ a
    return a, b, _rotated(c, 32), d


@part
def _rotated(value: np.uint64, bits: int) -> np.uint64:
    return (value << np.uint64(bits)) | (value >> np.uint64(64 - bits))
