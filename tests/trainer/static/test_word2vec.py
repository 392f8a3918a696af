import numpy as np
import pytest

from wordkin_trainer.algorithms import WORD2VEC, algorithm_of
from wordkin_trainer.corpus.word_ids import LINE_END
from wordkin_trainer.kernels import as_rows, padded_rows
from wordkin_trainer.settings import Settings
from wordkin_trainer.static.negative_sampling import sampling_for
from wordkin_trainer.static.word2vec import (
    NO_SUBWORDS,
    HotRows,
    Network,
    WordRows,
    learning_rate,
    train_chunks,
    workspace_for,
)

WORDS, RATE = 12, 1e-4


def window_losses(vectors, outputs, windows, length, negative, cbow):
    """The textbook objective for the windows that the kernel laid out: one loss per prediction."""
    for p in range(length):
        context = vectors[[windows.words[q] for q in range(windows.left[p], windows.right[p]) if q != p]]
        hidden = context.mean(axis=0, keepdims=True) if cbow else context
        scores = hidden @ outputs[windows.targets[p, : 1 + negative]].T
        yield np.logaddexp(0, -scores[:, 0]) + np.logaddexp(0, scores[:, 1:]).sum(axis=1), len(context)


def one_pass(dim, window, negative, cbow=False, parts=NO_SUBWORDS, frozen=False):
    random = np.random.default_rng(0)
    line = random.integers(WORDS, size=22)
    inputs, outputs = padded_rows(WORDS, dim), padded_rows(WORDS, dim)
    inputs[:, :dim], outputs[:, :dim] = random.normal(0, 0.5, (2, WORDS, dim))
    before = inputs[:, :dim].astype(float), outputs[:, :dim].astype(float)
    sampling = sampling_for(
        np.ones(WORDS), WORD2VEC.plan(Settings(sample=0, window=window, negative=negative), np.ones(WORDS))
    )
    space = workspace_for(sampling, dim, RATE, frozen)
    ids = np.frombuffer(np.array([*line, LINE_END], np.uint32).tobytes(), np.uint32)
    train_chunks(
        ids, np.array([0]), Network(as_rows(inputs), as_rows(outputs), parts, cbow), sampling, np.uint64(1), space
    )
    assert not inputs[:, dim:].any()
    return before, (inputs[:, :dim], outputs[:, :dim]), space


@pytest.mark.parametrize("subwords", [False, True])
@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize(("dim", "window", "negative"), [(1, 1, 1), (7, 3, 5), (19, 40, 13)])
def test_a_pass_descends_the_gradient_of_the_loss(finite_differences, subwords, cbow, dim, window, negative):
    made_of = [[word, *range(word % 4 * subwords)] for word in range(WORDS)]
    parts = WordRows(np.cumsum([0, *map(len, made_of)]), np.concatenate(made_of).astype(np.uint32))
    membership = np.array([np.bincount(rows, minlength=WORDS) for rows in made_of])
    (x, y), after, space = one_pass(dim, window, negative, cbow, parts if subwords else NO_SUBWORDS)
    vectors = membership @ x / membership.sum(axis=1, keepdims=True)

    def losses():
        return window_losses(vectors, y, space.windows, 22, negative, cbow)

    # As in word2vec and fastText, each row of a mean takes the mean's whole gradient, not its share of it.
    for_words = finite_differences(lambda: sum(loss.sum() * (size if cbow else 1) for loss, size in losses()), vectors)
    for_outputs = finite_differences(lambda: sum(loss.sum() for loss, _ in losses()), y)
    for old, new, gradient in zip((x, y), after, (membership.T @ for_words, for_outputs), strict=True):
        assert (old - new) / RATE == pytest.approx(gradient, abs=0.02 * np.abs(gradient).max())
    assert space.loss_sum[0] / space.loss_sum[1] == pytest.approx(next(losses())[0].mean(), rel=2e-3)


@pytest.mark.parametrize("cbow", [False, True])
def test_frozen_inputs_stay_while_outputs_learn(cbow):
    before, after, _ = one_pass(7, 3, 5, cbow, frozen=True)
    assert [np.array_equal(old, new) for old, new in zip(before, after, strict=True)] == [True, False]


def test_another_number_of_dimensions_compiles_nothing():
    one_pass(1, 3, 5)
    compiled = len(train_chunks.signatures)
    for dim in (16, 17, 300):
        one_pass(dim, 3, 5)
    assert len(train_chunks.signatures) == compiled


def planned(**options):
    settings = Settings(**options)
    return algorithm_of(settings).plan(settings, np.full(20_000, 10))


@pytest.mark.parametrize(
    ("options", "rates"),
    [
        ({}, [2, 1.5, 1, 0.5, 2e-4]),
        ({"algorithm": "cbow"}, [2, 2, 2, 1, 2e-4]),
        ({"algorithm": "cbow", "subwords": True}, [2, 1.5, 1, 0.5, 2e-4]),
    ],
)
def test_the_rate_falls_evenly_but_for_plain_cbow_only_in_the_second_half(options, rates):
    assert [learning_rate(planned(lr=2, **options), done) for done in np.linspace(0, 1, 5)] == pytest.approx(rates)


def test_subwords_have_the_same_defaults_by_either_name():
    plans = planned(), planned(subwords=True), planned(algorithm="fasttext")
    assert [(plan.lr, plan.sample) for plan in plans] == [(0.03, 3e-4), (0.05, 1e-4), (0.05, 1e-4)]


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
