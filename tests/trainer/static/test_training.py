import random

import numpy as np
import pytest

import wordkin
from wordkin import InputError
from wordkin.errors import TrainingError
from wordkin.formats.exporting import export
from wordkin.formats.importing import import_vectors
from wordkin_trainer import train

BASES = ["skipgram", "cbow", "fasttext", "glove", "imported", "imported fasttext"]


@pytest.fixture(scope="module")
def more(tmp_path_factory, topics):
    """Food and water again, each with a new word. Nothing about code or people."""
    chance, path = random.Random(1), tmp_path_factory.mktemp("more") / "more.txt"
    groups = [[*topics[0], "ramen"], [*topics[2], "fjord"]]
    path.write_text("".join(" ".join(chance.choices(chance.choice(groups), k=7)) + "\n" for _ in range(600)), "utf-8")
    return path


@pytest.fixture(scope="module", params=BASES)
def base(request, tmp_path_factory, text_file, model, subword_folder, publish):
    folder = tmp_path_factory.mktemp("base")
    if request.param == "imported fasttext":
        return subword_folder
    if request.param == "imported":
        # Far longer than trained vectors, as another tool's may be.
        words = model.vocabulary.words()
        longer = publish(folder / "long", words, 40 * np.array(model.vectors(words)))
        import_vectors(*export(longer, "word2vec", folder / "file"), folder / "model")
    else:
        train(text_file, folder / "model", algorithm=request.param, dim=24, threads=1)
    return folder / "model"


def test_new_words_find_their_topic_and_old_ones_keep_theirs(base, more, topics, tmp_path):
    old = wordkin.load(base)
    train(more, tmp_path, threads=1, from_=base)
    new = wordkin.load(tmp_path)
    assert set(new.vocabulary.words()) == {*old.vocabulary.words(), "ramen", "fjord"}
    assert (np.diff(new.vocabulary.counts) <= 0).all()
    assert new.neighbors("ramen", k=1)[0].word in topics[0]
    assert new.neighbors("fjord", k=1)[0].word in topics[2]
    assert {found.word for found in new.neighbors("java", k=3)} <= set(topics[1])
    for word in ("sushi", "lake", "java", "king"):
        before, after = old.vector(word), new.vector(word)
        assert before @ after / np.linalg.norm(before) / np.linalg.norm(after) > 0.8
    assert (new.manifest.training["from"], new.manifest.subwords is None) == (old.id, old.manifest.subwords is None)


def test_a_model_can_be_continued_in_place_and_again(base, more, topics, tmp_path):
    for start in (base, tmp_path):
        train(more, tmp_path, epochs=10, threads=1, from_=start)
    assert wordkin.load(tmp_path).neighbors("ramen", k=1)[0].word in topics[0]


def test_counts_add_up_and_a_known_word_needs_no_min_count(model_folder, model, tmp_path):
    (tmp_path / "more").write_text("sushi rice unheard\n")
    train(tmp_path / "more", tmp_path / "model", from_=model_folder)
    new = wordkin.load(tmp_path / "model")
    assert (new.look_up("sushi").count, "unheard" in new) == (model.look_up("sushi").count + 1, False)


@pytest.mark.parametrize("lr", [None, 0.01])
def test_a_loss_that_the_base_brought_with_it_is_no_divergence(model_folder, topics, tmp_path, lr):
    (tmp_path / "more").write_text("\n".join(map(" ".join, zip(topics[0], topics[1], strict=True))), "utf-8")
    made = train(tmp_path / "more", tmp_path / "model", lr=lr, epochs=3, from_=model_folder).manifest
    guessing = 6 * np.log(2)
    assert (made.training["lr"], made.losses[-1] > 1.5 * guessing) == (0.01, True)


def test_a_rate_that_is_too_high_is_caught(base, more, tmp_path):
    with pytest.raises(TrainingError, match="diverged"):
        train(more, tmp_path, lr=3, threads=1, from_=base)


def test_only_missing_output_weights_are_learnt_first(model, model_folder, more, tmp_path):
    import_vectors(*export(model, "glove", tmp_path / "file"), tmp_path / "imported")
    runs = [
        train(more, tmp_path / "out", epochs=6, from_=base).manifest for base in (model_folder, tmp_path / "imported")
    ]
    assert [len(run.losses) for run in runs] == [6, 8]
    assert np.allclose(wordkin.load(tmp_path / "out").vector("java"), model.vector("java"), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dim": 50}, "has `dim=24`"),
        ({"case": "keep"}, "has `case='lower'`"),
        ({"algorithm": "fasttext"}, "no subwords"),
        ({"algorithm": "glove"}, "GloVe cannot"),
    ],
)
def test_what_the_model_fixes_cannot_change(model_folder, more, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train(more, tmp_path, from_=model_folder, **options)
