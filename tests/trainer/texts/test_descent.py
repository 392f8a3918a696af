import numpy as np
import pytest
from scipy.special import logsumexp

from wordkin_trainer.texts.descent import loss_and_gradients

SHARED = np.array([[0.5, 0.5, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
SOME_RIVALS = np.array([[1, 1, 1, 0], [1, 0, 1, 1], [1, 1, 1, 1]])


@pytest.mark.parametrize("temperature", [0.125, 1])
@pytest.mark.parametrize(("right", "rivals"), [(np.eye(5), 1), (SHARED, 1), (SHARED, SOME_RIVALS)])
def test_the_gradients_are_those_of_the_loss(finite_differences, temperature, right, rivals):
    centroids = np.random.default_rng(0).normal(size=(sum(right.shape), 6))

    def summed_loss():
        asking, answers = np.split(centroids / np.linalg.norm(centroids, axis=1, keepdims=True), [len(right)])
        logits = asking @ answers.T / temperature
        return logsumexp(logits, axis=1, b=rivals).sum() - (right * logits).sum()

    loss, gradients = loss_and_gradients(centroids, temperature, right, rivals)
    assert loss == pytest.approx(summed_loss() / len(right))
    assert gradients == pytest.approx(finite_differences(lambda: temperature * summed_loss(), centroids), abs=1e-5)
