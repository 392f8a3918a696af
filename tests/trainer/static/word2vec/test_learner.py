import numpy as np
import pytest

from wordkin_trainer.algorithms import algorithm_of
from wordkin_trainer.settings import Settings
from wordkin_trainer.static.word2vec import learning_rate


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
