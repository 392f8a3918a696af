import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from wordkin import InputError
from wordkin_trainer import preview

TWO = pd.DataFrame({"Title": ["the card is lost", None], "Body": ["it was in my bag", "where is my money"]})


def read(texts, **options):
    """The first five lines that training would see, with a space between their tokens."""
    seen = preview(texts, min_count=1, tokenizer="whitespace", threads=1, progress=False, **options)
    return list(map(" ".join, seen.sample))


@pytest.fixture(autouse=True)
def _among_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/one.txt").write_text("a note")
    (tmp_path / "my text.txt").write_text("my words")


def test_paths_are_paths():
    assert read("notes") == ["a note"]
    assert read(Path().glob("*.txt")) == ["my words"]
    assert read(["notes", "my text.txt"]) == read([Path("notes"), "my text.txt"]) == ["a note", "my words"]


@pytest.mark.parametrize(
    "texts",
    [
        ["notes", "I lost my notes", "see my text.txt for more"],
        ["N/A", ".", "/", "", "Good service"],
        ["yes/no"] * 60 + ["late again", "rude"],
        ["Read https://example.org/a.html", "And https://example.org/b.pdf"],
        ["会议在2020/01/02举行", "a\0b", "long " * 5_000],
    ],
    ids=range(5),
)
def test_texts_are_texts(texts):
    tokens = " ".join(texts).replace("\0", " ").split()
    assert preview(iter(texts), min_count=1, tokenizer="whitespace", progress=False).corpus.tokens == len(tokens)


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
        read(given)


@pytest.mark.parametrize(
    ("given", "message"),
    [({"a": "b c"}, "values"), (b"a b", "not bytes"), (3, "not int"), ([Path("notes"), ["a"]], "only paths")],
)
def test_another_type_is_refused(given, message):
    with pytest.raises(TypeError, match=message):
        read(given)


def test_named_columns_are_read_row_by_row():
    assert read(TWO, text_column=["body", "Title"]) == ["it was in my bag", "the card is lost", "where is my money"]


def test_a_column_of_token_arrays_is_found_beside_numbers_with_gaps():
    frame = pd.DataFrame({"stars": pd.array([None, 3]), "words": [np.array(["a b", "b"]), np.array(["c"])]})
    assert read(frame) == ["a_b b", "c"]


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
        read(frame)


def test_missing_texts_are_counted_and_a_number_is_a_text(caplog):
    texts = [None, "a\r\nb\0c", np.nan, 42.0, pd.NA, np.float32("nan"), pd.NaT]
    assert read(texts) == ["a b c", "42"]
    assert caplog.messages == ["Skipped 5 missing texts (None or NaN)."]


def test_each_token_stays_one_token(caplog):
    texts = [None, ("New York", "", "a\nb", None, " c"), np.array([1.0, 2.0, np.nan]), iter(["d", np.int32(3)])]
    assert read(texts) == ["New_York a_b c", "1 2", "d 3"]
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
        read(texts)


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
def test_texts_that_look_like_a_format_are_read_as_they_are(first):
    texts = [first, *(f"{n}\tsome words of text here\tham" for n in range(20))]
    assert read(iter(texts)) == [" ".join(text.split()) for text in texts[:5]]


def test_a_generator_can_be_read_again_in_the_language_that_most_of_it_has(monkeypatch):
    monkeypatch.setattr("wordkin_trainer.corpus.pipeline.recognise", lambda start: "en")
    line = "L'homme qui habite près de l'école ne veut pas que les enfants jouent dans son jardin le soir."
    seen = preview((line for _ in range(100)), progress=False)
    assert (seen.vocabulary[0], seen.corpus.tokens) == ("l'", 2_000)


def test_a_generator_is_not_held_in_memory():
    def texts():
        tracemalloc.start()
        try:
            yield from (f"{n:0500} " * 10 for n in range(2_000))
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()

    peaks = []
    read(texts())
    assert peaks[0] < 1_000_000
