import tracemalloc

import numpy as np
import pytest
from scipy import sparse, special
from sklearn.linear_model import LogisticRegression

from wordkin_trainer.applications.classifier import fit_each_label, fit_logistic


def examples(count, features, labels):
    matrix = sparse.random_array((count, features), density=10 / features, format="csr", dtype=np.float32, rng=0)
    return matrix, np.arange(count) ** 2 // 7 % labels


@pytest.mark.parametrize("penalty", [1 / 30, 3])
def test_it_finds_the_probabilities_that_scikit_learn_does(penalty):
    matrix, answers = examples(200, 30, 4)
    weights = fit_logistic(matrix, answers, penalty)
    oracle = LogisticRegression(tol=1e-9, max_iter=5_000).fit(matrix.toarray(), answers, np.full(200, 1 / penalty))
    found = special.softmax(matrix @ weights[:-1] + weights[-1], axis=1)
    np.testing.assert_allclose(found, oracle.predict_proba(matrix), atol=5e-3)


def test_each_label_is_fitted_as_scikit_learn_fits_it_on_scaled_features():
    matrix, answers = examples(200, 30, 4)
    marks = np.column_stack([answers == 1, answers > 2])
    scales = np.random.default_rng(0).uniform(0.5, 2, (31, 2)).astype(np.float32)
    weights = fit_each_label(matrix, marks, 3, scales)
    for own, scale, found in zip(marks.T, scales[:-1].T, (matrix @ weights[:-1] + weights[-1]).T, strict=True):
        scaled, shares = matrix.toarray() * scale, np.where(own, (~own).sum() / own.sum(), 1) / 3
        oracle = LogisticRegression(tol=1e-9, max_iter=5_000).fit(scaled, own, shares)
        np.testing.assert_allclose(found, oracle.decision_function(scaled), atol=1e-2)


def test_a_single_answer_needs_no_weights():
    assert not fit_logistic(*examples(10, 30, 1), penalty=1).any()


def test_memory_is_a_few_copies_of_the_weights():
    matrix, _ = examples(200, 5_000, 1)
    tracemalloc.start()
    weights = fit_logistic(matrix, np.arange(200) % 100, 1 / 30)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 14 * 4 * weights.size
