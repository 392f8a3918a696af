import json
import string

import numpy as np
import platformdirs
import pytest
from fixtures.static_models import tokenizer_json
from fixtures.teachers import opened, tiny_teacher

from wordkin.support.progress import silent
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.pieces import Splitter
from wordkin_trainer import train
from wordkin_trainer.teaching import pieces
from wordkin_trainer.teaching.pieces import TeachersPieces, pieces_of_words, read_pieces

WANTED = list(range(3_000, 0, -1))
GERMAN = ["schule", "schnell", "tisch", "fisch", "schiff"]


@pytest.fixture
def teacher(tmp_path):
    with opened(tiny_teacher(tmp_path / "tiny", [f"w{n}" for n in range(3_000)])) as teacher:
        yield teacher


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    return tmp_path / "cache"


def read(teacher, wanted=WANTED, has_time=True):
    """The pieces' rows, and how many batches the teacher was asked for."""
    reports = []
    rows = read_pieces(teacher, wanted, lambda: has_time, reports.append)
    assert np.array_equal(list(rows.values()), teacher.embed_pieces(list(rows)))
    return list(rows), len(reports)


def test_a_piece_is_read_once_even_for_another_text(teacher):
    assert [read(teacher), read(teacher), read(teacher, [7, 5])] == [(WANTED, 3), (WANTED, 0), ([7, 5], 0)]


def test_an_interruption_loses_no_batch(teacher):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read_pieces(teacher, WANTED, lambda: True, interrupt)
    assert read(teacher) == (WANTED, 2)


def test_with_no_time_the_most_needed_are_read_and_those_kept_are_used(teacher):
    assert read(teacher, has_time=False) == (WANTED[:1_024], 1)
    read_pieces(teacher, WANTED, lambda: True, silent)
    assert read(teacher, has_time=False) == (WANTED, 0)


@pytest.mark.parametrize("kept_bytes", [0, 50, 10_000])
def test_a_damaged_cache_is_made_again(teacher, cache, kept_bytes):
    read(teacher)
    [file] = cache.rglob("*.db")
    file.write_bytes(file.read_bytes()[:kept_bytes])
    assert [read(teacher), read(teacher)] == [(WANTED, 3), (WANTED, 0)]


def test_pieces_need_no_cache(teacher, cache):
    cache.write_text("in the way")
    assert [read(teacher), read(teacher)] == [(WANTED, 3)] * 2


def test_another_teacher_has_its_own_cache(teacher, tmp_path):
    read(teacher)
    with opened(tiny_teacher(tmp_path / "other", ["public"])) as other:
        assert read(other, [4]) == ([4], 1)


@pytest.mark.parametrize("kind", ["WordPiece", "Unigram", "BPE", "ByteLevel"])
def test_of_too_many_pieces_those_of_the_texts_language_are_kept(kind, monkeypatch):
    foreign = [f"{first}oka{last}ua" for first in "bdgkmpvz" for last in string.ascii_lowercase]
    teachers = Splitter.of(json.dumps(tokenizer_json([*foreign, *GERMAN, "schlecht"], kind)))
    monkeypatch.setattr(pieces, "MOST_PIECES", most := teachers.tokenizer.get_vocab_size() * 2 // 3)
    chosen = TeachersPieces(teachers, GERMAN, Tokenizer())
    splitter = chosen.splitter(chosen.wanted)
    assert splitter.tokenizer.get_vocab_size() == most
    kept, counts, is_spelt = splitter.split_words([*GERMAN, "schlecht", "zokazua"])
    assert (counts[:-1].tolist(), counts[-1] > 1, is_spelt.all()) == ([1] * 6, True, True)
    assert np.sort(chosen.wanted)[kept[:6]].tolist() == teachers.split_words([*GERMAN, "schlecht"])[0].tolist()


@pytest.mark.parametrize(("case", "word"), [("lower", "haus"), ("keep", "Haus")])
def test_a_piece_with_a_capital_serves_lower_cased_text(case, word):
    teachers = Splitter.of(json.dumps(tokenizer_json(["Haus"], "Unigram") | {"normalizer": None}))
    chosen = TeachersPieces(teachers, [], Tokenizer(case=case))
    [piece] = chosen.splitter(chosen.wanted).split(word)
    assert [sorted(chosen.wanted)[piece]] == teachers.split("Haus")


def test_a_rare_word_has_no_say_in_the_choice_of_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "MOST_PIECES", 150)
    teacher = tiny_teacher(tmp_path / "tiny", [*(f"fisch{n}" for n in range(300)), "fisch999"])

    def is_spelt(times):
        model = train(
            [" ".join(GERMAN)] * 5 + ["fisch999"] * times, tmp_path / "model", teacher=teacher, progress=False
        )
        return "fisch999" in model.lexicon.pieces.splitter.definition

    assert [is_spelt(4), is_spelt(5)] == [False, True]


def test_stems_and_endings_spell_forms_that_the_text_lacks():
    splitter, texts = pieces_of_words(["walked", "jumps"], [], Tokenizer())
    found, counts, _ = splitter.split_words(["walks", "jumped", "jumps", "ran"])
    assert [texts[piece] for piece in found] == ["walked", "s", "jumps", "ed", "jumps"]
    assert counts.tolist() == [2, 2, 1, 0]
