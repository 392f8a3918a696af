import random

import numpy as np
import pytest
from fixtures.oracles import unit
from fixtures.teachers import embeddings_server

import wordkin
from wordkin.encoders.files import ENCODER, pairs_of
from wordkin.formats.exporting import export
from wordkin.formats.importing import import_vectors
from wordkin.support import loops
from wordkin_trainer import train

WORDS = ["not", "work", "charged", "but", *(f"w{n}" for n in range(60))]
DIRECTIONS = dict(zip(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 24)), strict=True))
OPPOSITES = ["not work but charged", "work but not charged"]


def negating(texts):
    """A teacher to whom "not" turns the next word round."""

    def embedded(words):
        signs = [-1 if before == "not" else 1 for before in ["", *words]]
        return sum(sign * DIRECTIONS.get(word, np.ones(24)) for sign, word in zip(signs, words, strict=False))

    return [embedded(text.split()) for text in texts]


@pytest.fixture(scope="module")
def teach(tmp_path_factory):
    chance = random.Random(0)
    parts = [chance.sample(["not work", "work", "but", "not charged", "charged"], 2) for _ in range(600)]
    lines = [f"{first} {chance.choice(WORDS[4:])} {second} {chance.choice(WORDS[4:])}" for first, second in parts]
    lines += ["w1 w2 w1 w2 w1 w2 w1 w2 w1 w2 w1 w2", *(f"w3 w4 w{n}" for n in range(10, 15))]

    def teach(**options):
        with embeddings_server(negating) as url:
            out = tmp_path_factory.mktemp("pairs")
            return train(lines, out, teacher=url, teacher_model="small", threads=1, progress=False, **options)

    return teach


@pytest.fixture(scope="module")
def paired(teach):
    return teach()


def test_a_pair_is_more_than_its_two_words(paired):
    ours, theirs = paired.embed(OPPOSITES).vectors, unit(np.array(negating(OPPOSITES)))
    assert float(ours[0] @ ours[1]) == pytest.approx(float(theirs[0] @ theirs[1]), abs=0.2)
    assert paired.manifest.format_version == 4


def test_only_a_pair_that_min_count_texts_hold_has_a_row(paired, teach):
    def held(model):
        return [pair in pairs_of(model.require(ENCODER)).places for pair in ("not work", "w3 w4", "w1 w2", "work not")]

    assert (held(paired), held(teach(min_count=6))) == ([True, True, False, False], [True, False, False, False])


def test_a_pair_is_no_token_and_no_unknown_word(paired, monkeypatch):
    texts = ["Not, work!", "not", "work zzz", ""]
    plain = paired.embed(texts)
    assert (plain.tokens, plain.unknown) == (5, [[], [], ["zzz"], []])
    assert np.array_equal(paired.embed([["not", "work"]]).vectors[0], plain.vectors[0])
    monkeypatch.setattr(loops, "_LOADING_SECONDS", 0)
    compiled = wordkin.load(paired.stored.folder).embed(texts)
    assert (compiled.vectors.tobytes(), compiled.tokens, compiled.unknown) == (
        plain.vectors.tobytes(),
        5,
        plain.unknown,
    )


def test_the_words_are_exported_as_if_there_were_no_pairs(paired, teach, tmp_path, monkeypatch):
    monkeypatch.setattr("wordkin_trainer.teaching.training.MOST_PAIRS", 0)
    alone = teach()
    assert (pairs_of(alone.require(ENCODER)), alone.manifest.format_version) == (None, 3)
    import_vectors(*export(paired, "word2vec", tmp_path / "words.bin"), tmp_path / "back")
    assert np.allclose(wordkin.load(tmp_path / "back").vectors(WORDS), alone.vectors(WORDS), rtol=0, atol=1e-6)


def test_going_on_keeps_the_pairs_though_the_words_change_places(paired, tmp_path):
    continued = train(["w59 w58 newcomer"] * 900, tmp_path, from_=paired.stored.folder, progress=False)
    assert continued.vocabulary.words(3) != paired.vocabulary.words(3)
    assert continued.embed(OPPOSITES).vectors == pytest.approx(paired.embed(OPPOSITES).vectors, abs=1e-5)
