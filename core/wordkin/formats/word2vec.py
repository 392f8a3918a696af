"""word2vec's binary and text formats. fastText's `.vec` is the text format, and so is GloVe's, without the header.

header: the ASCII line "count dim"
binary: for each word its bytes, a space, dim little-endian float32, and from some tools a newline
text:   a word and its numbers on each line
"""

import itertools
import re
import statistics
from array import array
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

import numpy as np
import orjson

from wordkin.errors import InputError
from wordkin.support.arrays import Floats

WIDEST = 20_000
LONGEST_WORD_BYTES = 100_000
# Beyond this, a squared length no longer fits a float32.
LARGEST_VALUE = 1e17

_READ_BYTES = 1 << 23
_NUMBER = re.compile(rb"[-+]?(?:\d+\.?\d*|\.\d+|nan|inf)(?:e[-+]?\d+)?", re.IGNORECASE)
# A word may hold spaces, as in "web 2.0", but not the end of a vector or of a line.
_STRAY_COMPONENT = re.compile(rb"\s(?:-\d+\.\d+|0\.\d+|\d+\.\d{3,})$|\d ?\r.")
_LONGEST_LINE = LONGEST_WORD_BYTES + 32 * WIDEST
_BATCH_NUMBERS = 1 << 20


class Rows(NamedTuple):
    words: list[bytes]
    vectors: Floats


def check_dim(name: str, dim: int) -> None:
    if not 1 <= dim <= WIDEST:
        raise InputError(
            f"{name} claims vectors of {dim:,} numbers, where 1 to {WIDEST:,} are possible. It is damaged."
        )


def wrong_count(name: str, promised: int, found: int) -> InputError:
    fix = "It may be cut short: download or copy it again." if found < promised else "Correct its first line."
    return InputError(f"The header of {name} promises {promised:,} words, but it holds {found:,}. {fix}")


def read_binary(name: str, stream: IO[bytes], count: int, dim: int) -> Iterator[Rows]:
    """Read the rows that follow the header."""
    size, data, found = 4 * dim, b"", 0
    while more := stream.read(_READ_BYTES):
        data += more
        words, numbers, at = [], [], 0
        while 0 <= (space := data.find(b" ", at)) < len(data) - size:
            words.append(data[at:space].lstrip(b"\r\n"))
            at = space + 1 + size
            numbers.append(data[space + 1 : at])
        data = data[at:]
        if len(data) > size + LONGEST_WORD_BYTES:
            raise InputError(f"{name} is damaged after word {found + len(words):,}. Download or copy it again.")
        found += len(words)
        yield Rows(words, np.frombuffer(b"".join(numbers), "<f4").reshape(-1, dim))
    if found != count:
        raise wrong_count(name, count, found)
    if data.strip():
        raise InputError(f"{name} goes on after its {count:,} words, so it is damaged or not in word2vec's format.")


def write_binary(file: IO[bytes], batches: Iterable[Rows]) -> None:
    for words, vectors in batches:
        pairs = zip(words, vectors.astype("<f4"), strict=True)
        file.write(b"".join(b"%s %s\n" % (word, vector.tobytes()) for word, vector in pairs))


def numbers_per_line(head: bytes) -> int:
    """How many numbers most of the first lines end in."""

    def trailing(line: bytes) -> int:
        fields = line.split()[0 if line.startswith(b" ") else 1 :]
        return sum(1 for _ in itertools.takewhile(_NUMBER.fullmatch, reversed(fields)))

    lines = [line for line in head.split(b"\n", 20)[:20] if line.strip()]
    return statistics.mode(map(trailing, lines)) if lines else 0


def read_text(name: str, stream: IO[bytes], count: int | None, dim: int) -> Iterator[Rows]:
    """Read the rows that follow the header. `count` is None if there was no header."""
    words: list[bytes] = []
    numbers, found = array("f"), 0
    lines = iter(lambda: stream.readline(_LONGEST_LINE), b"")
    for line_number, line in enumerate(lines, 1 if count is None else 2):
        if not (fields := line.rsplit(None, dim)):
            continue
        if len(fields) == dim and line.startswith(b" "):
            fields.insert(0, b" ")
        try:
            if len(fields) <= dim or _STRAY_COMPONENT.search(fields[0]):
                raise ValueError
            numbers.extend(map(float, fields[1:]))
        except ValueError:
            if count is not None and not line.endswith(b"\n") and found < count:
                raise wrong_count(name, count, found) from None
            raise InputError(
                f"{name}, line {line_number:,}: expected a word and {dim} numbers, but found "
                f"{line[:60].decode(errors='replace').strip()!r}. It is damaged, cut short, or no vector file."
            ) from None
        words.append(fields[0].strip() or b" ")
        found += 1
        if len(numbers) >= _BATCH_NUMBERS:
            yield Rows(words, np.frombuffer(numbers, np.float32).reshape(-1, dim))
            words, numbers = [], array("f")
    yield Rows(words, np.frombuffer(numbers, np.float32).reshape(-1, dim))
    if count is not None and found != count:
        raise wrong_count(name, count, found)


def write_text(file: IO[bytes], batches: Iterable[Rows]) -> None:
    for words, vectors in batches:
        file.write(b"".join(b"%s %s\n" % pair for pair in zip(words, spelt_out(vectors, b" "), strict=True)))


def spelt_out(vectors: Floats, separator: bytes) -> list[bytes]:
    """Each row in the fewest digits that read back as the same float32."""
    listed = orjson.dumps(vectors, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
    return listed.replace(b",", separator).split(b"]%s[" % separator)
