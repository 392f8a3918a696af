from pathlib import Path

import pandas as pd
import pytest

from wordkin import InputError
from wordkin_trainer.in_memory import paths_or_texts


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
