import numpy as np
import pytest

from wordkin_trainer.corpus.cooccurrence import CELL
from wordkin_trainer.kernels import as_rows, padded_rows
from wordkin_trainer.static.glove import BIAS, SQUARES, Rule, Side, fit_stretches

WORDS, DIM, RATE, X_MAX = 6, 19, 2e-3, 10.0


@pytest.mark.parametrize("squares", [400, 1_600])
def test_one_triangle_descends_the_gradient_of_the_whole_matrix(finite_differences, squares):
    random = np.random.default_rng(0)
    lower = np.tril(random.uniform(0.1, 20, (WORDS, WORDS)) * (random.random((WORDS, WORDS)) < 0.7))
    counts = lower + np.tril(lower, -1).T
    rows, columns = np.nonzero(lower)
    cells = np.frombuffer(np.array(list(zip(columns, lower[rows, columns], strict=True)), CELL).tobytes(), CELL)
    before, biases = random.normal(0, 0.3, (2, WORDS, DIM)), random.normal(0, 0.3, (2, WORDS))
    vectors, extras = [padded_rows(WORDS, DIM), padded_rows(WORDS, DIM)], np.full((2, WORDS, 2), squares, np.float32)
    vectors[0][:, :DIM], vectors[1][:, :DIM], extras[..., BIAS] = *before, biases
    sides = [Side(as_rows(vectors[side]), as_rows(extras[side])) for side in range(2)]
    starts, sums, tally = np.searchsorted(rows, np.arange(WORDS + 1)), np.zeros((2, 8), np.float32), np.zeros(2)

    fit_stretches(
        np.arange(WORDS, dtype=np.uint32),
        starts[:-1],
        starts[1:],
        cells,
        *sides,
        Rule(RATE, X_MAX, DIM),
        as_rows(sums),
        tally,
    )

    def loss():
        errors = before[0] @ before[1].T + biases[0][:, None] + biases[1] - np.log(counts.clip(1e-9))
        return (np.minimum(counts / X_MAX, 1) ** 0.75 * errors**2).sum() / 2

    assert tally.tolist() == pytest.approx([loss(), np.count_nonzero(counts)], rel=0.01)
    for old, new in [(before, np.array(vectors)[..., :DIM]), (biases, extras[..., BIAS])]:
        step, gradient = (old - new) / RATE * squares**0.5, finite_differences(loss, old)
        assert step == pytest.approx(gradient, abs=0.02 * np.abs(gradient).max())
    assert (extras[..., SQUARES] > squares).all()
