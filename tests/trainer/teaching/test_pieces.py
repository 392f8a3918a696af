import errno

import numpy as np
import platformdirs
import pytest
from fixtures.teachers import opened, tiny_teacher

from wordkin.progress import silent
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer.teaching.pieces import piece_table, pieces_of_words


@pytest.fixture
def teacher(tmp_path):
    with opened(tiny_teacher(tmp_path / "tiny", ["private"])) as teacher:
        yield teacher


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    return tmp_path / "cache"


def test_the_piece_table_is_made_once(teacher, cache):
    reports, count = [], teacher.splitter.tokenizer.get_vocab_size()
    for _ in range(2):
        assert np.array_equal(piece_table(teacher, reports.append), teacher.embed_pieces(range(count)))
    assert [(report.words, report.total) for report in reports] == [(count, count)]


@pytest.mark.parametrize("kept_bytes", [0, 50, 500])
def test_a_damaged_piece_table_is_made_again(teacher, cache, kept_bytes):
    expected, [table] = piece_table(teacher, silent), cache.rglob("*.npy")
    table.write_bytes(table.read_bytes()[:kept_bytes])
    assert np.array_equal(piece_table(teacher, silent), expected)
    assert np.array_equal(np.load(table), expected)


def test_the_piece_table_needs_no_cache(teacher, cache):
    cache.write_text("in the way")
    assert np.array_equal(piece_table(teacher, silent)[4], teacher.embed(["private"])[0])


def test_another_teacher_has_its_own_piece_table(teacher, cache, tmp_path):
    piece_table(teacher, silent)
    with opened(tiny_teacher(tmp_path / "other", ["public"])) as other:
        piece_table(other, silent)
    assert len(list(cache.rglob("*.npy"))) == 2


def test_stems_and_endings_spell_forms_that_the_text_lacks():
    splitter, texts = pieces_of_words(["walked", "jumps"], [], Tokenizer())
    pieces, counts, _ = splitter.split_words(["walks", "jumped", "jumps", "ran"])
    assert [texts[piece] for piece in pieces] == ["walked", "s", "jumps", "ed", "jumps"]
    assert counts.tolist() == [2, 2, 1, 0]


def test_a_piece_table_that_does_not_fit_leaves_no_part_of_itself(teacher, cache, monkeypatch):
    def fill_the_disk(file, _):
        file.write_bytes(b"a part")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "save", fill_the_disk)
    assert piece_table(teacher, silent).any()
    assert list(cache.rglob("*.npy")) == []
