import pytest

from wordkin import InputError
from wordkin.records import limits, plain_text
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_tables
from wordkin.records.sources import find_sources

FORMS = [("a.txt", "", "%s\n"), ("a.csv", "text\n", "%s\n"), ("a.jsonl", "", '{"text": "%s"}\n')]


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_TEXT", 50_000)
    monkeypatch.setattr(limits, "_SAMPLE_CHARACTERS", 100_000)
    monkeypatch.setattr(plain_text, "BLOCK", 10_000)


def lengths(file):
    return [len(row[0]) for table in read_tables(find_sources([file]), ReadingOptions()) for row in table.rows]


@pytest.mark.parametrize(("name", "head", "line"), FORMS)
def test_a_line_may_be_as_long_as_the_limit_and_no_longer(tmp_path, name, head, line):
    most = limits.LONGEST_TEXT - len((line % "").strip())
    (tmp_path / name).write_text(head + line % ("x" * most) * 2)
    assert lengths(tmp_path / name) == [most] * 2
    (tmp_path / name).write_text(head + line % ("x" * (most + 1)))
    with pytest.raises(InputError, match="longer than 50,000 characters"):
        lengths(tmp_path / name)


@pytest.mark.parametrize(("name", "head", "line"), FORMS)
def test_long_rows_are_not_all_held_to_judge_the_columns(tmp_path, request, name, head, line):
    (tmp_path / name).write_text(head + line % ("x" * 40_000) * 300)
    peak = request.getfixturevalue("peak")
    assert lengths(tmp_path / name) == [40_000] * 300
    assert peak() < 6e6


def test_training_takes_a_line_of_any_length(passages):
    assert passages("a.txt", "sea " * 20_000) == [" ".join(["sea"] * 20_000)]
