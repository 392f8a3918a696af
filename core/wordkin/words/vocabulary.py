"""Mapping words to rows and back. Rows run from the most frequent word to the rarest."""

import bisect
import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, repeat
from typing import Self

import numpy as np
from pydantic import BaseModel, Field

from wordkin.support import lazy
from wordkin.support.arrays import Bytes, Ints, slices
from wordkin.text.folding import folded
from wordkin.text.tokenizer import JOINER

rapidfuzz = lazy.module("rapidfuzz")

_REMEMBERED_LOOKUPS = 80_000
_LONGEST_REMEMBERED = 64
_INDEXED_WORDS = 100_000
_WORTH_INDEXING = 2_000
_SIGNPOSTS = 8_192
_SPELLING_CANDIDATES = 100_000
# RapidFuzz holds the interpreter lock throughout a call, so other threads run only between calls.
_SPELLINGS_AT_ONCE = 1_000


class Affixes(BaseModel, frozen=True):
    """How a word is spelt as a key. The vocabulary lists the keys, as the file did."""

    prefix: str = ""
    suffixes: tuple[str, ...] = Field(default=("",), min_length=1)
    joiner: str = Field(default=JOINER, min_length=1, description="What stands between the words of a phrase.")

    def keys(self, word: str) -> list[str]:
        """The keys that a word may have. A tag that it has already, but in lower case, is put right."""
        spelt = self.prefix + word.replace(JOINER, self.joiner)
        return [spelt.removesuffix(suffix.lower()) + suffix for suffix in self.suffixes]

    def word(self, key: str) -> str | None:
        """Strip a key down to its word. None for a key of another form, such as that of another language."""
        if not (key.startswith(self.prefix) and key.endswith(self.suffixes)):
            return None
        suffix = max(filter(key.endswith, self.suffixes), key=len)
        return key.removeprefix(self.prefix).removesuffix(suffix).replace(self.joiner, JOINER)


@dataclass(eq=False, repr=False)
class Vocabulary:
    """A model's words, held in flat arrays so that millions can be memory-mapped instead of loaded.

    `text` is the words in UTF-8, each followed by a newline; word i is text[offsets[i]:offsets[i + 1] - 1].
    `alphabetical` lists the rows in byte order. `counts` says how often each word occurred, and
    `document_counts` in how many documents. With `affixes`, the words are an imported file's keys.
    """

    text: Bytes
    offsets: Ints
    alphabetical: Ints
    counts: Ints
    document_counts: Ints
    affixes: Affixes | None = None

    def __post_init__(self) -> None:
        # Memory views give plain ints and bytes, several times faster than numpy gives its scalars.
        self._text, self._offsets, self._alphabetical = self.text.data, self.offsets.data, self.alphabetical.data
        self._remembered: dict[str, int | None] = {}
        self._indexed: dict[str, int] = {}
        self._looked_for = 0
        self._stride = len(self) // _SIGNPOSTS + 1

    @classmethod
    def of(cls, words: Sequence[str], counts: Ints, document_counts: Ints, affixes: Affixes | None = None) -> Self:
        """Make one from distinct words that hold no newline, the most frequent first."""
        text = np.frombuffer(("\n".join(words) + "\n").encode(), np.uint8)
        offsets = np.concatenate([[0], np.flatnonzero(text == ord("\n")) + 1]).astype(np.int64)
        # Code points sort as their UTF-8 bytes do.
        alphabetical = np.array(sorted(range(len(words)), key=words.__getitem__), np.int32)
        return cls(text, offsets, alphabetical, counts.astype(np.int64), document_counts.astype(np.int64), affixes)

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, row: int) -> str:
        return self._spelling(row).decode()

    def find(self, word: str) -> int | None:
        """Find a word's row. With affixes, a word that is no key gets the first row among its keys."""
        if (row := self._remembered.get(word, -1)) != -1:
            return row
        row = self._row(word)
        if row is None and self.affixes:
            row = self._first_row(self.affixes.keys(word))
        if len(self._remembered) >= _REMEMBERED_LOOKUPS:
            self._remembered.clear()
        if len(word) <= _LONGEST_REMEMBERED:
            self._remembered[word] = row
        return row

    def find_all(self, words: Sequence[str]) -> Ints:
        """Each word's row, or -1. The commonest words are put in a dict once enough were looked for."""
        self._looked_for += len(words)
        if not self._indexed and self._looked_for >= _WORTH_INDEXING:
            self._indexed = dict(zip(self.words(_INDEXED_WORDS), count()))
        rows = np.fromiter(map(self._indexed.get, words, repeat(-1)), np.intp, len(words))
        if len(self._indexed) < len(self) or self.affixes:
            others = np.flatnonzero(rows < 0)
            rows[others] = [-1 if (row := self.find(words[at])) is None else row for at in others.tolist()]
        return rows

    def words(self, limit: int | None = None) -> list[str]:
        """List all words in row order, or the `limit` most frequent."""
        end = self._offsets[len(self) if limit is None else min(limit, len(self))]
        return str(self._text[:end], "utf-8").split("\n")[:-1]

    def bare_words(self) -> list[str]:
        """All words in row order as a text would spell them, without affixes. Some may then be the same."""
        return [self.affixes.word(key) or key for key in self.words()] if self.affixes else self.words()

    def starting_with(self, prefix: str, limit: int) -> list[int]:
        """The rows of the most frequent words that begin with `prefix`."""
        start = _encoded(prefix)
        rows = self.alphabetical[self._place(start) : self._place(start + b"\xff")]
        if len(rows) > limit:
            rows = np.partition(rows, limit)[:limit]
        return sorted(rows.tolist())

    def close_spellings(self, word: str, limit: int = 5) -> list[str]:
        """Common words an edit or two away: the closest first and, among equals, the most frequent."""
        edits = 1 if len(word) <= 4 else 2
        scorer = rapidfuzz.distance.OSA.distance
        found = [
            match
            for some in self._common
            for match in rapidfuzz.process.extract(word, some, scorer=scorer, score_cutoff=edits, limit=limit)
        ]
        return [spelling for spelling, _, _ in sorted(found, key=lambda match: match[1])[:limit]]

    def accented(self, word: str) -> str | None:
        """The commonest word that is this one but for its accents."""
        return self._accented.get(folded(word))

    @functools.cached_property
    def _accented(self) -> dict[str, str]:
        words = (word for some in reversed(self._common) for word in reversed(some) if not word.isascii())
        return {plain: word for word in words if (plain := folded(word)) != word.lower()}

    @functools.cached_property
    def _common(self) -> list[list[str]]:
        words = self.words(_SPELLING_CANDIDATES)
        return [words[batch] for batch in slices(len(words), _SPELLINGS_AT_ONCE)]

    @functools.cached_property
    def _signposts(self) -> list[bytes]:
        """Evenly spaced spellings, which take a search most of its way at the speed of C."""
        return list(map(self._spelling, self._alphabetical[self._stride :: self._stride]))

    def _row(self, word: str) -> int | None:
        spelling = _encoded(word)
        place = self._place(spelling)
        there = place < len(self) and self._spelling(self._alphabetical[place]) == spelling
        return self._alphabetical[place] if there else None

    def _first_row(self, keys: list[str]) -> int | None:
        # One search rules out most unknown words, however many tags there are.
        start = _encoded(os.path.commonprefix(keys))  # noqa: RUF071  these are not paths
        if self._place(start) == self._place(start + b"\xff"):
            return None
        return min((row for row in map(self._row, keys) if row is not None), default=None)

    def _place(self, spelling: bytes) -> int:
        start = bisect.bisect_right(self._signposts, spelling) * self._stride
        end = min(start + self._stride, len(self))
        return bisect.bisect_left(self._alphabetical, spelling, start, end, key=self._spelling)

    def _spelling(self, row: int) -> bytes:
        return self._text[self._offsets[row] : self._offsets[row + 1] - 1].tobytes()


def _encoded(word: str) -> bytes:
    # JSON can carry half a surrogate pair. It matches no word, and must not raise.
    return word.encode(errors="surrogatepass")
