import json
import shutil
from unittest.mock import Mock

import numpy as np
import pytest

import wordkin
from wordkin import InputError
from wordkin.errors import TrainingError
from wordkin.heads import classifier as ngrams
from wordkin.heads.classifier import LabelScores
from wordkin_trainer.applications import classifier as classifying
from wordkin_trainer.applications.classifier import train_classifier
from wordkin_trainer.applications.labelled import ClassifierSettings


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
    found = classifier.classify(["pasta", "java", "creek", "zzz", "\ud800 ☃"])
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


def test_a_text_gets_each_label_that_fits_it_or_none(trained, topics):
    chance, names, lines = np.random.default_rng(0), ["food", "code", "water"], []
    for _ in range(150):
        own = np.flatnonzero(chance.random(3) < 0.4)
        words = [*chance.choice(["we", "saw", "some", "more"], 3), *(chance.choice(topics[at][:4]) for at in own)]
        lines.append(json.dumps({"text": " ".join(chance.permutation(words)), "label": [names[at] for at in own]}))
    model = trained("\n".join(lines), "a.jsonl")
    food, code, water = (topic[0] for topic in topics[:3])
    found = model.classify([f"we saw {food} some {water}", f"some more {code}", "we saw more"])
    assert [sorted(one.labels) for one in found] == [["food", "water"], ["code"], []]
    assert [one.label for one in found] == [next(iter(found[0].scores)), "code", None]
    assert sum(found[0].scores.values()) > 1.5
    assert model.manifest.held_out["micro F1"] > 0.95


def test_by_default_more_of_a_rare_label_is_found_with_the_same_probabilities(trained, plain_model):
    """Four in ten of the texts that say "slow" are complaints, and no others are."""
    rows = [("slow", "complaint" if n % 5 < 2 else "other") for n in range(50)] + [("fine", "other")] * 150
    content = "text,label\n" + "".join(f"{word} {n + 100},{label}\n" for n, (word, label) in enumerate(rows))
    answers, recalls = [], []
    for optimize in ("accuracy", "f1"):
        model = trained(content, base=plain_model, settings=ClassifierSettings(optimize=optimize))
        answers += model.classify("slow 999")
        recalls.append(LabelScores.of(model.manifest).labels["complaint"].recall)
    assert ([one.label for one in answers], recalls) == (["other", "complaint"], [0, 1])
    assert answers[0].scores == answers[1].scores == pytest.approx({"other": 0.6, "complaint": 0.4}, abs=0.05)


def test_a_held_out_text_is_labelled_by_a_rule_that_never_saw_its_label():
    chance = np.random.default_rng(0)
    logits, truth, parts = chance.normal(size=(60, 3)), chance.random((60, 3)) < 0.2, np.arange(60) % 5
    own, settings = parts == 0, ClassifierSettings()
    before, after = (
        classifying._given_labels(classifying._HeldOut(logits, labels, parts, np.full(3, 12)), True, settings)
        for labels in (truth, truth | own[:, None])
    )
    assert (before[own] == after[own]).all()
    assert (before[~own] != after[~own]).any()


def test_html_in_the_examples_changes_nothing(trained, classifier, labelled):
    lines = (f"<p>{text.replace(' ', '<br />', 1)}&#32;</p>,{label}\n" for text, label in labelled)
    assert trained("text,label\n" + "".join(lines)).id == classifier.id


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
    monkeypatch.setattr(ngrams, "_counted", spy := Mock(wraps=ngrams._counted))
    trained("text,label\n" + "".join(f"sea {n},wet\nrice {n},dry\n" for n in range(10)))
    assert spy.call_count == 1


def test_labels_unrelated_to_their_texts_replace_no_model_unless_they_are_few(trained, labelled, tmp_path, caplog):
    chance = np.random.default_rng(0)
    lines = [f"{labelled[n % 60][0]} x{n},{chance.choice(['yes', 'no'])}\n" for n in range(500)]
    few = trained("text,label\n" + "".join(lines[:50]))
    assert "no better than chance" in caplog.text
    with pytest.raises(TrainingError, match="no better than chance"):
        trained("text,label\n" + "".join(lines))
    assert wordkin.load(tmp_path / "out").id == few.id


def test_many_labels_with_one_example_each_do_not_hide_what_was_learned(trained, labelled, caplog):
    lines = [f"{text} x{n},{label if n % 4 else n}\n" for n, (text, label) in enumerate(labelled * 3)]
    trained("text,label\n" + "".join(lines))
    assert "chance" not in caplog.text
