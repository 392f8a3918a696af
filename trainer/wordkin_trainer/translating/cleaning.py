"""Choosing the pairs to learn from, and counting those that are left out."""

import logging
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from wordkin.errors import InputError
from wordkin.support.arrays import Doubles, Ints
from wordkin.support.progress import Progress, Report
from wordkin.translator.words import Word, lower, source_words, words_of

_log = logging.getLogger(__name__)

LONGEST = 100
"""The most words and marks in a sentence."""
FEWEST_PAIRS = 50
BLANK, OVERLONG, MISALIGNED, UNREAD = "blank", "overlong", "misaligned", "for lack of time"

_LONGEST_TEXT = 20 * LONGEST
_MOST_DISPROPORTION, _SHORT = 2.5, 3
_LEAST_EVIDENCE = -5
_LONG_LITERAL = 12
_PAIRS_PER_REPORT = 1_000

Sentence = Sequence[Word]

_MOST_PAIRS_COUNTED = 100_000
_FEWEST_SIGHTINGS = 5
_LEAST_DICE = 0.3


class Pair(NamedTuple):
    source: list[Word]
    target: list[Word]
    as_written: tuple[str, str]


def clean_pairs(
    texts: Iterable[tuple[str, str]], most: int, seed: int, report: Report
) -> tuple[list[Pair], Counter[str]]:
    """Up to `most` good pairs in a random order, and how many were left out for each reason."""
    left_out, pairs, shared = Counter(dict.fromkeys((BLANK, OVERLONG, MISALIGNED), 0)), [], dict[Word, Word]()
    for number, (source, target) in enumerate(sample := _sample(texts, most, seed, left_out)):
        if number % _PAIRS_PER_REPORT == 0:
            report(Progress("Reading", number, len(sample), unit="pairs"))
        sides = [[shared.setdefault(word, word) for word in side] for side in (source_words(source), words_of(target))]
        if not all(any(word.text[0].isalnum() for word in side) for side in sides):
            left_out[BLANK] += 1
        elif max(map(len, sides)) > LONGEST:
            left_out[OVERLONG] += 1
        else:
            pairs.append(Pair(sides[0], sides[1], (source, target)))
    report(Progress("Reading", len(sample), len(sample), unit="pairs"))
    require_enough(len({pair.as_written[0] for pair in pairs}), left_out)
    kept = [pair for pair, is_misaligned in zip(pairs, _misaligned(pairs), strict=True) if not is_misaligned]
    left_out[MISALIGNED] = len(pairs) - len(kept)
    require_enough(len({pair.as_written[0] for pair in kept}), left_out)
    return kept, left_out


def require_enough(count: int, left_out: Counter[str]) -> None:
    if count < FEWEST_PAIRS:
        reasons = f" ({summary(left_out)})" if left_out.total() else ""
        raise InputError(
            f"There are only {count} different sentences to learn from{reasons}. "
            f"A translator needs at least {FEWEST_PAIRS}, and thousands to be of use. Give one sentence or short "
            f"passage in each pair, of up to {LONGEST} words, beside its translation."
        )


def summary(left_out: Counter[str]) -> str:
    return "left out: " + ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())


def _sample(texts: Iterable[tuple[str, str]], most: int, seed: int, left_out: Counter[str]) -> list[tuple[str, str]]:
    chance, sample, seen = random.Random(seed), list[tuple[str, str]](), 0
    for source, target in texts:
        # Half a surrogate pair could not be saved in a checkpoint.
        pair = source.encode(errors="ignore").decode(), target.encode(errors="ignore").decode()
        if not all(map(str.strip, pair)):
            left_out[BLANK] += 1
        elif max(map(len, pair)) > _LONGEST_TEXT:
            left_out[OVERLONG] += 1
        elif (seen := seen + 1) <= most:
            sample.append(pair)
        else:
            left_out[UNREAD] += 1
            if (place := chance.randrange(seen)) < most:
                sample[place] = pair
    chance.shuffle(sample)
    return sample


def _misaligned(pairs: Sequence[Pair]) -> list[bool]:
    sources, targets = [pair.source for pair in pairs], [pair.target for pair in pairs]
    lengths = np.array([list(map(len, sources)), list(map(len, targets))])
    expected = lengths[0] * np.median(lengths[1] / lengths[0])
    is_lopsided = abs(np.log((lengths[1] + _SHORT) / (expected + _SHORT))) > np.log(_MOST_DISPROPORTION)
    is_unrelated = Dictionary(sources, targets).evidence() < _LEAST_EVIDENCE
    return [
        suspect or _is_no_translation(pair) for pair, suspect in zip(pairs, is_lopsided | is_unrelated, strict=True)
    ]


def _is_no_translation(pair: Pair) -> bool:
    """A sentence left as it was; or an address or long number from nowhere, which the network could learn by heart."""
    source, target = ({word.text for word in side if word.text[0].isalpha()} for side in pair[:2])
    own = {essence(word) for word in pair.source if word.literal}
    return (source == target and len(source) > _SHORT) or any(
        word.literal and len(essence(word)) >= _LONG_LITERAL and essence(word) not in own for word in pair.target
    )


def essence(word: Word) -> str:
    """What must be the same for a word to count as copied. Languages group a number's digits differently."""
    return "".join(filter(str.isalnum, word.text)) if word.literal and word.text[0].isdigit() else word.text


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
