"""Which words translate which, judged by how often they occur in the same pairs."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from wordkin.arrays import Doubles, Ints
from wordkin.translator.spelling import lower
from wordkin.translator.words import Word

Sentence = Sequence[Word]

_MOST_PAIRS_COUNTED = 100_000
_FEWEST_SIGHTINGS = 5
_LEAST_DICE = 0.3


class _Side:
    def __init__(self, sentences: Iterable[Sentence]) -> None:
        numbers: dict[str, int] = {}
        rows = [
            {numbers.setdefault(lower(word.text), len(numbers)) for word in sentence if word.text[0].isalnum()}
            for sentence in sentences
        ]
        columns, ends = [number for row in rows for number in row], np.cumsum([0, *map(len, rows)])
        self.words = list(numbers)
        self.holds = sparse.csr_array((np.ones(len(columns), np.float32), columns, ends), (len(rows), len(numbers)))
        """Sentences x words."""
        self.counts = self.holds[:_MOST_PAIRS_COUNTED].sum(axis=0)


class Dictionary:
    def __init__(self, sources: Sequence[Sentence], targets: Sequence[Sentence]) -> None:
        self._source, self._target = source, target = _Side(sources), _Side(targets)
        self._together = (source.holds[:_MOST_PAIRS_COUNTED].T @ target.holds[:_MOST_PAIRS_COUNTED]).tocsr()
        self._dice = dice = self._together.tocoo(copy=True)
        dice.data = 2 * dice.data / (source.counts[dice.row] + target.counts[dice.col])
        self._forward, self._backward = dice.argmax(axis=1), dice.argmax(axis=0)

    def twins(self) -> dict[str, tuple[str, int]]:
        """The source words that are their partner's partner too, each with that word and how often they meet."""
        rows = np.flatnonzero(self._backward[self._forward] == np.arange(len(self._forward)))
        columns = self._forward[rows]
        meetings, dice = self._together[rows, columns], self._dice.tocsr()[rows, columns]
        return {
            self._source.words[row]: (self._target.words[column], int(count))
            for row, column, count, closeness in zip(rows, columns, meetings, dice, strict=True)
            if count > 1 and closeness >= _LEAST_DICE
        }

    def evidence(self) -> Doubles:
        """For each pair, the log of how much likelier its words are if its sentences belong together than by chance."""
        forward = _evidence(self._source, self._target, self._forward, self._together)
        return forward + _evidence(self._target, self._source, self._backward, self._together.T.tocsr())


def _evidence(own: _Side, other: _Side, partners: Ints, together: sparse.csr_array) -> Doubles:
    """Each word speaks for its pair if its partner is on the other side, and against it if not."""
    (pairs, words), counted = own.holds.nonzero(), min(own.holds.shape[0], _MOST_PAIRS_COUNTED)
    found = other.holds[pairs, partners[words]]
    by_chance = (other.counts[partners[words]] + 1) / (counted + 2)
    # The pair itself is left out of the counts.
    meetings = (together[np.arange(len(partners)), partners][words] - found).clip(min=0)
    expected = (meetings + 2 * by_chance) / (own.counts[words] + 2)
    ratios = np.where(found, expected / by_chance, (1 - expected) / (1 - by_chance))
    weights = np.log(ratios) * (own.counts[words] >= _FEWEST_SIGHTINGS)
    return np.asarray(np.bincount(pairs, weights, own.holds.shape[0]), np.float64)
