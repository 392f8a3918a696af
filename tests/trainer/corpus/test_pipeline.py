import io
import logging
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin_trainer import preview, train
from wordkin_trainer.corpus import pipeline
from wordkin_trainer.corpus.pipeline import LONGEST_PASSAGE, joined_passages, sample_passages
from wordkin_trainer.corpus.word_ids import LINE_END

ENGLISH = "Permission is given to anyone who has a copy of this text to read it, and to share it with others.\n"
FRENCH = "L'homme qui habite près de l'école ne veut pas que les enfants jouent dans son jardin le soir.\n"
GERMAN = "Die Krankenhäuser der Stadt haben nicht genug Betten, und jedes Krankenhaus sucht neue Ärzte.\n"
QUICK = {"dim": 8, "epochs": 1, "threads": 1, "progress": False}


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "text.txt").write_text(text, encoding="utf-8")
        return tmp_path / "text.txt"

    return saved


@pytest.fixture
def piped(monkeypatch):
    def piped(text):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text.encode()))))
        return "-"

    return piped


@pytest.fixture
def english_start(monkeypatch):
    monkeypatch.setattr(pipeline, "recognise", lambda start: "en")


def test_a_model_gets_the_language_of_its_text_and_passes_it_on(saved, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    file = saved(ENGLISH * 20 + GERMAN * 100)
    model = train(file, tmp_path / "model", **QUICK)
    assert "Recognised the language as de." in caplog.text
    assert model.document_similarity("Krankenhäuser", ["Krankenhaus"]).results[0].score > 0.999
    assert train(file, tmp_path / "model", if_changed=True, **QUICK).manifest == model.manifest
    assert preview(saved(FRENCH * 100), from_=model, **QUICK).tokenizer.language == "de"


@pytest.mark.parametrize("option", [{"language": "en"}, {"tokenizer": "whitespace"}])
def test_a_named_language_and_ready_made_tokens_are_left_alone(saved, option, caplog):
    caplog.set_level(logging.INFO)
    assert preview(saved(GERMAN * 100), **QUICK | option).tokenizer.language == "en"
    assert not caplog.text


def test_too_little_text_is_taken_for_english(saved, caplog):
    caplog.set_level(logging.INFO)
    assert preview(saved("guten Tag\n" * 5), **QUICK).tokenizer.language == "en"
    assert "the rules for English apply" in caplog.text


def test_a_pipe_is_cut_by_its_languages_rules(piped):
    seen = preview(piped(FRENCH * 100), **QUICK)
    assert (seen.tokenizer.language, seen.vocabulary[0], seen.corpus.tokens) == ("fr", "l'", 2_000)


def test_a_file_that_began_in_another_language_is_read_again(saved, english_start):
    seen = preview(saved(FRENCH * 100), **QUICK)
    assert (seen.tokenizer.language, seen.vocabulary[0]) == ("fr", "l'")


def test_a_pipe_that_began_in_another_language_keeps_the_rules_that_cut_it(piped, english_start, caplog):
    assert preview(piped(GERMAN * 100), **QUICK).tokenizer.language == "de"
    seen = preview(piped(FRENCH * 100), **QUICK)
    assert (seen.tokenizer.language, seen.vocabulary[0]) == ("en", "l'homme")
    assert "train again with --language fr" in caplog.text


WORDS = ["unused", "a", "b", "also unused", "c"]
texts = st.lists(st.lists(st.sampled_from("abc"), max_size=5), max_size=6)


def sampled(lines, words=WORDS):
    return sample_passages(
        np.array([number for line in lines for number in (*map(words.index, line), LINE_END)], np.uint32), words
    )


def lines_of(passages):
    return [passages.text(number).split() for number in range(len(passages))]


@given(lines=texts)
def test_a_small_text_is_taken_whole_but_for_its_empty_lines_and_unused_words(lines):
    passages = sampled(lines)
    assert lines_of(passages) == list(filter(None, lines))
    assert passages.words == sorted(set().union(*lines))


def test_the_last_line_needs_no_end():
    assert lines_of(sample_passages(np.array([1, LINE_END, 2, 4], np.uint32), WORDS)) == [["a"], ["b", "c"]]


@pytest.mark.parametrize(
    ("length", "parts"), [(250, [250]), (251, [125, 126]), (752, [188] * 4), (502, [167, 167, 168])]
)
def test_a_long_line_is_cut_into_equal_parts(length, parts):
    line = np.random.default_rng(0).choice(list("abc"), length).tolist()
    cut = [line[start:end] for start, end in pairwise(np.cumsum([0, *parts]))]
    assert lines_of(sampled([["a"], line, ["b"]])) == [["a"], *cut, ["b"]]


def test_a_large_text_gives_about_so_many_words_in_unbroken_passages_from_all_over_it():
    ids = np.arange(200_000, dtype=np.uint32)
    ids[999::1_000] = LINE_END
    passages = sample_passages(ids, list(map(str, range(len(ids)))), most=50_000)
    places = np.array(passages.words, int)[passages.ids]
    assert 45_000 < len(places) <= 58_000
    assert (places[0], places[-1]) == (0, 199_998)
    assert (np.diff(places) > 0).all()
    assert np.histogram(places, 5)[0].min() > 5_000
    assert {*np.flatnonzero(np.diff(places) > 1) + 1} <= {*passages.starts}
    assert 0 < passages.lengths.min() <= passages.lengths.max() <= LONGEST_PASSAGE


@given(first=texts, second=texts)
def test_joined_samples_keep_their_texts_and_list_each_word_once(first, second):
    joined = joined_passages([sampled(first), sampled(second, WORDS[::-1])])
    assert lines_of(joined) == list(filter(None, first + second))
    assert sorted(joined.words) == sorted(set().union(*first, *second))


def test_fewer_words_are_taken_from_very_short_lines():
    ids = np.tile(np.array([0, 1, LINE_END], np.uint32), 200_000)
    assert 20_000 <= len(sample_passages(ids, ["a", "b"], 400_000)) < 25_000
