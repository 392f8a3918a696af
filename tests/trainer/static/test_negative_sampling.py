import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin_trainer.algorithms import WORD2VEC
from wordkin_trainer.corpus.word_ids import LINE_END
from wordkin_trainer.settings import Settings
from wordkin_trainer.static.negative_sampling import CHUNK, alias_table, empty_windows, fill_windows, sampling_for


@numba.njit
def _fill(ids, start, sampling, seed, into):
    return fill_windows(ids, start, sampling, seed, into)


def sampled(counts, sample, window, negative):
    return sampling_for(counts, WORD2VEC.plan(Settings(sample=sample, window=window, negative=negative), counts))


def examples(ids, sampling):
    """Each window of an epoch as (words before, word, words after, negatives)."""
    ids, windows = np.array(ids, np.uint32), empty_windows(sampling)
    for start in range(0, len(ids), CHUNK):
        first, last, _ = _fill(ids, start, sampling, np.uint64(7), windows)
        words = windows.words.tolist()
        for p in range(first, last):
            noise = windows.targets[p, 1 : 1 + sampling.negative].tolist()
            yield words[windows.left[p] : p], words[p], words[p + 1 : windows.right[p]], noise


@pytest.mark.parametrize("sample", [0, 2e-5])
@pytest.mark.parametrize("line_length", [3, 50, 10_000])
def test_every_word_gets_a_whole_window_within_its_line(line_length, sample):
    count, window = 5_000, 4
    ids = [n for word in range(count) for n in ([word] if (word + 1) % line_length else [word, LINE_END])]
    found = list(examples([*ids, LINE_END], sampled(np.ones(count), sample, window, 5)))
    kept = [word for _, word, _, _ in found]
    assert kept == sorted(set(kept))
    assert len(kept) == (pytest.approx(count * (0.1**0.5 + 0.1), rel=0.05) if sample else count)
    for at, (before, word, after, _) in enumerate(found):
        near = [
            other
            for other in kept[max(0, at - window) : at + window + 1]
            if other // line_length == word // line_length
        ]
        middle, reach = near.index(word), max(len(before), len(after), 1)
        assert [*before, word, *after] == near[max(0, middle - reach) : middle + reach + 1]


def test_hot_words_get_their_rows_from_the_copy():
    plain = sampled(np.ones(6), 0, 2, 5)
    shared, private = (
        [noise for *_, noise in examples([5] * 50, s)] for s in (plain, plain._replace(hot=2, copy_at=10))
    )
    assert private == [[word + 10 if word < 2 else word for word in noise] for noise in shared]


def test_the_reach_is_even_from_one_to_the_window():
    found = examples([0, 1] * 20_000, sampled(np.ones(2), 0, 5, 1))
    reaches = np.bincount([len(after) for _, _, after, _ in found])
    assert reaches[1:] == pytest.approx([8_000] * 5, rel=0.08)


def test_negatives_follow_the_counts_to_the_power_of_three_quarters_and_are_never_the_word():
    counts = np.array([10_000, 3_000, 500, 100, 1])
    noise = [word for *_, negatives in examples([4] * 40_000, sampled(counts, 0, 2, 13)) for word in negatives]
    shares = np.bincount(noise, minlength=5) / (40_000 * 13)
    assert shares == pytest.approx(counts**0.75 / (counts**0.75).sum(), abs=0.006)
    assert shares[4] == 0


@given(st.lists(st.floats(1, 1e9), min_size=1, max_size=40))
def test_the_alias_table_gives_each_word_its_share(weights):
    table = alias_table(np.array(weights))
    keep = table["keep"] / 2**32
    shares = (keep + np.bincount(table["alias"], 1 - keep, len(weights))) / len(weights)
    assert shares == pytest.approx(np.array(weights) / sum(weights), abs=1e-8)
