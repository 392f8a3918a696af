import numpy as np
import pytest
from scipy import sparse

from wordkin_trainer.cluster.tournament import Tournament


@pytest.mark.parametrize("words", [1, 3, 24, 41])
@pytest.mark.parametrize("lanes", [1, 2, 3, 8])
def test_every_count_is_in_one_block_and_every_word_in_one_block_of_a_round(words, lanes):
    counts = np.tril(np.random.default_rng(0).random((words, words), np.float32))
    tournament, total = Tournament(words, lanes), np.zeros_like(counts)
    for round in range(tournament.rounds):
        rows = [tournament.rows(round, lane) for lane in range(lanes)]
        assert sorted(np.concatenate(rows)) == list(range(words))
        for lane, own in enumerate(rows):
            total[np.ix_(own, own)] += tournament.block(sparse.csr_array(counts), round, lane).toarray()
    assert np.array_equal(total, counts)
