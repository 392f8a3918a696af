import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin_trainer.corpus.cooccurrence import count_pairs
from wordkin_trainer.corpus.word_ids import LINE_END, Scratch
from wordkin_trainer.settings import Settings

WORDS = 7


@pytest.mark.parametrize("memory", [130, 10**9], ids=["spilling", "in memory"])
@given(
    st.lists(st.lists(st.integers(0, WORDS - 1), max_size=15), min_size=1, max_size=5), st.integers(1, 6), st.booleans()
)
def test_counts_are_those_of_a_plain_loop(memory, lines, window, symmetric):
    expected = np.zeros((WORDS, WORDS))
    for line in lines:
        for at, word in enumerate(line):
            for distance, other in enumerate(line[at + 1 : at + 1 + window], 1):
                expected[word, other] += 1 / distance
    ids = np.array([word for line in lines for word in [*line, LINE_END]], np.uint32)
    ids.flags.writeable = False
    settings = Settings.model_construct(memory=memory, threads=2)
    with Scratch(None) as scratch:
        pairs = count_pairs(lambda: ids, WORDS, window, symmetric, settings, scratch)
        found, cells = np.zeros((WORDS, WORDS)), pairs.cells()
        found[np.repeat(np.arange(WORDS), np.diff(pairs.starts)), cells["word"]] = cells["count"]
    assert found == pytest.approx(np.tril(expected + expected.T) if symmetric else expected)
    assert len(cells) == np.count_nonzero(found)
