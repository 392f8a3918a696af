import numpy as np
import pytest
from scipy import sparse

from wordkin.support.arrays import lengths, unit
from wordkin_trainer.teaching import training


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def bags(texts, terms):
    return sparse.csr_array((np.random.default_rng(1).random((texts, terms)) < 0.15).astype(np.float32))


def test_ridge_agrees_with_a_direct_solve():
    matrix, wanted = bags(60, 25), normal(60, 4)
    dense = matrix.toarray().astype(float)
    expected = np.linalg.solve(dense.T @ dense + 0.2 * np.eye(25), dense.T @ wanted)
    assert training.ridge(matrix, wanted, 0.2, 60) == pytest.approx(expected, abs=1e-4)


def test_ridge_has_nothing_to_do_when_nothing_is_wanted():
    assert not training.ridge(bags(6, 5), np.zeros((6, 2), np.float32), 0.2, 5).any()


def test_a_linear_teacher_is_recovered_on_held_out_texts():
    texts, truth = bags(900, 50), unit(normal(50, 16))
    targets, start = unit(texts @ truth), unit(truth + unit(normal(50, 16, seed=2)))
    table = training.fitted(start, texts[100:], targets[100:])
    before, after = (np.sum(unit(texts[:100] @ rows) * targets[:100], axis=1).mean() for rows in (start, table))
    assert before < 0.8
    assert after > 0.99


def test_a_row_that_no_text_holds_keeps_its_start():
    texts, start = sparse.csr_array(np.array([[1, 0, 1]], np.float32)), normal(3, 4)
    table = training.fitted(start, texts, unit(normal(1, 4, seed=1)))
    assert (table == start).all(axis=1).tolist() == [False, True, False]


def test_rows_start_shorter_the_commoner_they_are_in_the_text_or_the_language():
    shares, ranks = np.array([0, 0, 0.003, 0.027, 0]), np.array([0, 10**6])
    sizes = lengths(training.start_rows(normal(5, 8), shares, ranks))
    assert sizes == pytest.approx([0, 1, 0.5, 0.1, 1], abs=0.01)


def test_the_main_axes_are_those_that_the_texts_use():
    targets = unit(normal(200, 4) * np.float32([0.01, 3, 0.01, 1]))
    assert abs(training.main_axes(normal(500, 4), targets, 2)) == pytest.approx(np.eye(4)[:, [1, 3]], abs=0.1)
