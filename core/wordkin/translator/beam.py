"""Beam search. A sentence gets the same answer, to the last bit, whichever others are searched with it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordkin.arrays import Bools, Floats, Ints, slices
from wordkin.translator.network import NEVER, Memory, Network
from wordkin.translator.spelling import CARRIED, END, Token

BEAMS = 4
_LENGTH_PENALTY = 1.5
"""A power of the length, by which a hypothesis's log probability is divided. Otherwise short ones would win."""
_SENTENCES_AT_ONCE = 32
_PADDED_TO = 8


class Hypothesis(NamedTuple):
    tokens: list[Token]
    """A piece below 0 is the source's carried word at that place, counted from its end as Python does."""
    log_probability: float


def search(network: Network, sources: Sequence[Sequence[Token]], stretch: float) -> list[Hypothesis]:
    """A translation has at most about `stretch` times its source's tokens, and each carried word exactly once."""
    # Sums over padding round differently, so how much a sentence gets must follow from its own length alone.
    by_width: dict[int, list[int]] = {}
    for number in sorted(range(len(sources)), key=lambda number: len(sources[number])):
        by_width.setdefault(-(-len(sources[number]) // _PADDED_TO) * _PADDED_TO, []).append(number)
    found: dict[int, Hypothesis] = {}
    for width, numbers in by_width.items():
        for batch in slices(len(numbers), _SENTENCES_AT_ONCE):
            beams = _Beams(network, [sources[number] for number in numbers[batch]], width, stretch)
            found |= zip(numbers[batch], beams.best(), strict=True)
    return [found[number] for number in range(len(sources))]


class _Beams:
    """Each array has a row for each hypothesis that is still growing."""

    def __init__(self, network: Network, sources: Sequence[Sequence[Token]], width: int, stretch: float) -> None:
        self._network, self._lengths = network, np.array(list(map(len, sources)))
        self._present = np.arange(width) < self._lengths[:, None]
        pieces, shapes = np.zeros((2, len(sources), width), np.intp)
        pieces[self._present], shapes[self._present] = np.concatenate(sources).T
        before, most = np.pad(pieces, ((0, 0), (1, 0)))[:, :-1], network.architecture.places
        embedded = network.embed("source", pieces, before, shapes, np.arange(width).clip(max=most - 1))
        self._source = network.encode(embedded, self._present[:, None])
        self._source_memories = network.source_memories(self._source)
        self._limits = np.maximum(stretch * self._lengths + 5, self._lengths + 1).clip(max=most).astype(int)

        self._sentences, self._scores = np.arange(len(sources)), np.zeros(len(sources), np.float32)
        self._owed: Bools = pieces == CARRIED
        self._written = np.full((len(sources), 2, 2), END)
        """Hypotheses x steps x (choice, shape). A choice past the pieces is a place in the source."""
        self._past: list[Memory] | None = None

    def best(self) -> list[Hypothesis]:
        ended: list[list[Hypothesis]] = [[] for _ in self._lengths]
        while len(self._sentences):
            states = self._advance()
            parents, choices, scores = self._likeliest(self._log_probabilities(states), ended)
            for parent, score in zip(parents[choices == END].tolist(), scores[choices == END].tolist(), strict=True):
                ended[self._sentences[parent]].append(Hypothesis(self._tokens(parent), score))
            growing = choices != END
            if not growing.any():
                break
            self._extend(states, parents[growing], choices[growing], scores[growing])
        return [
            max(found, key=lambda one: one.log_probability / (len(one.tokens) + 1) ** _LENGTH_PENALTY)
            for found in ended
        ]

    def _advance(self) -> Floats:
        step, rows = self._written.shape[1] - 2, self._sentences
        before, last = self._pieces(self._written[:, -2:, 0]).T[..., None]
        states, self._past = self._network.decode(
            self._network.embed("target", last, before, self._written[:, -1:, 1], step),
            self._past,
            np.ones((1, 1, step + 1), bool),
            np.arange(step, -1, -1)[None],
            [(keys[rows], values[rows]) for keys, values in self._source_memories],
            self._present[rows, None],
        )
        return np.asarray(states)

    def _log_probabilities(self, states: Floats) -> Floats:
        """Of each piece, and then of each place in the source."""
        pieces = _log_softmax(self._network.piece_logits(states[:, 0]))
        pointed = self._network.pointer_logits(states, self._source[self._sentences], self._owed[:, None])[:, 0]
        places = np.where(self._owed, pieces[:, CARRIED, None] + _log_softmax(pointed), NEVER)
        owed, written = self._owed.sum(axis=1), self._written.shape[1] - 2
        pieces[:, CARRIED] = NEVER
        pieces[(owed > 0) | (written == 0), END] = NEVER
        pieces[written + owed + 1 >= self._limits[self._sentences], END + 1 :] = NEVER
        return np.hstack([pieces, places])

    def _likeliest(self, steps: Floats, ended: list[list[Hypothesis]]) -> tuple[Ints, Ints, Floats]:
        """Each sentence's best continuations, one for each of its beams that has not ended."""
        parents = np.repeat(np.arange(len(steps)), BEAMS)
        choices = np.argpartition(steps, -BEAMS, axis=1)[:, -BEAMS:].ravel()
        scores, sentences = self._scores[parents] + steps[parents, choices], self._sentences[parents]
        order = np.lexsort((choices, -scores, sentences))
        ranks = np.arange(len(order)) - np.searchsorted(sentences[order], sentences[order])
        room = BEAMS - np.array(list(map(len, ended)))[sentences[order]]
        kept = order[(ranks < room) & (scores[order] > NEVER / 2)]
        return parents[kept], choices[kept], scores[kept]

    def _extend(self, states: Floats, parents: Ints, choices: Ints, scores: Floats) -> None:
        shapes = self._network.shape_logits(states[parents, 0], self._pieces(choices)).argmax(axis=1)
        self._written = np.hstack([self._written[parents], np.stack([choices, shapes], axis=1)[:, None]])
        self._sentences, self._scores = self._sentences[parents], scores
        places = choices - self._network.architecture.target_pieces
        self._owed = self._owed[parents] & (np.arange(self._owed.shape[1]) != places[:, None])
        self._past = [(keys[parents], values[parents]) for keys, values in self._past or ()]

    def _pieces(self, choices: Ints) -> Ints:
        return np.where(choices < self._network.architecture.target_pieces, choices, CARRIED)

    def _tokens(self, row: int) -> list[Token]:
        pieces, length = self._network.architecture.target_pieces, int(self._lengths[self._sentences[row]])
        written = self._written[row, 2:].tolist()
        return [Token(choice if choice < pieces else choice - pieces - length, shape) for choice, shape in written]


def _log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))
