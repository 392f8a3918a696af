import numpy as np
import pytest

from wordkin_trainer.static.word2vec import HotRows

COUNTS = np.array([9_000, 5_000, 10])


@pytest.mark.parametrize("side", ["inputs", "outputs"])
def test_threads_get_copies_of_their_own_and_each_adds_back_a_share(side):
    rows = HotRows(COUNTS, dim=16, threads=3, more_inputs=0)
    (matrix := getattr(rows, side))[:3] = 1
    with rows.private_copy() as first, rows.private_copy() as second:
        matrix[first : first + 2] += 2
        matrix[second] += 4
        assert (matrix[:3] == 1).all()
    assert matrix[:3, 0].tolist() == [4, 2, 1]


def test_one_thread_trains_the_weights_themselves_and_waits_for_no_copy():
    rows = HotRows(COUNTS, dim=16, threads=1, more_inputs=0)
    with rows.private_copy(), rows.private_copy():
        assert rows.hot == 0
