"""The pairs as numbers, and batches of them, packed into rows so that one compiled step serves every length."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordkin.arrays import Ints
from wordkin.translator.spelling import CARRIED, END, Pieces, Token, carried
from wordkin_trainer.translating.carrying import Links
from wordkin_trainer.translating.cleaning import Pair

_NARROWEST_ROW = 32
_OPEN_ROWS = 24
_FEWEST_STEPS = 30

Encoded = tuple[list[Token], list[tuple[int, int, int]]]
"""The source's tokens; and the target's, each with the place of its original in the source if it is CARRIED."""


def encoded(pair: Pair, links: Links, source: Pieces, target: Pieces) -> Encoded:
    read, written, places, originals = list[Token](), list[tuple[int, int, int]](), [], set(links.values())
    for place, word in enumerate(pair.source):
        places.append(len(read))
        read += [carried(word)] if place in originals else source.cut(word)
    for place, word in enumerate(pair.target):
        if place in links:
            written.append((*Token.of(CARRIED, 0, word.spaced), places[links[place]]))
        else:
            written += ((*token, 0) for token in target.cut(word))
    return read, [*written, (END, 0, 0)]


class Side(NamedTuple):
    """Each is rows x width."""

    pieces: Ints
    shapes: Ints
    originals: Ints
    """For a carried word of the target, its column in the source's row."""
    places: Ints
    """Within its sentence."""
    sentences: Ints
    """Numbered from 1 in each row. Padding has 0."""


@dataclass(frozen=True)
class Examples:
    source: Ints
    """All the tokens, one after another."""
    target: Ints
    lengths: Ints
    """Examples x (source, target)."""

    @classmethod
    def of(cls, examples: Sequence[Encoded]) -> "Examples":
        sides = [np.array([token for example in examples for token in example[side]], np.int32) for side in (0, 1)]
        return cls(sides[0], sides[1], np.array([(len(read), len(written)) for read, written in examples], np.int32))


class Batches:
    def __init__(self, examples: Examples, tokens: int, parts: int, seed: int) -> None:
        """A batch has room for about so many target `tokens`, or fewer if that would leave an epoch few steps.

        Its rows can be shared out among so many `parts`.
        """
        self._examples, self._seed, lengths = examples, seed, examples.lengths
        self._starts, totals = np.cumsum(lengths, axis=0) - lengths, lengths.sum(axis=0)
        widths = max(_NARROWEST_ROW / totals[1], *(lengths.max(axis=0) / totals)) * totals
        self._widths: list[int] = np.maximum(widths.round(), lengths.max(axis=0)).astype(int).tolist()
        self._rows = max(min(tokens, int(totals[1]) // _FEWEST_STEPS) // self._widths[1] // parts, 2) * parts
        self.steps_in_epoch = math.ceil(sum(1 for _ in self._packed(0)) / self._rows)

    def from_step(self, step: int) -> Iterator[tuple[Side, Side]]:
        """Sources and their targets, without end."""
        first, skipped = divmod(step, self.steps_in_epoch)
        for epoch in itertools.count(first):
            rows = itertools.islice(itertools.cycle(self._packed(epoch)), skipped * self._rows, None)
            for _ in range(skipped, self.steps_in_epoch):
                taken = list(itertools.islice(rows, self._rows))
                yield self._side(taken, 0), self._side(taken, 1)
            skipped = 0

    def _packed(self, epoch: int) -> Iterator[list[int]]:
        """The examples in a random order, each in the first of a few open rows that has room for it."""
        lengths, open_rows = self._examples.lengths.tolist(), list[tuple[list[int], list[int]]]()
        for number in np.random.default_rng([self._seed, epoch]).permutation(len(lengths)).tolist():
            read, written = lengths[number]
            row = next((row for row in open_rows if row[0][0] >= read and row[0][1] >= written), None)
            if row is None:
                open_rows.append(row := (list(self._widths), []))
            row[0][:] = row[0][0] - read, row[0][1] - written
            row[1].append(number)
            if len(open_rows) > _OPEN_ROWS:
                open_rows.remove(fullest := min(open_rows, key=lambda row: sum(row[0])))
                yield fullest[1]
        yield from (numbers for _, numbers in open_rows)

    def _side(self, rows: list[list[int]], side: int) -> Side:
        tokens, lengths = (self._examples.source, self._examples.target)[side], self._examples.lengths
        batch = np.zeros((len(Side._fields), len(rows), self._widths[side]), np.int32)
        for row, numbers in enumerate(rows):
            columns = np.cumsum(lengths[numbers], axis=0) - lengths[numbers]
            for sentence, (number, column) in enumerate(zip(numbers, columns, strict=True), 1):
                start, length = self._starts[number, side], lengths[number, side]
                own = batch[:, row, column[side] : column[side] + length]
                own[: tokens.shape[1]] = tokens[start : start + length].T
                own[2] += column[0]
                own[3], own[4] = np.arange(length), sentence
        return Side(*batch)
