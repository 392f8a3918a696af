import numpy as np
import pytest

from wordkin_trainer.corpus.encoded import LINE_END
from wordkin_trainer.kernels.simd import padded_rows
from wordkin_trainer.word2vec.passes import scratch_for, train_chunks
from wordkin_trainer.word2vec.windows import sampling_for

WORDS, RATE = 12, 1e-4


def window_losses(inputs, outputs, windows, length, negative, cbow):
    """The textbook objective for the windows that the kernel laid out: one loss per prediction."""
    for p in range(length):
        context = inputs[[windows.words[q] for q in range(windows.left[p], windows.right[p]) if q != p]]
        scores = (context.mean(axis=0, keepdims=True) if cbow else context) @ outputs[
            windows.targets[p, : 1 + negative]
        ].T
        yield np.logaddexp(0, -scores[:, 0]) + np.logaddexp(0, scores[:, 1:]).sum(axis=1), len(context)


def finite_differences(loss, matrix):
    gradient = np.zeros_like(matrix)
    for place in np.ndindex(matrix.shape):
        matrix[place] += 1e-6
        up = loss()
        matrix[place] -= 1e-6
        gradient[place] = (up - loss()) / 1e-6
    return gradient


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize(("dim", "window", "negative"), [(1, 1, 1), (7, 3, 5), (19, 40, 13)])
def test_a_pass_descends_the_gradient_of_the_loss(cbow, dim, window, negative):
    random = np.random.default_rng(0)
    line = random.integers(WORDS, size=22)
    inputs, outputs = padded_rows(WORDS, dim), padded_rows(WORDS, dim)
    inputs[:, :dim], outputs[:, :dim] = random.normal(0, 0.5, (2, WORDS, dim))
    x, y = inputs[:, :dim].astype(float), outputs[:, :dim].astype(float)
    sampling = sampling_for(np.ones(WORDS), 0, window, negative)
    scratch = scratch_for(sampling, dim, RATE)
    ids = np.frombuffer(np.array([*line, LINE_END], np.uint32).tobytes(), np.uint32)

    train_chunks(ids, np.array([0]), inputs, outputs, cbow, sampling, np.uint64(1), scratch)

    def losses():
        return window_losses(x, y, scratch.windows, len(line), negative, cbow)

    # As in word2vec, each context word of CBOW takes the mean's whole gradient, not its share of it.
    for_inputs = finite_differences(lambda: sum(loss.sum() * (size if cbow else 1) for loss, size in losses()), x)
    for_outputs = finite_differences(lambda: sum(loss.sum() for loss, _ in losses()), y)
    for before, after, gradient in [(x, inputs, for_inputs), (y, outputs, for_outputs)]:
        assert (before - after[:, :dim]) / RATE == pytest.approx(gradient, abs=0.02 * np.abs(gradient).max())
        assert not after[:, dim:].any()
    assert scratch.tally[0] / scratch.tally[1] == pytest.approx(next(losses())[0].mean(), rel=2e-3)
