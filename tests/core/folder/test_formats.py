"""Model folders that releases wrote. They must open for ever, so they are never regenerated."""

import json
from pathlib import Path

import pytest

import wordkin
from wordkin.heads.tagger import features_of
from wordkin_trainer.job import Job
from wordkin_trainer.training import train

HERE = Path(__file__).parent


def test_format_1_answers_as_it_did_when_it_was_written():
    model, then = wordkin.load(HERE / "format-1"), json.loads((HERE / "format-1.json").read_text(encoding="utf-8"))
    model.stored.verify()
    assert model.tokenize(then["text"]) == then["tokens"]
    assert model.embed([then["text"]]).vectors[0] == pytest.approx(then["embedding"], abs=1e-5)
    assert [found.word for found in model.neighbors("rivers", k=3)] == then["neighbors of rivers"]


def test_format_1_can_be_trained_on(text_file, tmp_path):
    train(Job([text_file], base=HERE / "format-1"), tmp_path)
    assert wordkin.load(tmp_path).unknown(["New York", "sushi"]) == []


def test_a_classifier_and_a_tagger_of_format_1_answer_as_they_did():
    then = json.loads((HERE / "format-1-labels.json").read_text(encoding="utf-8"))
    classifier, tagger = (wordkin.load(HERE / f"format-1-{kind}") for kind in ("classifier", "tagger"))
    assert classifier.classify(then["text"])[0].scores == pytest.approx(then["scores"], abs=1e-5)
    assert [[entity.label, entity.start, entity.end] for entity in tagger.tag(then["text"])[0]] == then["entities"]
    assert features_of(["McCoy's", "3.14"], [True, False]).tolist() == then["features"]


def test_a_tagger_over_elmo_of_format_1_answers_as_it_did():
    model, then = wordkin.load(HERE / "format-1-elmo"), json.loads((HERE / "format-1-elmo.json").read_text())
    [found] = model.contextual(then["text"])
    assert found.tokens == then["tokens"]
    assert found.vectors[2] == pytest.approx(then["third vector"], abs=1e-5)
    assert [[entity.label, entity.start, entity.end] for entity in model.tag(then["text"])[0]] == then["entities"]
