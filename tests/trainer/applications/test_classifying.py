import shutil
from unittest.mock import Mock

import numpy as np
import pytest

import wordkin
from wordkin import InputError
from wordkin.heads import classifier as classifier_module
from wordkin_trainer.applications.classifying import train_classifier


@pytest.fixture
def trained(model, tmp_path):
    def trained(content, name="examples.csv", base=model, **options):
        (tmp_path / name).write_text(content, newline="")
        train_classifier(tmp_path / name, base, tmp_path / "out", **options)
        return wordkin.load(tmp_path / "out")

    return trained


@pytest.mark.parametrize("base", ["plain_model", "varied_model"])
def test_words_that_no_example_held_are_labelled_by_their_vectors(request, trained, labelled, base):
    examples = "text,label\n" + "".join(f"{text},{label}\n" for text, label in labelled)
    classifier = trained(examples, base=request.getfixturevalue(base))
    found = classifier.classify(["pasta", "java", "creek", "", "\ud800 ☃"])
    assert [one.label for one in found[:3]] == ["food", "code", "water"]
    for one in found:
        assert sum(one.scores.values()) == pytest.approx(1)
        assert list(one.scores.values()) == sorted(one.scores.values(), reverse=True)
    assert max(found[3].scores.values()) < 0.7
    assert classifier.classify("java") == found[1:2]
    assert classifier.manifest.held_out["accuracy"] == 1


def test_word_order_and_spelling_count_where_the_vectors_know_nothing(trained):
    lines = "".join(
        f"x{n} good not bad,yes\nx{n} bad not good,no\nx{n} zzgladly,yes\nx{n} qqsadly,no\n" for n in range(10)
    )
    found = trained("text,label\n" + lines).classify(["good not bad", "bad not good", "zzgladness", "qqsadness"])
    assert [one.label for one in found] == ["yes", "no", "yes", "no"]


def test_the_held_out_score_is_not_the_training_score(trained):
    chance = np.random.default_rng(0)
    texts = ["".join(chance.choice(list("abcdefgh"), 9)) for _ in range(100)]
    made = trained("text,label\n" + "".join(f"{text},{'ab'[chance.integers(2)]}\n" for text in texts) * 2)
    assert made.manifest.held_out["accuracy"] < 0.7


@pytest.mark.parametrize(
    ("name", "head", "line"),
    [
        ("lines.txt", "", "__label__{label} {text}\n"),
        ("bare.tsv", "", "{label}\t{text}\r\n"),
        ("wide.csv", "Export\n\nId;LABEL;Text\n", "1; {label} ;{text}\n"),
        ("rows.jsonl", "", '{{"text": "{text}", "label": ["{label}"]}}\n'),
    ],
)
def test_every_form_of_file_gives_the_same_classifier(trained, classifier, labelled, name, head, line):
    assert (
        trained(head + "".join(line.format(text=text, label=label) for text, label in labelled), name).id
        == classifier.id
    )


def test_a_label_in_another_case_is_the_same_label(trained):
    assert trained("text,label\n" + "sea,wet\nrice,dry\n" * 6 + "lake,WET\n").manifest.labelling["labels"] == [
        "dry",
        "wet",
    ]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("text,label\n" + "sea,wet\n" * 12, "a.csv", "Every example .* 'wet'"),
        ("text,label\nsea,wet\nrice,\n", "a.csv", "record 2 has an empty label"),
        ("text,label\nsea,wet\nrice,dry\n", "a.csv", "only 2 examples"),
        ("text,label\n" + "".join(f"sea,{n}\n" for n in range(12)), "a.csv", "12 different labels"),
        ("text,stars,id\nsea,1,2\n", "a.csv", "Choose a --label-column"),
        ("__label__a __label__b sea\n", "a.txt", "has 2 labels"),
        ("id,label\n1,wet\n", "a.csv", "one column"),
        ("sea\n", "a.txt", "__label__NAME"),
    ],
)
def test_bad_examples_are_named_and_leave_no_folder(trained, tmp_path, content, name, cause):
    with pytest.raises(InputError, match=cause):
        trained(content, name)
    assert not (tmp_path / "out").exists()


def test_it_outlives_its_base_and_never_replaces_it(trained, model_folder, tmp_path):
    base = wordkin.load(shutil.copytree(model_folder, tmp_path / "base"))
    trained("text,label\n" + "sea,wet\n" * 11 + "rice,dry\n", base=base)
    with pytest.raises(InputError, match="being built on"):
        train_classifier(tmp_path / "examples.csv", base, tmp_path / "base")
    shutil.rmtree(tmp_path / "base")
    made = wordkin.load(tmp_path / "out")
    made.stored.verify()
    assert made.classify("lake")[0].label == "wet"


def test_the_n_grams_are_found_once_for_all_the_folds(trained, monkeypatch):
    monkeypatch.setattr(classifier_module, "_counted", spy := Mock(wraps=classifier_module._counted))
    trained("text,label\n" + "".join(f"sea {n},wet\nrice {n},dry\n" for n in range(10)))
    assert spy.call_count == 1
