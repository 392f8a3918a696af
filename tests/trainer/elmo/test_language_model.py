import jax
import numpy as np
import pytest
from scipy.special import log_softmax

from wordkin.elmo import Inference
from wordkin.support.progress import silent
from wordkin_trainer.corpus.word_ids import LINE_END, Scratch
from wordkin_trainer.elmo.language_model import LanguageModel, Sampler, Speller, Stream, softmax_table
from wordkin_trainer.elmo.presets import PRESETS
from wordkin_trainer.elmo.training import random_weights
from wordkin_trainer.job import Job
from wordkin_trainer.settings import Settings
from wordkin_trainer.training import prepare


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Every word occurs once, and is named for its place. Half of them are in the vocabulary."""
    (file := tmp_path_factory.mktemp("counted") / "text.txt").write_text(" ".join(f"w{n}" for n in range(7_000)))
    with Scratch(None) as scratch:
        yield prepare(Job([file], Settings(algorithm="elmo", min_count=1, max_words=3_500)), scratch, silent)[1]


@pytest.fixture(autouse=True)
def _in_full_precision_on_a_gpu_too():
    with jax.default_matmul_precision("highest"):
        yield


def test_the_trainer_and_the_server_give_the_same_vectors_and_so_the_same_perplexity(corpus):
    architecture, stream, chance = PRESETS["tiny"].architecture, Stream(corpus), np.random.default_rng(0)
    table = softmax_table(chance.standard_normal((3_500, 32), np.float32), stream.counts)
    model = LanguageModel(architecture, random_weights(architecture, chance), table)
    batch = Speller(corpus, stream, architecture, 8).batch(
        np.array([[LINE_END], [5], [6_000], [70], [LINE_END]], np.uint32)
    )
    [(_, layers)] = Inference(architecture, model.weights).sentences([["w5", "w6000", "w70"]])
    forward, backward = tops = np.asarray(model.tops(batch))[:, :, 0]
    assert layers[-1] == pytest.approx(np.hstack([forward[1:], backward[:0:-1]]), abs=1e-5)
    logs = log_softmax(tops @ table[:, :-2].T + table[:, -2], axis=2)
    nexts = [5, 3_500, 70, 3_501], [70, 3_500, 5, 3_501]
    wanted = [np.exp(-own[range(4), classes].mean()) for own, classes in zip(logs, nexts, strict=True)]
    assert model.perplexities(batch) == pytest.approx(wanted, rel=1e-4)


def test_no_held_out_token_is_trained_on_and_all_but_a_few_others_are(corpus):
    stream = Stream(corpus)
    held, read = set(stream.held_out().flat), set(stream.windows(len(stream), len(stream), seed=1).flat)
    kept = set(np.concatenate(list(stream.kept())).flat)
    assert (len(held), held & read, held & kept) == (254, set(), set())
    assert len(held | read) > 7_000 - 32
    assert held | kept == {*range(7_000), LINE_END}


def test_a_sample_gives_an_unbiased_sum():
    counts, chance = 10_000 // np.arange(1, 501), np.random.default_rng(0)
    values, sampler = chance.random(500), Sampler(counts, 50)
    draws = [sampler.draw(chance) for _ in range(2_000)]
    assert {len(set(classes)) for classes, _ in draws} == {50}
    sums = [(values[classes] / np.exp(logs)).sum() for classes, logs in draws]
    assert np.mean(sums) == pytest.approx(values.sum(), rel=0.01)
