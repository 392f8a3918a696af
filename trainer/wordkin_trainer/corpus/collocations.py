"""Learning phrases from the numbered tokens, and joining them there."""

from typing import IO, Any, NamedTuple

import numpy as np

from wordkin.arrays import Doubles, Ids, Ints
from wordkin.text.phrases import JOINER, Round, keep_strongest
from wordkin_trainer.corpus.cooccurrence import count_pairs
from wordkin_trainer.corpus.counting import TokenCounts
from wordkin_trainer.corpus.scratch import Scratch
from wordkin_trainer.corpus.word_ids import LINE_END, shrink
from wordkin_trainer.kernels.compiling import kernel
from wordkin_trainer.settings import Settings

ROUNDS = 2
"""Each round can double a phrase's length."""

_FEWEST_SIGHTINGS = 5
_CELLS_AT_A_TIME = 1 << 22
_keep_strongest: Any = kernel(keep_strongest)


class FrequentPairs(NamedTuple):
    left: Ints
    right: Ints
    together: Doubles


def frequent_pairs(file: IO[bytes], words: int, settings: Settings, scratch: Scratch) -> FrequentPairs:
    pairs, found = count_pairs(file, words, 1, False, settings, scratch), []
    with pairs.file:
        for start in range(0, max(pairs.starts[-1], 1), _CELLS_AT_A_TIME):
            cells = pairs.cells()[start : start + _CELLS_AT_A_TIME]
            kept = np.flatnonzero(cells["count"] >= fewest_sightings(settings))
            left = np.searchsorted(pairs.starts, start + kept, "right") - 1
            found.append((left, cells["word"][kept].astype(np.int64), cells["count"][kept].astype(np.float64)))
    return FrequentPairs(*map(np.concatenate, zip(*found, strict=True)))


def fewest_sightings(settings: Settings) -> int:
    return max(settings.min_count, _FEWEST_SIGHTINGS)


def strong_pairs(tally: TokenCounts, pairs: FrequentPairs, settings: Settings) -> Round:
    """The pairs whose normalised PMI, ln(p(ab) / (p(a) p(b))) / -ln p(ab), reaches the threshold (Bouma 2009)."""
    left, right, together = pairs
    shares, share = tally.counts / tally.counts.sum(), together / tally.counts.sum()
    scores = np.log(share / (shares[left] * shares[right])) / -np.log(share)
    best = np.lexsort((right, left, -scores))[: np.count_nonzero(scores >= settings.phrase_threshold)]
    return [(tally.words[a], tally.words[b]) for a, b in zip(left[best], right[best], strict=True)]


def join_round(tally: TokenCounts, file: IO[bytes], pairs: Round) -> TokenCounts:
    """Rewrite the file as `Phrases.join` would its tokens."""
    numbers = {word: number for number, word in enumerate(tally.words)}
    present = sorted(
        (numbers[a], numbers[b], len(pairs) - rank, numbers.setdefault(a + JOINER + b, len(numbers)))
        for rank, (a, b) in enumerate(pairs)
        if a in numbers and b in numbers
    )
    left, right, strength, phrase = np.array(present, np.int64).reshape(-1, 4).T.copy()
    starts = np.searchsorted(left, np.arange(len(numbers) + 1))
    counts = np.pad(tally.counts, (0, len(numbers) - len(tally.counts)))

    def rewrite(ids: Ids) -> tuple[int, int]:
        strengths, joined = np.zeros((2, len(ids)), np.int32)
        _rate(ids, starts, right, strength, phrase, strengths, joined)
        # Stop where no pair spans the gap, so that the next block cannot have changed a choice in this one.
        gaps = np.flatnonzero(strengths[:-1] == 0)
        used = int(gaps[-1]) + 1 if len(gaps) else len(ids)
        _keep_strongest(strengths)
        return used, _join(ids[:used], strengths, joined, counts)

    shrink(file, rewrite)
    return TokenCounts(list(numbers), counts)


@kernel
def _rate(ids: Ints, starts: Ints, right: Ints, strength: Ints, phrase: Ints, strengths: Ints, joined: Ints) -> None:
    """Word w begins the pairs starts[w] to starts[w + 1], which are in the order of their `right` words."""
    for at in range(len(ids) - 1):
        if ids[at] == LINE_END:
            continue
        low, high = starts[ids[at]], starts[ids[at] + 1]
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if right[middle] <= ids[at + 1] else (low, middle)
        if low < high and right[low] == ids[at + 1]:
            strengths[at], joined[at] = strength[low], phrase[low]


@kernel
def _join(ids: Ints, strengths: Ints, joined: Ints, counts: Ints) -> int:
    at = left = 0
    while at < len(ids):
        if strengths[at]:
            counts[ids[at]] -= 1
            counts[ids[at + 1]] -= 1
            counts[joined[at]] += 1
            ids[left] = joined[at]
            at += 2
        else:
            ids[left] = ids[at]
            at += 1
        left += 1
    return left
