import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import wordkin
from wordkin.folder.manifest import Description
from wordkin.folder.writing import Draft, writing
from wordkin.heads.classifier import CLASSIFIER, LabelScores
from wordkin.kinds import KINDS, publish

STORED = Path(__file__).parents[1] / "folder"
THEN = json.loads((STORED / "format-2-classifiers.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", THEN)
def test_a_classifier_of_format_2_answers_as_it_did(name, tmp_path):
    model, then = wordkin.load(STORED / f"format-2-{name}", verify=True), THEN[name]
    for text, answer in then["answers"].items():
        [found] = model.classify([text])
        assert (found.labels, found.scores) == (answer["labels"], pytest.approx(answer["scores"], abs=1e-5))
    assert list(LabelScores.of(model.manifest).labels) == model.manifest.labelling["labels"]
    with writing(tmp_path) as writer:
        (draft := Draft(writer)).adopt(model.stored, KINDS["classifier"][:-1])
        model.require(CLASSIFIER).add_to(draft)
        facts = {"tokenizer": model.tokenizer, "corpus": model.manifest.corpus, "training": {}}
        made = publish(draft, Description(kind="classifier", **facts))
    # Its base is of format 1, whose reader would take it for a classifier of that format.
    assert (made.model_id, made.format_version) == (then["model_id"], 2)


def test_a_blank_text_gets_no_label_from_any_classifier(classifier):
    for model in (classifier, wordkin.load(STORED / "format-1-classifier")):
        for found in model.classify(["", " \r\n", "\u200b\ufeff\xa0"]):
            assert (found.label, found.labels, set(found.scores.values())) == (None, [], {0})


def test_bare_punctuation_is_blank_but_a_smiley_or_a_number_is_not(classifier):
    assert [one.labels for one in classifier.classify(["...", " - ", "?!", "。", "<br />&nbsp;"])] == [[]] * 5
    assert [len(one.labels) for one in classifier.classify([":)", "👍", "42", "好"])] == [1] * 4


def test_only_a_classifier_of_format_1_reads_html_and_bare_punctuation(classifier):
    texts = ["<p>sea &amp; rice<br /></p>", "sea & rice"]
    marked_up, clean = classifier.classify(texts)
    assert marked_up == clean
    marked_up, clean, dots = wordkin.load(STORED / "format-1-classifier").classify([*texts, "..."])
    assert marked_up.scores != clean.scores
    assert dots.labels == [dots.label]


def test_apply_writes_any_number_of_labels(cli, tmp_path):
    (file := tmp_path / "in.csv").write_text("id,text\na,we saw the sea and rice\nb,\nc,we saw the sea\n")
    for name in ("out.jsonl", "out.parquet", "out.csv"):
        cli("apply", STORED / "format-2-several-labels", file, "--out", tmp_path / name)
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert rows == pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert [sorted(row["labels"]) for row in rows] == [["food", "water"], [], ["water"]]
    first, second = rows[0]["labels"]
    assert (tmp_path / "out.csv").read_text().splitlines()[:3] == [
        "id,label,probability,labels,text",
        f"a,{first},{round(rows[0]['scores'][first], 4)},{first};{second},we saw the sea and rice",
        "b,,,,",
    ]
