"""Finding, by the compiled pass, the few strings of some hits that may answer a query's words."""

import threading
import weakref
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from wordkin import forks
from wordkin.arrays import Bools, Bytes, Floats, Ids, Ints
from wordkin.collections.analyzer import Analyzer, Word
from wordkin.collections.index.keywords import hashed
from wordkin.encoders.interface import TextEncoder
from wordkin.loops import Gate, Loop
from wordkin.text.interning import END, Interner, encoded

Spans = list[list[int]]

_SECONDS_PER_CHARACTER = 2e-7
"""What it takes to look at every string."""
_MOST_STRINGS, _MOST_CHARACTERS = 500_000, 2**22
_ROW = 2**22 - 1
"""The bits of a value that hold a row. A stop word has 0 there, and a word that the model does not list has 1."""

_gate = Gate()
_sieves = weakref.WeakKeyDictionary[object, dict[Analyzer, "_Sieve"]]()


def sifted(
    texts: Sequence[str],
    terms: Collection[str],
    directions: Floats | None,
    least_cosine: float,
    analyzer: Analyzer,
    encoder: TextEncoder | None,
) -> list[Spans]:
    """For each text, spans that take in every word that has one of the terms, or is close to one of the directions."""
    characters = sum(map(len, texts))
    if characters <= _MOST_CHARACTERS and _gate.expect(characters * _SECONDS_PER_CHARACTER, lambda: _warm_up(analyzer)):
        own = _sieves.setdefault(encoder or analyzer, {})
        if analyzer not in own or own[analyzer].is_spent:
            own[analyzer] = _Sieve(analyzer, encoder)
        if (spans := own[analyzer].spans(texts, terms, directions, least_cosine)) is not None:
            return spans
    return [[[0, len(text)]] for text in texts]


def _warm_up(analyzer: Analyzer) -> None:
    _Sieve(analyzer, None).spans(["a"], ["a"], None, 0)


class _Sieve:
    """A string's values are its terms: most of each one's hash, and its word's row in the model plus 2."""

    def __init__(self, analyzer: Analyzer, encoder: TextEncoder | None) -> None:
        self.is_spent = False
        self._analyzer = analyzer
        self._encoder = weakref.proxy(encoder) if encoder else None
        self._interner = Interner(self._cut, dtype=np.int64)
        self._learning = threading.Lock()
        self._is_broken = False

    def spans(
        self, texts: Sequence[str], terms: Collection[str], directions: Floats | None, least_cosine: float
    ) -> list[Spans] | None:
        strings = self._interner.look_up(encoded(texts))
        if len(strings.missing):
            with forks.held_off(), self._learning:
                if self._is_broken:
                    self.is_spent = True
                    return None
                # It stays so if anything interrupts the learning.
                self._is_broken = True
                self._interner.learn(strings)
                self._is_broken = False
                self.is_spent = len(self._interner) + len(self._interner.terms.array) // 4 > _MOST_STRINGS
        values, firsts = self._interner.terms_of(strings.numbers, slice(None))
        is_close = np.zeros(len(values), bool)
        if directions is not None and self._encoder:
            rows = values & _ROW
            # Only a model with word pieces has a direction for a word that it does not list.
            is_close = (rows == _ROW) | (rows == 1) & self._encoder.is_pretrained
            listed = np.flatnonzero(rows > 1)
            cosines = directions @ self._encoder.word_units.take(rows[listed] - 2, axis=0).T
            is_close[listed] |= cosines.max(axis=0) >= least_cosine - 1e-4
        wanted = np.array([hashed(term) | _ROW for term in terms], np.int64)
        spans, ends = np.empty((len(strings.spans), 2), np.int64), np.zeros(len(texts) + 1, np.int64)
        _choose.compiled(strings.text, strings.spans, strings.starts, values, firsts, wanted, is_close, spans, ends)
        chosen = spans[: ends[-1]].tolist()
        return [chosen[start:end] for start, end in pairwise(ends.tolist())]

    def _cut(self, strings: list[str]) -> tuple[list[int], list[int]]:
        words: list[Word] = []
        sizes = []
        for string in strings:
            own = [word for part in string.split() for word in self._analyzer.cut(part).words]
            words += own
            sizes.append(sum([len(word.terms) for word in own]))
        spellings = [word.spelling for word in words]
        rows = (self._encoder.word_rows(spellings) + 2).tolist() if self._encoder else [1] * len(words)
        marks = [0 if word.is_stop else min(row, _ROW) for word, row in zip(words, rows, strict=True)]
        values = [hashed(term) & ~_ROW | mark for word, mark in zip(words, marks, strict=True) for term in word.terms]
        return values, sizes


@Loop
def _choose(
    text: Bytes, strings: Ids, starts: Ints, values: Ints, firsts: Ints, wanted: Ints, is_close: Bools, spans: Ints,
    ends: Ints,
) -> None:  # fmt: skip
    """Give the spans, in characters of its own text, of each string with a value that is wanted or close."""
    count = byte = 0
    for own in range(len(starts) - 1):
        characters = 0
        for string in range(starts[own], starts[own + 1]):
            is_chosen = False
            for at in range(firsts[string], firsts[string + 1]):
                is_chosen |= is_close[at]
                for value in wanted:
                    is_chosen |= values[at] | _ROW == value
            if not is_chosen:
                continue
            for side in range(2):
                while byte < strings[string, side]:
                    characters += text[byte] & 0xC0 != 0x80
                    byte += 1
                spans[count, side] = characters
            count += 1
        while text[byte] != END:
            byte += 1
        byte += 1
        ends[own + 1] = count
