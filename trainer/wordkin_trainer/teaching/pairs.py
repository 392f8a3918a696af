"""Fitting rows for pairs of adjacent words to what the words' own rows leave over.

So the words are as good without the pairs as if there were none, which an export of them needs.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from wordkin.arrays import Floats, Ids, Ints, lengths
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.teaching.fitting import ridge

MOST_PAIRS = 30_000

_PENALTY, _STEPS = 0.8, 8


class Pairs(NamedTuple):
    words: Ids
    """The rows of each pair's words in the vocabulary."""
    bags: Any
    """A sparse matrix of 1 + ln count, with a row for each passage and a column for each pair."""


def common_pairs(passages: Passages, vocabulary: Vocabulary, read: Ints, min_count: int) -> Pairs:
    """Those that so many of the `read` passages hold, and at least two. A rarer pair could be guessed from its row."""
    rows = vocabulary.find_all(passages.words)[passages.ids]
    owners = np.repeat(np.arange(len(passages)), passages.lengths)
    firsts = np.flatnonzero((owners[1:] == owners[:-1]) & (rows[1:] >= 0) & (rows[:-1] >= 0))
    keys, columns = np.unique(rows[firsts].astype(np.int64) << 32 | rows[firsts + 1], return_inverse=True)
    bags = sparse.csr_array((np.ones(len(firsts), np.float32), (owners[firsts], columns)), (len(passages), len(keys)))
    bags = bags[read]
    holders = np.bincount(bags.indices, minlength=len(keys))
    kept = np.argsort(-holders, kind="stable")[: min(MOST_PAIRS, int((holders >= max(min_count, 2)).sum()))]
    bags.data = 1 + np.log(bags.data)
    return Pairs(np.column_stack([keys[kept] >> 32, keys[kept] & 0xFFFFFFFF]).astype(np.uint32), bags[:, kept])


def fitted_pairs(bags: Any, sums: Floats, targets: Floats) -> Floats:
    """`sums` are those of the passages' words."""
    scales = 1 / (lengths(sums) + np.float32(1e-3))
    scaled = (sparse.diags_array(scales) @ bags).tocsr()
    return ridge(scaled, targets - sums * scales[:, None], _PENALTY, _STEPS)
