"""Taking passages from all over a text, on one machine or from a cluster's shards."""

from collections.abc import Sequence

import numpy as np

from wordkin.arrays import Ids, starts_of
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.corpus.word_ids import LINE_END

SAMPLED_WORDS = 4_000_000
LONGEST_PASSAGE = 250
"""A longer line is cut into equal parts."""

_RUN = 8_000
# Each passage costs a vector, so fewer words are taken from lines that are shorter than this.
_WORDS_PER_LINE = 20


def sample_passages(ids: Ids, words: Sequence[str], most: int = SAMPLED_WORDS) -> Passages:
    """Take all of a text, or about `most` words in runs from all over it."""
    ids, most_lines = _runs(ids, most), most // _WORDS_PER_LINE
    if (ends := np.count_nonzero(ids == LINE_END)) > most_lines:
        ids = _runs(ids, max(len(ids) * most_lines // int(ends), _RUN))
    lines = np.diff(np.flatnonzero(ids == LINE_END), prepend=-1, append=len(ids)) - 1
    parts = -(-lines // LONGEST_PASSAGE)
    part = np.arange(parts.sum()) - np.repeat(starts_of(parts)[:-1], parts)
    lengths = (np.repeat(lines, parts) + part) // np.repeat(parts, parts)
    ids, used = ids[ids != LINE_END], np.zeros(len(words), bool)
    used[ids] = True
    places = np.cumsum(used, dtype=np.uint32) - np.uint32(1)
    return Passages([words[number] for number in np.flatnonzero(used).tolist()], places[ids], starts_of(lengths))


def _runs(ids: Ids, most: int) -> Ids:
    if len(ids) <= most:
        return ids
    firsts = np.linspace(0, max(len(ids) - _RUN, 0), most // _RUN + 1).astype(np.int64)
    return np.concatenate([np.append(ids[first : first + _RUN], np.uint32(LINE_END)) for first in firsts])


def joined_passages(samples: Sequence[Passages]) -> Passages:
    places: dict[str, int] = {}
    ids = [
        np.array([places.setdefault(word, len(places)) for word in sample.words], np.uint32)[sample.ids]
        for sample in samples
    ]
    return Passages(list(places), np.concatenate(ids), starts_of(np.concatenate([one.lengths for one in samples])))
