import dataclasses

import numpy as np
import pytest

from wordkin.support.engine import NUMPY
from wordkin.translator.network import Architecture, Network, search
from wordkin.translator.words import COPIED, END, Token

SIZES = {"width": 12, "hidden": 20, "heads": 3, "encoder_layers": 2, "decoder_layers": 2}
ARCHITECTURE = Architecture(source_pieces=9, target_pieces=30, places=60, **SIZES)


@pytest.fixture(scope="module")
def network():
    chance = np.random.default_rng(0)
    weights = {name: chance.normal(0, 0.4, shape).astype(np.float32) for name, shape in ARCHITECTURE.shapes().items()}
    weights["choice bias"][END] = 1.5
    return Network(ARCHITECTURE, weights, NUMPY)


@pytest.fixture(scope="module")
def sources():
    chance = np.random.default_rng(1)
    return [[Token(*chance.integers([1, 0], [9, 8])) for _ in range(chance.integers(1, 20))] for _ in range(45)]


def biased(network, end):
    bias = np.where(np.arange(30) == END, end, 0).astype(np.float32)
    return dataclasses.replace(network, weights=network.weights | {"choice bias": bias})


def test_a_sentence_gets_the_same_bits_alone_and_among_others(network, sources):
    assert search(network, sources, 1) == [search(network, [one], 1)[0] for one in sources]


@pytest.mark.parametrize("end", [-50, 50])
def test_each_copied_word_comes_once_within_the_limit_however_the_network_leans(network, sources, end):
    for source, found in zip(sources, search(biased(network, end), sources, 1.5), strict=True):
        copied = [place - len(source) for place, token in enumerate(source) if token.piece == COPIED]
        assert sorted(token.piece for token in found.tokens if token.piece < 0) == copied
        assert {END, COPIED}.isdisjoint(token.piece for token in found.tokens)
        assert 0 < len(found.tokens) < 1.5 * len(source) + 5


def test_a_beam_finds_likelier_translations_than_the_likeliest_piece_at_each_step(network, sources, monkeypatch):
    def merit():
        return np.mean([one.log_probability / (len(one.tokens) + 1) for one in search(network, sources, 1)])

    wide = merit()
    monkeypatch.setattr("wordkin.translator.network.BEAMS", 1)
    assert wide > merit()
