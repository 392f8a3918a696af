import random
import shutil

import numpy as np
import pytest

import wordkin
from wordkin import InputError
from wordkin.encoders.files import ENCODER
from wordkin_trainer import train

TINY = {"algorithm": "elmo", "size": "tiny", "epochs": 2, "threads": 1, "progress": False}


@pytest.fixture(scope="module")
def story(tmp_path_factory, text):
    """With words that occur once, which are outside the vocabulary."""
    (path := tmp_path_factory.mktemp("story") / "story.txt").write_text(
        text.replace("the he ", "the he once{} ", 40).format(*range(40))
    )
    return path


@pytest.fixture(scope="module")
def trained(story, keeping_a_checkpoint):
    text = shutil.copy(story, story.with_name("gone.txt"))
    with keeping_a_checkpoint(story.with_name("elmo"), story.with_name("interrupted"), step=120):
        model = train(text, story.with_name("elmo"), **TINY)
    text.unlink()
    return model


def test_the_loss_falls_until_both_directions_predict_held_out_text(trained):
    losses, scores = trained.manifest.losses, trained.manifest.held_out
    assert losses[-1] < 0.7 * losses[0]
    # Knowing a line's topic leaves eight words to choose from. Frequencies alone leave over twenty.
    assert 3 < scores["forward perplexity"] < 8
    assert 3 < scores["backward perplexity"] < 8


def test_a_word_in_context_is_nearer_to_itself_in_a_like_context(trained):
    def cosine(other):
        return trained.contextual_similarity("The sea, lake and", other, "and").cosine

    assert cosine("the pond river and") > cosine("the rust compiler and")


def test_it_learns_a_table_for_texts_that_has_its_rare_words(trained):
    assert "once7" not in trained
    assert list(map(trained.require(ENCODER).only_guesses, ["once7", "once77"])) == [False, True]


def test_it_serves_words_collections_and_a_classifier(trained, topics, documents, labelled, tmp_path, cli):
    soup, sushi, river = trained.embed(["soup", "sushi rice", "river lake"], "sif").vectors
    assert soup @ sushi > soup @ river
    assert trained.neighbors("sushi", k=1)[0].word in topics[0]
    with wordkin.open_store(tmp_path / "store.db") as store:
        (notes := store.create("notes", trained)).upsert(documents)
        assert notes.search("pond", mode="centroid").results[0].metadata["topic"] == 2
    (file := tmp_path / "examples.csv").write_text("text,label\n" + "".join(f"{a},{b}\n" for a, b in labelled))
    cli("train-classifier", file, "--model", trained.stored.folder, "--out", tmp_path / "classifier")
    assert wordkin.load(tmp_path / "classifier").classify("creek bay")[0].label == "water"


def test_a_tagger_over_it_sees_further_than_one_over_static_vectors(trained, model, tmp_path, cli):
    chance, kinds = random.Random(0), {"DISH": ["sushi", "rice", "soup"], "PLACE": ["sea", "lake", "pond"]}
    sentences = [
        "".join(f"{word} O\n" for word in [*chance.choices(words, k=3), "zz", "zz"]) + f"Qq B-{label}\n. O\n"
        for label, words in chance.choices(list(kinds.items()), k=150)
    ]
    (file := tmp_path / "names.conll").write_text("\n".join(sentences))
    scores = []
    for base in (trained, model):
        cli("train-tagger", file, "--model", base.stored.folder, "--out", tmp_path / base.id)
        scores.append(wordkin.load(tmp_path / base.id).manifest.held_out["F1"])
    assert scores[0] > 0.9 > scores[1]
    assert wordkin.load(tmp_path / trained.id).tag(["", "lake sea sea zz zz Qq."])[1][0].label == "PLACE"


def test_a_resumed_run_is_the_unbroken_run_even_with_its_text_gone(story, trained, cli):
    resumed = cli("train", "--resume", "--out", story.with_name("interrupted"), "--threads=1")
    assert wordkin.load(story.with_name("interrupted")).id == trained.id
    assert ("Training" in resumed.err, "Static vectors" in resumed.err) == (True, False)


def test_a_time_budget_ends_a_run_of_any_number_of_epochs(story, tmp_path, cli):
    options = "--algorithm=elmo", "--size=tiny", "--epochs=100000", "--max-minutes=0.01"
    done = cli("train", story, "--out", tmp_path, *options)
    assert ("backward perplexity" in done.out, "no effect" in done.err) == (True, False)
    assert np.isfinite(wordkin.load(tmp_path).contextual("any spelling")[0].vectors).all()


def test_what_elmo_cannot_do_is_refused_by_name(story, trained, tmp_path, cli):
    (tmp_path / "short.txt").write_text("a b " * 50)
    with pytest.raises(InputError, match="100 tokens"):
        train(tmp_path / "short.txt", tmp_path / "model", **TINY)
    with pytest.raises(InputError, match="skipgram"):
        train(story, tmp_path / "model", from_=trained)
    assert "leave out --phrases" in cli("train", story, "--dry-run", "--algorithm=elmo", "--phrases").err


def test_a_run_out_of_minutes_replaces_no_model_and_can_be_given_more(story, trained, tmp_path, minutes_fly, cli):
    shutil.copytree(trained.stored.folder, out := tmp_path / "model")
    with minutes_fly():
        stopped = cli("train", story, "--out", out, "--algorithm=elmo", "--size=tiny", "--epochs=1", "--max-minutes=1")
    assert (stopped.status, "minutes ran out" in stopped.err, wordkin.load(out).id) == (1, True, trained.id)
    assert cli("train", "--resume", "--out", out, "--max-minutes=60").status == 0
    assert wordkin.load(out).manifest.held_out["forward perplexity"] < 10


def test_a_small_text_that_teaches_nothing_is_published_with_a_warning(text, tmp_path, caplog):
    (file := tmp_path / "text.txt").write_text(" ".join(random.Random(0).sample(text.split(), 2_000)))
    train(file, tmp_path / "model", **TINY)
    assert "learned next to nothing" in caplog.text
