"""A chunk of the corpus as training examples: which words stay, how far each looks, and its negatives."""

import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Ids, Ints
from wordkin_trainer.corpus.word_ids import LINE_END
from wordkin_trainer.kernels.compiling import inlined
from wordkin_trainer.kernels.randomness import AliasTable, alias_table, below, chance, draw, random_bits, thresholds
from wordkin_trainer.settings import Plan, keep_chances
from wordkin_trainer.static.word2vec.step import GROUP

CHUNK = 1024
"""Ids in a chunk. Chunks are the unit of shuffling; lines of any length are spread over them."""

_NOISE_PERIOD = 128
"""Within a chunk, negatives come round again after so many windows: far enough to meet other words, and soon enough
to be still in the core's own cache. Subword models do without this and without private rows, which together
cost them accuracy."""

_SAME_REACH = 4
"""So many windows in a row draw their reach together, which lets the processor foresee the loops over their words."""

LOOKAHEAD = 2
"""How many windows ahead rows are prefetched."""


class Sampling(NamedTuple):
    keep: Ints
    noise: AliasTable
    window: int
    negative: int
    period: int
    hot: int = 0
    copy_at: int = 0
    """The rows of the first `hot` words are taken from the copy that begins at this row."""


def sampling_for(counts: Ints, plan: Plan) -> Sampling:
    """Negatives follow the counts to the power of 3/4 as in word2vec, or 1/2 as in fastText."""
    noise = alias_table(counts.astype(np.float64) ** (0.5 if plan.subwords else 0.75))
    period = sys.maxsize if plan.subwords else _NOISE_PERIOD
    return Sampling(thresholds(keep_chances(counts, plan.sample)), noise, plan.window, plan.negative, period)


class Windows(NamedTuple):
    """The output row targets[p, 0] is predicted from the input rows words[left[p]:right[p]], but for words[p]."""

    words: Ids
    left: NDArray[np.int64]
    right: NDArray[np.int64]
    targets: Ids
    noise: Ids
    """The output rows that were drawn as negatives, which the windows take in turn."""


def empty_windows(sampling: Sampling) -> Windows:
    size = CHUNK + 2 * sampling.window + LOOKAHEAD + 1
    groups = -(-(1 + sampling.negative) // GROUP)
    left, right = np.zeros((2, size), np.int64)
    targets, noise = np.zeros((size, groups * GROUP), np.uint32), np.zeros(size * sampling.negative, np.uint32)
    return Windows(np.zeros(size, np.uint32), left, right, targets, noise)


@inlined
def fill_windows(ids: Ints, start: int, sampling: Sampling, seed: np.uint64, into: Windows) -> tuple[int, int, int]:
    """Lay out the windows centred in ids[start:start + CHUNK]. Gives the first of their positions, the one after
    the last, and the number of words with the margins.

    Subsampling depends on the seed and the place alone. So the margins, which reach into the chunks on either
    side, see the very words that those chunks keep, and the cut between chunks costs no pair.
    """
    stop = min(start + CHUNK, len(ids))
    begin, first = _margin(ids, start - 1, -1, sampling, seed)
    end, after = _margin(ids, stop, 1, sampling, seed)
    count = line_start = 0
    for at in range(begin + 1, end):
        if ids[at] == LINE_END:
            into.right[line_start:count] = count
            line_start = count
        else:
            into.words[count], into.left[count] = ids[at], line_start
            count += _stays(ids, at, sampling, seed)
    into.right[line_start:count] = count

    stream, negative, noise = random_bits(~seed, start), sampling.negative, into.noise
    drawn = min(count, sampling.period) * negative
    for n in range(drawn):
        noise[n] = _own_row(draw(sampling.noise, random_bits(~stream, n)), sampling)
    turn = 0
    for p in range(first, count - after):
        reach = 1 + below(random_bits(stream, p // _SAME_REACH), sampling.window)
        into.left[p] = max(into.left[p], p - reach)
        into.right[p] = min(into.right[p], p + reach + 1)
        targets, own = into.targets[p], _own_row(into.words[p], sampling)
        targets[0] = own
        for n, row in enumerate(noise[turn : turn + negative]):
            # A word is never its own negative: the next in rank stands in.
            targets[1 + n] = row if row != own else _own_row((into.words[p] + 1) % len(sampling.keep), sampling)
        turn = turn + negative if turn + negative < drawn else 0
        for n in range(1 + negative, len(targets)):
            targets[n] = own
    for p in range(count):
        into.words[p] = _own_row(into.words[p], sampling)
    return first, count - after, count


@inlined
def _own_row(word: np.uint32, sampling: Sampling) -> int:
    return int(word + sampling.copy_at * (word < sampling.hot))


@inlined
def _margin(ids: Ints, at: int, step: int, sampling: Sampling, seed: np.uint64) -> tuple[int, int]:
    """Walk from `at` over one window's worth of kept words. Gives the first place not taken, and their number."""
    kept = 0
    while kept < sampling.window and 0 <= at < len(ids) and ids[at] != LINE_END:
        kept += _stays(ids, at, sampling, seed)
        at += step
    return at, kept


@inlined
def _stays(ids: Ints, at: int, sampling: Sampling, seed: np.uint64) -> bool:
    return chance(random_bits(seed, at), sampling.keep[ids[at]])
