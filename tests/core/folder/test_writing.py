import errno
import itertools
import os
import shutil
import sys

import numpy as np
import pytest

import wordkin
from wordkin import ModelFolderError
from wordkin.folder.writing import writing


@pytest.fixture
def write(publish):
    return lambda folder, word: publish(folder, [word, "other"], np.eye(2))


def first_word(folder):
    return wordkin.load(folder, verify=True).vocabulary.words()[0]


def generations(folder):
    return sorted(folder.glob("generation-*"))


def states_while(action, folder, copies):
    """Copies of `folder` in each state in which a kill could leave it, at any call of `action` to the file system."""
    states, contents = [], []

    def watch(frame, event, function):
        if event == "c_call" and function.__name__ in {"open", "write", "fsync", "replace", "mkdir", "unlink", "rmdir"}:
            content = {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
            if content not in contents:
                contents.append(content)
                states.append(shutil.copytree(folder, copies / str(len(states))))

    sys.setprofile(watch)
    try:
        action()
    finally:
        sys.setprofile(None)
    return states


@pytest.mark.parametrize("earlier", [[], ["oldest", "old"]])
def test_a_kill_at_any_step_leaves_one_whole_model_and_the_next_run_tidies(write, cli, tmp_path, monkeypatch, earlier):
    (folder := tmp_path / "model").mkdir()
    for word in earlier:
        write(folder, word)
    states = states_while(lambda: write(folder, "new"), folder, tmp_path)
    found = [first_word(state) if (state / "manifest.json").exists() else None for state in states]
    assert len(states) > 25
    assert [word for word, _ in itertools.groupby(found)] == ["old" if earlier else None, "new"]
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    for state, word in zip(states, found, strict=True):
        write(state, "next")
        assert len(generations(state)) == (2 if word else 1)
        if word:
            cli("rollback", state)
            assert first_word(state) == word


def test_a_full_disk_at_any_step_leaves_one_whole_model(write, tmp_path, monkeypatch):
    write(tmp_path, "old")
    for failing in itertools.count():
        calls = itertools.count()

        def fsync(descriptor, calls=calls, failing=failing):
            if next(calls) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match="No space"):
            write(tmp_path, "new")
        if first_word(tmp_path) == "new":
            break
        assert len(generations(tmp_path)) == 1
    assert failing > 10


def test_only_the_generation_before_is_kept_and_rollback_undoes_itself(write, cli, tmp_path):
    for word in "abc":
        write(tmp_path, word)
    assert len(generations(tmp_path)) == 2
    cli("rollback", tmp_path)
    assert first_word(tmp_path) == "b"
    cli("rollback", tmp_path)
    assert first_word(tmp_path) == "c"


def test_rollback_refuses_a_missing_or_damaged_generation(write, cli, tmp_path):
    earlier = write(tmp_path, "a").manifest
    assert "no earlier generation" in cli("rollback", tmp_path).err
    write(tmp_path, "b")
    (tmp_path / earlier.files["words.txt"].path).write_text("z\nother\n")
    assert "damaged" in cli("rollback", tmp_path).err
    assert first_word(tmp_path) == "b"


def test_an_open_model_outlives_its_files(write, tmp_path):
    model = write(tmp_path, "a")
    write(tmp_path, "b")
    write(tmp_path, "c")
    assert model.neighbors("other")[0].word == "a"


def test_files_that_we_did_not_write_are_never_deleted(write, tmp_path):
    write(tmp_path, "a")
    (lookalike := tmp_path / "generation-0123456789ab").mkdir()
    theirs = [tmp_path / "notes.txt", lookalike / "vectors.npy", *(path / "mine.npy" for path in generations(tmp_path))]
    for path in theirs:
        path.write_text("mine")
    for word in "bcd":
        write(tmp_path, word)
    assert [path.read_text() for path in theirs] == ["mine"] * 4


@pytest.mark.parametrize(("name", "content"), [("thesis.tex", "text"), ("manifest.json", '{"name": "web app"}')])
def test_someone_elses_folder_is_refused_untouched(write, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(ModelFolderError, match="not a model folder"):
        write(tmp_path, "a")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: content}


def test_a_fresh_volume_counts_as_empty(write, tmp_path):
    (tmp_path / "lost+found").mkdir()
    assert "a" in write(tmp_path, "a")


def test_a_second_writer_is_refused(write, tmp_path):
    with writing(tmp_path), pytest.raises(ModelFolderError, match="Another wordkin"):
        write(tmp_path, "a")


def test_a_failed_first_run_leaves_no_folder(tmp_path):
    with pytest.raises(KeyboardInterrupt), writing(tmp_path / "new" / "model"):
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []
