"""Which input rows make up each word, when words have character n-grams."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Ids, Ints, slices
from wordkin.words.subwords import ngram_hashes
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.settings import Plan

MOST_BUCKETS = 2_000_000
"""fastText's own number, which it uses for any corpus."""

_BUCKETS_PER_NGRAM = 4
_WORDS_AT_A_TIME = 50_000


class WordRows(NamedTuple):
    """Word w is the mean of the input rows rows[starts[w]:starts[w + 1]]."""

    starts: NDArray[np.int64]
    rows: Ids


NO_SUBWORDS = WordRows(np.zeros(0, np.int64), np.zeros(0, np.uint32))


def subword_rows(vocabulary: Vocabulary, plan: Plan) -> tuple[WordRows, Ints]:
    """Give each word's rows, and each bucket's row in the n-gram table, which follows the words' own rows.

    Only buckets in use get a row, those of frequent words first so that they lie together in cache.
    The others share row 0, which stays zero.
    """
    words = [word.encode() for word in vocabulary.words()]
    hashed = [ngram_hashes(words[batch], plan.min_n, plan.max_n) for batch in slices(len(words), _WORDS_AT_A_TIME)]
    hashes, counts = map(np.concatenate, zip(*hashed, strict=True))
    size = plan.buckets or min(max(_BUCKETS_PER_NGRAM * len(np.unique(hashes)), 1), MOST_BUCKETS)
    used, first_seen = np.unique(hashes % size, return_index=True)
    bucket_rows = np.zeros(size, np.int32)
    bucket_rows[used[np.argsort(first_seen)]] = np.arange(1, len(used) + 1)
    firsts = np.cumsum(counts) - counts
    rows = np.insert(len(words) + bucket_rows[hashes % size], firsts, np.arange(len(words)))
    return WordRows(np.append(firsts + np.arange(len(words)), len(rows)), rows.astype(np.uint32)), bucket_rows
