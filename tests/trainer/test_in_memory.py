import contextlib
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from wordkin import InputError
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_text
from wordkin.support.progress import silent
from wordkin_trainer.in_memory import Lines, Spool, paths_or_texts, texts_in


@pytest.fixture(autouse=True)
def _among_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    (tmp_path / "my text.txt").touch()


def test_paths_are_paths():
    assert paths_or_texts("notes") == (["notes"], None)
    assert paths_or_texts(["notes", "my text.txt"]) == (["notes", "my text.txt"], None)
    assert paths_or_texts(Path().glob("*.txt")) == ([Path("my text.txt")], None)
    assert paths_or_texts([Path("notes"), "my text.txt"]) == ([Path("notes"), "my text.txt"], None)


@pytest.mark.parametrize(
    "texts",
    [
        ["notes", "I lost my notes", "see my text.txt for more"],
        ["N/A", ".", "/", "", "Good service"],
        ["yes/no"] * 60 + ["late", "rude"],
        ["Read https://example.org/a.html", "And https://example.org/b.pdf"],
        ["会议在2020/01/02举行", "a\0b", "long " * 5_000],
    ],
    ids=range(5),
)
def test_texts_are_texts(texts):
    paths, held = paths_or_texts(iter(texts))
    assert (paths, list(held)) == ([], texts)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("The cat sat. " * 999, r"no file or folder 'The cat sat\..{50,60}'\. .*splitlines"),
        ("", "no file or folder ''"),
        (["notes", "nots"], "names of files, but there is no 'nots'"),
        (["a b.TXT", "data/part-1"], "names of files, but there is no 'a b.TXT'"),
        (pd.Series(["notes", "my text.txt"]), r"map\(Path, names\)"),
    ],
    ids=range(5),
)
def test_nothing_trains_on_names_of_files(given, message):
    with pytest.raises(InputError, match=message):
        paths_or_texts(given)


@pytest.mark.parametrize(
    ("given", "message"),
    [({"a": "b c"}, "values"), (b"a b", "not bytes"), (3, "not int"), ([Path("notes"), ["a"]], "only paths")],
)
def test_another_type_is_refused(given, message):
    with pytest.raises(TypeError, match=message):
        paths_or_texts(given)


TWO = pd.DataFrame({"Title": ["the card is lost", None], "Body": ["it was in my bag", "where is my money"]})


def test_named_columns_are_read_row_by_row():
    texts = texts_in(TWO, ReadingOptions(text_column=["body", "Title"]))
    assert list(texts) == ["it was in my bag", "the card is lost", "where is my money", None]


def test_a_column_of_token_arrays_is_found_beside_numbers_with_gaps():
    frame = pd.DataFrame({"stars": pd.array([None, 3]), "words": [np.array(["a", "b"]), np.array(["c"])]})
    assert list(texts_in(frame, ReadingOptions())) == [["a", "b"], ["c"]]


@pytest.mark.parametrize(
    ("frame", "error", "message"),
    [
        (TWO, InputError, "Which column of the DataFrame is the text.*'Title', 'Body'"),
        (TWO[:0], InputError, "is empty"),
        (pa.table({"text": ["a b"]}), TypeError, "Give its column of text"),
    ],
)
def test_a_table_with_no_clear_text_is_refused(frame, error, message):
    with pytest.raises(error, match=message):
        texts_in(frame, ReadingOptions())


def test_missing_texts_are_counted_and_a_number_is_a_text(caplog):
    texts = [None, "a\r\nb\0c", np.nan, 42.0, pd.NA, np.float32("nan"), pd.NaT]
    assert [line for line in Lines(texts) if line] == ["a  b c", "42"]
    assert caplog.messages == ["Skipped 5 missing texts (None or NaN)."]


def test_each_token_stays_one_token(caplog):
    lines = Lines([None, ("New York", "", "a\nb", None, " c"), np.array([1.0, 2.0, np.nan]), iter(["d", np.int32(3)])])
    assert lines.are_tokens
    assert [line.split() for line in lines] == [[], ["New_York", "a_b", "c"], ["1", "2"], ["d", "3"]]
    assert "In 2 tokens, white space became _, as in 'New_York'." in caplog.messages


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["a b", ["c"]], "Text 1 is of type list.*only strings, or only token lists"),
        ([None, ["c"], "a b"], "Text 2 is of type str"),
        ([{"text": "a b"}], "one field of each"),
        ([b"a b"], "Decode"),
        ([[0.5, 0.25]], "token of type float"),
        ([(["a", "b"], ["tag"])], "token of type list"),
    ],
)
def test_anything_else_is_a_type_error_that_says_where(texts, message):
    with pytest.raises(TypeError, match=message):
        list(Lines(texts))


def spooled(texts, folder):
    return contextlib.closing(Spool(texts, ReadingOptions(), folder, silent))


@pytest.mark.parametrize(
    "first",
    [
        '{"text": "a b"}',
        '[{"a": 1}]',
        "<!doctype html><html><p>a",
        "<mediawiki>",
        "id\ttext\tlabel",
        '"a","b',
        "%PDF-1.7 is a format",
        r"{\rtf1 a}",
        "BZh91AY&SY",
        "PAR1\x15",
    ],
)
def test_texts_that_look_like_a_format_are_read_as_they_are_and_again(tmp_path, first):
    texts = [first, *(f"{n}\tsome words of text here\tham" for n in range(20))]
    with spooled(iter(texts), tmp_path) as spool:
        for _ in range(2):
            assert "".join(read_text([spool.source()], ReadingOptions())).strip().split("\n") == texts


def test_a_generator_is_not_held_in_memory(tmp_path):
    tracemalloc.start()
    try:
        with spooled((f"{n:04} " * 1_000 for n in range(2_000)), tmp_path) as spool:
            size, _ = spool.source().stamp
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert size > 10_000_000 > 10 * peak
