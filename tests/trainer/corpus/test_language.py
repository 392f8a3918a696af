import io
import logging
import sys

import pytest

import wordkin
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer.corpus import pipeline
from wordkin_trainer.job import Job
from wordkin_trainer.settings import Settings
from wordkin_trainer.training import is_up_to_date, preview, train

ENGLISH = "Permission is given to anyone who has a copy of this text to read it, and to share it with others.\n"
FRENCH = "L'homme qui habite près de l'école ne veut pas que les enfants jouent dans son jardin le soir.\n"
GERMAN = "Die Krankenhäuser der Stadt haben nicht genug Betten, und jedes Krankenhaus sucht neue Ärzte.\n"
QUICK = Settings(dim=8, epochs=1, threads=1)


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "text.txt").write_text(text, encoding="utf-8")
        return [tmp_path / "text.txt"]

    return saved


@pytest.fixture
def piped(monkeypatch):
    def piped(text):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text.encode()))))
        return ["-"]

    return piped


@pytest.fixture
def english_start(monkeypatch):
    monkeypatch.setattr(pipeline, "recognise", lambda start: "en")


def test_a_model_gets_the_language_of_its_text_and_passes_it_on(saved, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    train(job := Job(saved(ENGLISH * 20 + GERMAN * 100), QUICK), out := tmp_path / "model")
    assert "Recognised the language as de." in caplog.text
    assert wordkin.load(out).document_similarity("Krankenhäuser", ["Krankenhaus"]).results[0].score > 0.999
    assert is_up_to_date(job, out)
    assert train(Job(saved(FRENCH * 100), QUICK, base=out), tmp_path / "continued").tokenizer.language == "de"


@pytest.mark.parametrize("tokenizer", [Tokenizer(language="en"), Tokenizer(kind="whitespace")])
def test_a_named_language_and_ready_made_tokens_are_left_alone(saved, tokenizer, caplog):
    caplog.set_level(logging.INFO)
    assert preview(Job(saved(GERMAN * 100), tokenizer=tokenizer)).tokenizer == tokenizer
    assert not caplog.text


def test_too_little_text_is_taken_for_english(saved, caplog):
    caplog.set_level(logging.INFO)
    assert preview(Job(saved("guten Tag\n" * 5))).tokenizer.language == "en"
    assert "the rules for English apply" in caplog.text


def test_a_pipe_is_cut_by_its_languages_rules(piped):
    seen = preview(Job(piped(FRENCH * 100)))
    assert (seen.tokenizer.language, seen.vocabulary[0], seen.corpus.tokens) == ("fr", "l'", 2_000)


def test_a_file_that_began_in_another_language_is_read_again(saved, english_start):
    seen = preview(Job(saved(FRENCH * 100)))
    assert (seen.tokenizer.language, seen.vocabulary[0]) == ("fr", "l'")


def test_a_pipe_that_began_in_another_language_keeps_the_rules_that_cut_it(piped, english_start, caplog):
    assert preview(Job(piped(GERMAN * 100))).tokenizer.language == "de"
    seen = preview(Job(piped(FRENCH * 100)))
    assert (seen.tokenizer.language, seen.vocabulary[0]) == ("en", "l'homme")
    assert "train again with --language fr" in caplog.text
