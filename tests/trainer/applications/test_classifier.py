import json
import shutil
import tracemalloc
from unittest.mock import Mock

import numpy as np
import pytest
from scipy import sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

import wordkin
from wordkin import InputError
from wordkin.errors import TrainingError
from wordkin.heads import classifier as ngrams
from wordkin.heads.classifier import LabelScores, decisions
from wordkin_trainer.applications.classifier import (
    HeldOut,
    calibrate,
    fit_each_label,
    fit_logistic,
    label_scores,
    offsets_for_f1,
    overall_scores,
    train_classifier,
)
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
    own = parts == 0
    before, after = (
        HeldOut(logits, labels, parts, np.full(3, 12), multi_label=True).given_labels("f1")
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


def examples(count, features, labels):
    matrix = sparse.random_array((count, features), density=10 / features, format="csr", dtype=np.float32, rng=0)
    return matrix, np.arange(count) ** 2 // 7 % labels


@pytest.mark.parametrize("penalty", [1 / 30, 3])
def test_it_finds_the_probabilities_that_scikit_learn_does(penalty):
    matrix, answers = examples(200, 30, 4)
    weights = fit_logistic(matrix, answers, penalty)
    oracle = LogisticRegression(tol=1e-9, max_iter=5_000).fit(matrix.toarray(), answers, np.full(200, 1 / penalty))
    found = special.softmax(matrix @ weights[:-1] + weights[-1], axis=1)
    np.testing.assert_allclose(found, oracle.predict_proba(matrix), atol=5e-3)


def test_each_label_is_fitted_as_scikit_learn_fits_it_on_scaled_features():
    matrix, answers = examples(200, 30, 4)
    marks = np.column_stack([answers == 1, answers > 2])
    scales = np.random.default_rng(0).uniform(0.5, 2, (31, 2)).astype(np.float32)
    weights = fit_each_label(matrix, marks, 3, scales)
    for own, scale, found in zip(marks.T, scales[:-1].T, (matrix @ weights[:-1] + weights[-1]).T, strict=True):
        scaled, shares = matrix.toarray() * scale, np.where(own, (~own).sum() / own.sum(), 1) / 3
        oracle = LogisticRegression(tol=1e-9, max_iter=5_000).fit(scaled, own, shares)
        np.testing.assert_allclose(found, oracle.decision_function(scaled), atol=1e-2)


def test_a_single_answer_needs_no_weights():
    assert not fit_logistic(*examples(10, 30, 1), penalty=1).any()


def test_memory_is_a_few_copies_of_the_weights():
    matrix, _ = examples(200, 5_000, 1)
    tracemalloc.start()
    weights = fit_logistic(matrix, np.arange(200) % 100, 1 / 30)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 14 * 4 * weights.size


def drawn(means, multi_label, count=4_000):
    """Logits, and labels that are drawn with just those probabilities."""
    chance = np.random.default_rng(0)
    logits = chance.normal(means, 1.5, (count, len(means)))
    if multi_label:
        return logits, chance.random(logits.shape) < special.expit(logits)
    return logits, decisions(logits + chance.gumbel(size=logits.shape), np.zeros(len(means)), multi_label=False)


@pytest.mark.parametrize("multi_label", [False, True])
def test_calibration_undoes_a_stretch_and_a_shift(multi_label):
    logits, truth = drawn([0, -1, -2], multi_label)
    found = calibrate(logits / 2 + [0.5, 0, -0.5], truth, np.array([10, 100, 1_000]), multi_label)
    assert found.factor == pytest.approx(2, abs=0.15)
    assert found.shifts == pytest.approx([-1, 0, 1], abs=0.2)


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_offsets_come_near_the_best_that_a_search_finds(multi_label):
    logits, truth = drawn([0, -3.5], multi_label)

    def macro_f1(offsets):
        return f1_score(truth, decisions(logits, np.array(offsets), multi_label), average="macro")

    best = max(macro_f1([first, second]) for first in (0, 0.5) for second in np.arange(0, 3, 0.25))
    assert macro_f1(offsets_for_f1(logits, multi_label)) > max(best - 0.01, macro_f1([0, 0]) + 0.02)


@pytest.mark.parametrize("count", [30, 2_000])
def test_balanced_labels_keep_the_likeliest(count):
    assert not offsets_for_f1(drawn([0, 0], False, count)[0], multi_label=False).any()


def test_a_label_is_not_held_back_for_lacking_held_out_texts():
    logits, truth = drawn([0] * 50, False, 40)
    assert np.ptp(calibrate(logits, truth, np.full(50, 5), multi_label=False).shifts) == 0


def test_a_label_that_cannot_be_learnt_is_not_given_to_every_text():
    logits = np.full((100, 2), -3.0)
    assert not decisions(logits, offsets_for_f1(logits, multi_label=True), multi_label=True).any()


def test_the_scores_are_scikit_learns():
    truth, given = np.random.default_rng(0).random((2, 200, 4)) < [0.1, 0.3, 0.5, 0.8]
    found = [list(score.model_dump().values()) for score in label_scores(truth, given, "abcd").labels.values()]
    assert np.transpose(found) == pytest.approx(np.array(precision_recall_fscore_support(truth, given)), abs=1e-4)
    expected = [*(f1_score(truth, given, average=mean) for mean in ("micro", "macro")), accuracy_score(truth, given)]
    assert list(overall_scores(truth, given, multi_label=True).values()) == pytest.approx([*expected, 200], abs=1e-4)


def test_confusions_come_commonest_first():
    truth, given = np.eye(3, dtype=bool)[[[0, 1, 1, 1, 2], [2, 0, 0, 1, 2]]]
    assert [tuple(one.model_dump().values()) for one in label_scores(truth, given, "abc").confusions] == [
        ("b", "a", 2),
        ("a", "c", 1),
    ]
