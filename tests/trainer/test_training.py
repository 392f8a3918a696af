import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import wordkin
from wordkin import InputError, ModelFolderError
from wordkin.errors import TrainingError
from wordkin.formats.exporting import export
from wordkin_trainer import train
from wordkin_trainer.algorithms import WORD2VEC
from wordkin_trainer.settings import Settings


@pytest.fixture
def trained(tmp_path, text):
    def trained(text=text, **options):
        (tmp_path / "text").write_text(text, encoding="utf-8")
        return train(tmp_path / "text", tmp_path / "model", progress=False, **{"dim": 24, "threads": 1} | options)

    return trained


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"algorithm": "cbow"},
        {"threads": 3},
        {"served": "input"},
        {"dim": 333, "window": 60, "negative": 17, "epochs": 12},
        {"algorithm": "fasttext"},
        {"algorithm": "cbow", "subwords": True},
        {"algorithm": "glove"},
    ],
    ids=str,
)
def test_words_of_one_topic_end_up_together(trained, topics, settings):
    model = trained(**settings)
    for topic in topics:
        for word in topic:
            assert {found.word for found in model.neighbors(word, k=5)} <= set(topic)
    assert model.manifest.losses[-1] < model.manifest.losses[0]


def test_learns_an_analogy(model):
    answers = [found.word for found in model.analogy("man", "king", "woman", k=len(model))]
    assert answers[0] == "queen"


@pytest.mark.parametrize("lines", [1, 40])
def test_a_tiny_text_gives_usable_vectors(trained, lines):
    model = trained("cats chase mice\nships cross seas\n" * lines, min_count=1)
    assert np.linalg.norm(model.vectors(model.vocabulary.words()), axis=1).min() > 0
    assert model.similarity("cats", "mice").cosine > model.similarity("cats", "seas").cosine


def test_the_end_of_a_very_long_line_is_trained_too(trained, text, topics):
    model = trained("filler words " * 15_000 + " ".join(sorted(text.splitlines()[::2], key=_topic_of(topics))))
    assert model.neighbors("sushi", k=1)[0].word in topics[0]


def _topic_of(topics):
    return lambda line: [line.split()[1] in topic for topic in topics]


def test_subwords_place_a_misspelt_word_and_keep_the_table_small(trained, topics, tmp_path):
    model = trained(algorithm="fasttext")
    assert "compilers" not in model
    assert model.neighbors("Compilers", k=1)[0].word == "compiler"
    assert sum(file.size for file in model.manifest.files.values()) < 100_000
    [path] = export(model, "fasttext", tmp_path / "out.bin")
    words = [*model.vocabulary.words(), "compilers", "cafés", "qqq"]
    theirs = pytest.importorskip("fasttext").load_model(str(path))
    ours = [np.zeros(24) if vector is None else vector for vector in model.vectors(words)]
    np.testing.assert_allclose([theirs.get_word_vector(word) for word in words], ours, atol=1e-5)


def test_an_option_with_no_effect_is_pointed_out(trained, caplog):
    assert "x_max" not in trained(x_max=5, epochs=1, served="input").manifest.training
    assert "--x-max has no effect" in caplog.text


def test_one_thread_and_one_seed_give_the_same_bytes(trained, model):
    checksums = [{name: file.sha256 for name, file in m.manifest.files.items()} for m in (trained(), model)]
    assert checksums[0] == checksums[1]
    assert trained(seed=2).id != model.id


def test_another_processors_instructions_give_the_same_vectors(trained, text_file, tmp_path):
    options = "--dim=24", "--threads=1", "--epochs=2", "--served=input", "--out", tmp_path / "generic"
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    command = [sys.executable, "-m", "wordkin_app", "train", text_file, *options]
    subprocess.run(command, env=os.environ | generic, check=True)
    models = trained(epochs=2, served="input"), wordkin.load(tmp_path / "generic")
    ours, theirs = (model.lexicon.vectors.units for model in models)
    assert ours == pytest.approx(theirs, abs=1e-3)


def test_the_raw_weights_are_kept_beside_the_served_vectors(trained, text, tmp_path):
    model = trained(text + "seldom seen\n" * 9, epochs=2)
    folder = tmp_path / "model" / model.manifest.generation
    inputs, outputs = (np.load(folder / f"{name}-weights.npy") for name in ("input", "output"))
    counts = model.vocabulary.counts[:, None]
    assert counts.min() < 100 < counts.max()
    blend = inputs + outputs * np.where(counts <= 100, 0.5, 50 / counts)
    centred = blend - np.average(blend, axis=0, weights=model.vocabulary.counts**0.75)
    assert np.array(model.vectors(model.vocabulary.words())) == pytest.approx(centred, abs=1e-5)


def test_private_strings_never_become_words(trained):
    model = trained("Write to jane@example.org or call +1 555 010 0199 about 4111 1111 1111 1111\n" * 20)
    assert model.vocabulary.words() == ["write", "to", "or", "call", "about"]


def test_the_tokenizer_is_stored_and_applied_to_queries(trained):
    model = trained("IŞIK yandı İZMİR güzel\n" * 10, language="tr")
    assert model.look_up("Işık").word == "ışık"
    assert model.embed(["IŞIK, İzmir"]).unknown == [[]]


def test_max_words_keeps_the_most_frequent(trained, model):
    assert trained(max_words=10, epochs=1).vocabulary.words() == model.vocabulary.words(10)


@pytest.mark.parametrize("algorithm", ["skipgram", "cbow", "fasttext", "glove"])
@pytest.mark.parametrize("lr", [3, 100])
def test_a_diverged_run_names_the_rate_and_keeps_the_old_model(trained, model_folder, model, tmp_path, algorithm, lr):
    shutil.copytree(model_folder, tmp_path / "model")
    with pytest.raises(TrainingError, match=r"learning rate .* Try `lr="):
        trained(lr=lr, algorithm=algorithm, epochs=5)
    assert wordkin.load(tmp_path / "model").id == model.id


def test_a_default_rate_that_is_too_high_for_the_text_is_lowered_but_a_given_one_is_not(trained):
    text = "health care " * 2000
    with pytest.raises(TrainingError, match="diverged"):
        trained(text, algorithm="fasttext", dim=100, lr=0.05)
    made = trained(text, algorithm="fasttext", dim=100).manifest
    assert (made.training["lr"], len(made.losses)) == (0.0125, made.training["epochs"])
    assert made.losses[-1] < 3


def test_a_text_whose_only_pair_comes_late_is_learnt(trained):
    losses = trained("war\npeace\n" * 50 + "war peace\n", sample=0).manifest.losses
    assert 0 < losses[-1] < losses[0]


@pytest.mark.parametrize(
    ("text", "settings", "advice"),
    [
        ("", {}, "no words"),
        ("1234567890 2345678901\n" * 9, {}, "`tokenizer='whitespace'`"),
        ("word " * 50, {}, "one distinct word"),
        ("each word occurs once", {}, "Lower `min_count`"),
        ("one\nword\n" * 9, {}, "`paragraphs=True`"),
        ("two words\n" * 9, {"sample": 1e-12}, "`sample=0`"),
    ],
)
def test_nothing_to_learn_from_says_what_to_change(trained, tmp_path, text, settings, advice):
    with pytest.raises((InputError, TrainingError), match=advice):
        trained(text, **settings)
    assert not (tmp_path / "model").exists()


def test_a_wrong_folder_is_refused_before_any_work(text_file, capsys):
    with pytest.raises(ModelFolderError, match="other files"):
        train(text_file, text_file.parent)
    assert capsys.readouterr().err == ""


def test_epochs_follow_the_size_of_the_corpus():
    assert [WORD2VEC.plan(Settings(), np.full(10_000, each)).epochs for each in (20, 1_700, 10**6)] == [24, 10, 3]
    assert WORD2VEC.plan(Settings(epochs=7, sample=0), np.ones(5)).model_dump(include={"epochs", "sample"}) == {
        "epochs": 7,
        "sample": 0,
    }


@pytest.mark.parametrize("algorithm", ["skipgram", "cbow", "fasttext", "glove"])
def test_a_rate_that_moves_nothing_gives_no_model(trained, algorithm):
    with pytest.raises(TrainingError, match="never changed"):
        trained(algorithm=algorithm, lr=1e-9, epochs=2)
