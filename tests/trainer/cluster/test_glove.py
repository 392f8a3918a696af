import numpy as np
import pytest
from scipy import sparse

from wordkin_trainer.cluster.training import Tournament


@pytest.mark.parametrize("words", [1, 3, 24, 41])
@pytest.mark.parametrize("partitions", [1, 2, 3, 8])
def test_every_count_is_in_one_block_and_every_word_in_one_block_of_a_round(words, partitions):
    counts = np.tril(np.random.default_rng(0).random((words, words), np.float32))
    tournament, total = Tournament(words, partitions), np.zeros_like(counts)
    for round in range(tournament.rounds):
        rows = [tournament.rows(round, partition) for partition in range(partitions)]
        assert sorted(np.concatenate(rows)) == list(range(words))
        for partition, own in enumerate(rows):
            total[np.ix_(own, own)] += tournament.block(sparse.csr_array(counts), round, partition).toarray()
    assert np.array_equal(total, counts)
