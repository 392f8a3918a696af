"""word2vec's binary format.

the ASCII line "count dim"
for each word: its bytes, a space, dim little-endian float32, and from some tools a newline
"""

from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from wordkin.errors import InputError
from wordkin.formats.rows import LONGEST_WORD_BYTES, Rows, wrong_count

_READ_BYTES = 1 << 23


def read_binary(name: str, stream: IO[bytes], count: int, dim: int) -> Iterator[Rows]:
    """The rows that follow the header."""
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
