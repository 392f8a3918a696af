import numpy as np

from wordkin_trainer.static.word2vec.hot_rows import Outputs

COUNTS = np.array([9_000, 5_000, 10])


def test_threads_get_copies_of_their_own_and_each_adds_back_a_share():
    outputs = Outputs(COUNTS, dim=16, threads=3)
    outputs.shared[:] = 1
    with outputs.private_copy() as first, outputs.private_copy() as second:
        outputs.matrix[first : first + 2] += 2
        outputs.matrix[second] += 4
        assert (outputs.shared == 1).all()
    assert outputs.shared[:, 0].tolist() == [4, 2, 1]


def test_one_thread_trains_the_weights_themselves():
    assert Outputs(COUNTS, dim=16, threads=1).hot == 0


def test_with_no_hot_rows_no_thread_waits_for_a_copy():
    outputs = Outputs(COUNTS, dim=16, threads=1)
    with outputs.private_copy():
        assert not outputs._free.empty()
