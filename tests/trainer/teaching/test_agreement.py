import numpy as np
import pytest

from wordkin.arrays import unit
from wordkin_trainer.teaching.agreement import agreement

ROWS = unit(np.random.default_rng(0).normal(size=(23, 6)).astype(np.float32))


def test_a_turned_copy_agrees_fully():
    assert list(agreement(ROWS[:, ::-1], ROWS, 3).values()) == [1, 1, 3]


def test_opposite_cosines_disagree_fully():
    assert list(agreement(np.concatenate([-ROWS[:3], ROWS[3:]]), ROWS, 3).values()) == [-1, 0, 3]


def test_three_of_ten_neighbours_swapped_for_far_texts():
    angles = np.linspace(0, 3, 21)
    teachers, order = np.column_stack([np.cos(angles), np.sin(angles)]), [0, 20, 19, 18, *range(4, 18), 3, 2, 1]
    expected = np.corrcoef(np.cos(angles[1:]), np.cos(angles[order[1:]]))[0, 1]
    assert list(agreement(teachers[order], teachers, 1).values()) == pytest.approx([expected, 0.7, 1], abs=1e-3)


def test_texts_that_are_all_alike_give_no_score():
    assert agreement(np.ones_like(ROWS), ROWS, 3) == {}
