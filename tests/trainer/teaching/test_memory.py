import shutil

import numpy as np
import platformdirs
import pytest
from fixtures.teachers import tiny_teacher
from wordkin_trainer.teaching.memory import Readings, piece_table

from wordkin.errors import TrainingError
from wordkin.progress import silent
from wordkin_trainer.teaching.teacher import open_teacher

TEXTS = [f"private {n}" for n in range(10)]


@pytest.fixture
def teacher(tmp_path):
    with open_teacher(str(tiny_teacher(tmp_path / "tiny", ["private"])), None, 1) as teacher:
        teacher.batch_size, teacher.asked, teacher.plain = 4, [], teacher.embed
        teacher.embed = lambda texts, query: teacher.asked.extend(texts) or teacher.plain(texts, query)
        yield teacher


@pytest.fixture
def file(tmp_path):
    return tmp_path / "readings.db"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    return tmp_path / "cache"


def read(teacher, file, texts=TEXTS, query=False):
    with Readings(teacher, file) as readings:
        return readings.embed(texts, query)


def test_a_text_is_read_once_and_is_not_stored(teacher, file):
    read(teacher, file, TEXTS[:3] * 2)
    assert np.array_equal(read(teacher, file), teacher.plain(TEXTS))
    assert teacher.asked == TEXTS
    assert b"private" not in file.read_bytes()


def test_queries_and_other_teachers_are_kept_apart(teacher, file):
    read(teacher, file)
    read(teacher, file, query=True)
    teacher.id = "another"
    read(teacher, file)
    assert teacher.asked == TEXTS * 3


def test_each_batch_is_on_disk_before_the_next_is_read(teacher, file):
    counting, as_if_killed = teacher.embed, file.with_name("copy.db")
    teacher.embed = lambda texts, query: shutil.copy(file, as_if_killed) and teacher.plain(texts)
    read(teacher, file)
    teacher.embed = counting
    read(teacher, as_if_killed)
    assert teacher.asked == TEXTS[8:]


@pytest.mark.parametrize("damage", [lambda _: b"not a database" * 99, lambda whole: whole[:4_096].ljust(len(whole))])
def test_a_damaged_file_is_started_afresh(teacher, file, damage):
    expected = read(teacher, file)
    file.write_bytes(damage(file.read_bytes()))
    assert np.array_equal(read(teacher, file), expected)


def test_a_file_that_cannot_be_written_is_named(teacher, file):
    file.mkdir()
    with pytest.raises(TrainingError, match=r"readings\.db"):
        read(teacher, file)


def test_a_teacher_that_changed_its_width_between_runs_is_noticed(teacher, file):
    read(teacher, file, TEXTS[:1])
    teacher.embed = lambda texts, query: teacher.plain(texts)[:, :8]
    with pytest.raises(TrainingError, match="both 8 and 32"):
        read(teacher, file)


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
    assert np.array_equal(piece_table(teacher, silent)[4], teacher.plain(["private"])[0])
