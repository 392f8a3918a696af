"""What was worked out for each space-separated string, so that Python cuts, stems and looks up each only once."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordkin.arrays import Floats, Ids, Ints, slices
from wordkin.encoders.bulk import kernels
from wordkin.encoders.interface import Words
from wordkin.encoders.tables import Table
from wordkin.text.suspicion import ENOUGH, suspicions_of

_MOST_BYTES = 2**27
_BYTES_PER_WORD = 200
_ROWS_AT_ONCE = 4_096
_END = bytes([kernels.END])


class _Growing:
    """Rows that are only ever appended, so that a thread may go on reading an earlier `array`. Row 0 is zeros."""

    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self.array: NDArray[Any] = np.zeros((1, *width), dtype)
        self.used = 1

    def reserve(self, more: int) -> None:
        if self.used + more > len(self.array):
            larger = np.empty((2 * (self.used + more), *self.array.shape[1:]), self.array.dtype)
            larger[: self.used] = self.array[: self.used]
            self.array = larger

    def extend(self, rows: NDArray[Any]) -> None:
        self.reserve(len(rows))
        self.array[self.used : self.used + len(rows)] = rows
        self.used += len(rows)


class Batch:
    """Texts as one run of UTF-8, with the places where it breaks into strings."""

    def __init__(self, texts: Sequence[str]) -> None:
        try:
            encoded = _END.join([*map(str.encode, texts), bytes(16)])
        except UnicodeEncodeError:
            encoded = _END.join([*(text.encode(errors="surrogatepass") for text in texts), bytes(16)])
        self.texts, self.bytes = texts, (run := np.frombuffer(encoded, np.uint8))
        self.eights: NDArray[np.uint64] = np.ndarray(len(run) - 7, np.uint64, encoded, strides=(1,))
        # The spaces are those at which `bytes.split` cuts.
        self.breaks = np.flatnonzero((run == 32) | (run - 9 < 5) | (run == kernels.END)).astype(np.uint32)


@dataclass(frozen=True)
class Interned:
    """Texts as places in a memo. Adding them up only reads it, and so needs no lock."""

    strings: Ids
    spans: Ints
    """Where each text's strings begin and end."""
    sizes: Ints
    """How many tokens each text has."""
    table: Table
    facts: Ids
    tokens: Ids
    rows: Floats
    unknown: list[str]

    def embed_into(self, vectors: Floats) -> tuple[list[Words], int]:
        """Gives each text's unknown words, and how many tokens there were."""
        longest, tokens = int(self.sizes.max()), int(self.sizes.sum())
        weights = self.table.weights(np.arange(longest + 1).clip(1))
        counts, (terms, repeats) = np.zeros(len(self.rows), np.uint32), np.zeros((2, longest + 3), np.uint32)
        scratch = counts, terms, repeats, np.zeros(len(self.unknown), bool), np.zeros(vectors.shape[1])
        unknown, ends = np.empty(tokens, np.uint32), np.empty(len(self.spans), np.int64)
        kernels.embed(
            self.strings, self.spans, self.facts, self.tokens, self.rows, weights, *scratch, vectors, unknown, ends
        )
        words = tuple(map(self.unknown.__getitem__, unknown[: ends[-1]].tolist()))
        of_texts: list[Words] = [()] * len(ends)
        starts = np.append(0, ends[:-1])
        some = np.flatnonzero(ends > starts)
        for text, start, end in zip(some.tolist(), starts[some].tolist(), ends[some].tolist(), strict=True):
            of_texts[text] = words[start:end]
        return of_texts, tokens


class Memo:
    """For one thread at a time. One that `is_full`, or that has raised an error, must not be used again."""

    def __init__(self, table: Table) -> None:
        self.table, self._tokenizer = table, table.lexicon.tokenizer
        # Nobody can then write strings that all want one slot.
        self._salt = np.uint64(secrets.randbits(64) | 1)
        self._slots = np.zeros(kernels.SLOTS, np.uint32)
        self._spellings, self._facts = _Growing(np.uint64, 2), _Growing(np.uint32, 3)
        self._tokens, self._word_tokens = _Growing(np.uint32, 2), _Growing(np.uint32, 2)
        self._rows = _Growing(np.float32, table.lexicon.vectors.dim)
        self._words: dict[str, int] = {}
        """Each word's place in `_word_tokens`, which has the token that stands for it."""
        self._terms: dict[str, int] = {}
        """Each term's place in `_rows`."""
        self._unknown = [""]
        self._strings = 0

    @property
    def is_full(self) -> bool:
        arrays = self._spellings, self._facts, self._tokens, self._word_tokens, self._rows
        size = sum(one.array[: one.used].nbytes for one in arrays) + _BYTES_PER_WORD * len(self._words)
        return size > _MOST_BYTES or self._strings > kernels.SLOTS // 3

    def intern(self, batch: Batch) -> Interned:
        """The texts must hold at most half as many characters as there are slots, so that those never run out."""
        strings, spans, sizes, suspicions = self._surveyed(batch)
        texts, suspects = batch.texts, np.flatnonzero(suspicions >= ENOUGH).tolist()
        if changed := {at: text for at in suspects if (text := self._tokenizer.scrub(texts[at])) != texts[at]}:
            more, more_spans, more_sizes, _ = self._surveyed(Batch(list(changed.values())))
            spans[list(changed)], sizes[list(changed)] = more_spans + len(strings), more_sizes
            strings = np.concatenate([strings, more])
        facts, tokens, rows = (one.array[: one.used] for one in (self._facts, self._tokens, self._rows))
        return Interned(strings, spans, sizes, self.table, facts, tokens, rows, self._unknown)

    def _surveyed(self, batch: Batch) -> tuple[Ids, Ints, Ints, Ints]:
        strings, ends = np.empty(len(batch.breaks), np.uint32), np.empty(len(batch.texts), np.int64)
        spellings, known = self._spellings, self._spellings.used
        spellings.reserve(len(batch.breaks) + len(batch.bytes) // 16)
        spellings.used = kernels.intern(
            batch.bytes, batch.eights, batch.breaks, self._slots, self._salt, spellings.array, known, strings, ends
        )
        if spellings.used > known:
            self._add_strings(spellings.array[known : spellings.used])
        sizes, suspicions = np.empty((2, len(ends)), np.int64)
        kernels.survey(strings, ends, self._facts.array, sizes, suspicions)
        return strings, np.column_stack([np.append(0, ends[:-1]), ends]), sizes, suspicions

    def _add_strings(self, blocks: kernels.Blocks) -> None:
        strings = b" ".join(blocks.tobytes().replace(_END, b" ").split()).decode(errors="surrogatepass").split(" ")
        split = self._tokenizer.split_each(strings)
        words = list(chain.from_iterable(split))
        if new := [word for word in dict.fromkeys(words) if word not in self._words]:
            self._add_words(new)
        sizes = np.fromiter(map(len, split), np.int64, len(split))
        firsts = self._tokens.used + np.cumsum(sizes) - sizes
        # A string's place is that of its first block, which follows the last block of another.
        places = np.flatnonzero(np.roll(blocks[:, 1] >> 56 == kernels.END, 1))
        facts = np.zeros((len(blocks), 3), np.uint32)
        facts[places] = np.column_stack([firsts, sizes, suspicions_of(strings)])
        self._facts.extend(facts)
        self._tokens.extend(self._word_tokens.array[list(map(self._words.__getitem__, words))])
        self._strings += len(strings)

    def _add_words(self, words: list[str]) -> None:
        terms = self.table.terms(words)
        if new := [term for term in dict.fromkeys(terms) if term not in self._terms]:
            self._terms.update(zip(new, count(self._rows.used)))
            for batch in slices(len(new), _ROWS_AT_ONCE):
                self._rows.extend(self.table.rows(new[batch]))
        tokens = np.zeros((len(words), 2), np.uint32)
        tokens[:, 0] = list(map(self._terms.__getitem__, terms))
        unknown = np.flatnonzero(self.table.lexicon.token_rows(words) < 0)
        tokens[unknown, 1] = len(self._unknown) + np.arange(len(unknown))
        self._unknown += map(words.__getitem__, unknown.tolist())
        self._words.update(zip(words, count(self._word_tokens.used)))
        self._word_tokens.extend(tokens)
