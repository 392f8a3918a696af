import numpy as np
import pytest
from scipy import sparse
from scipy.special import log_softmax, logsumexp

from wordkin.support.arrays import starts_of, unit
from wordkin.support.progress import silent
from wordkin_trainer.texts.descent import Schedule, loss_and_gradients, tune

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


def summed_loss(centroids, temperature):
    short, long = np.split(centroids / np.linalg.norm(centroids, axis=1, keepdims=True), 2)
    return -np.trace(log_softmax(short @ long.T / temperature, axis=1))


def tuned(table, passages, schedule, term_rows=None, report=silent):
    table, terms = table.astype(np.float32), np.concatenate(passages).astype(np.uint32)
    term_rows = sparse.eye_array(len(table), format="csr") if term_rows is None else sparse.csr_array(term_rows)
    tune(table, terms, starts_of(list(map(len, passages))), term_rows, schedule, "Tuning", report)
    return table


@pytest.mark.parametrize("steps", [1, 3])
@pytest.mark.parametrize("shared_rows", [False, True])
def test_steps_are_adagrad_on_the_crops_loss(finite_differences, steps, shared_rows):
    # Each passage is its four terms twice over, so every crop of half its length holds just those four.
    periods = [[0, 0, 1, 2], [2, 3, 4, 5], [5, 5, 5, 1]]
    term_rows = np.eye(8) + shared_rows * np.diag([1, 0, 1, 0, 1, 0, 0], 1)
    counts = np.array([np.bincount(period, minlength=8) for period in periods])
    bags = np.tile((counts > 0) * (1 + np.log(counts.clip(1))) @ term_rows, (2, 1))
    start = np.random.default_rng(0).normal(size=(8, 5))

    expected, squares, losses = start.copy(), np.full((8, 1), 0.1), []
    for _ in range(steps):
        losses.append(summed_loss(bags @ expected, 0.5) / 3)
        gradient = finite_differences(lambda: 0.5 * summed_loss(bags @ expected, 0.5), expected)
        squares += (gradient**2).sum(axis=1, keepdims=True)
        expected[:] -= 0.7 * gradient / np.sqrt(squares)

    seen = []
    found = tuned(start, [period * 2 for period in periods], Schedule(steps, 0.7, 0.5, 0), term_rows, seen.append)
    assert np.abs(expected - start).max() > 0.01
    assert found == pytest.approx(expected, abs=1e-4)
    assert [progress.loss for progress in seen] == pytest.approx(losses, abs=1e-4)


@pytest.fixture(scope="module")
def on_topics():
    """Random rows for 60 terms, and passages that each keep to the ten terms of one topic."""
    chance = np.random.default_rng(0)
    passages = [10 * (n % 6) + chance.integers(10, size=chance.integers(2, 30)) for n in range(120)]
    return chance.normal(size=(60, 16)) / 4, passages


def test_tuning_brings_the_terms_of_a_topic_together(on_topics):
    def share_beside_a_mate(table):
        cosines = unit(table) @ unit(table).T - 2 * np.eye(60)
        return np.mean(cosines.argmax(axis=1) // 10 == np.arange(60) // 10)

    assert share_beside_a_mate(on_topics[0]) < 0.4
    assert share_beside_a_mate(tuned(*on_topics, Schedule(60, 1, 1, 0))) == 1


def test_the_seed_decides_the_crops(on_topics):
    first, again, other = (tuned(*on_topics, Schedule(3, 1, 0.25, seed)) for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other, atol=1e-3)


@pytest.mark.parametrize("passages", [[[0], [1], [2]], [[0, 1, 2], [1]]])
def test_with_fewer_than_two_passages_to_crop_nothing_moves(passages):
    assert np.array_equal(tuned(np.eye(3), passages, Schedule(5, 1, 0.25, 0)), np.eye(3))
