import numpy as np
import pytest

from wordkin_trainer.cluster.training import Change, merge


def test_like_moves_are_averaged_and_unrelated_or_lone_ones_are_added():
    weights = np.ones((5, 2), np.float32)
    first, second = [[2, 0], [2, 0], [2, 0], [2, 0], [0, 0]], [[2, 0], [0, 2], [0, 0], [-2, 0], [0, 0]]
    changes = [Change.between(weights, weights + np.float32(moves)) for moves in (first, second)]
    merge(weights, changes)
    assert weights - 1 == pytest.approx(np.array([[2, 0], [2, 2], [2, 0], [0, 0], [0, 0]]))
    assert changes[1].rows.tolist() == [0, 1, 3]
