import json
import mmap
import shutil
from pathlib import Path

import numpy as np
import pytest

import wordkin
from wordkin import ModelFolderError


@pytest.fixture
def folder(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "copy")


def part(folder, name):
    return folder / json.loads((folder / "manifest.json").read_text())["files"][name]["path"]


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_arrays_are_mapped_and_not_copied(model):
    for array in (model.lexicon.vectors.units, model.vocabulary.offsets, model.vocabulary.text):
        owner = array
        while isinstance(owner, np.ndarray):
            owner = owner.base
        assert isinstance(getattr(owner, "obj", owner), mmap.mmap)


def test_the_id_follows_the_vectors_and_the_tokenizer(publish, tmp_path):
    ids = [
        publish(tmp_path, ["a", "b"], np.eye(2)).id,
        publish(tmp_path, ["a", "b"], np.eye(2)).id,
        publish(tmp_path, ["a", "b"], 2 * np.eye(2)).id,
        publish(tmp_path, ["b", "a"], np.eye(2)).id,
        publish(tmp_path, ["a", "b"], np.eye(2), language="tr").id,
    ]
    assert ids[0] == ids[1]
    assert len(set(ids)) == 4


def test_a_missing_or_cut_file_is_named(folder):
    part(folder, "vectors.npy").write_bytes(b"cut")
    with pytest.raises(ModelFolderError, match=r"vectors\.npy has 3 bytes"):
        wordkin.load(folder)
    part(folder, "words.txt").unlink()
    with pytest.raises(ModelFolderError, match=r"words\.txt is missing"):
        wordkin.load(folder)


def test_verifying_finds_a_changed_byte(folder):
    path = part(folder, "output-weights.npy")
    path.write_bytes(path.read_bytes()[:-1] + b"\x7f")
    wordkin.load(folder)
    with pytest.raises(ModelFolderError, match=r"output-weights\.npy has changed"):
        wordkin.load(folder, verify=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 99}, "format 99.*Upgrade"),
        ({"format": None}, "another program's"),
        ({"dim": 25}, r"\(38, 24\), not float32 \(38, 25\)"),
        ({"files": {"words.txt": {"path": "../words.txt", "size": 1, "sha256": ""}}}, "files.words.txt.path"),
    ],
)
def test_a_wrong_manifest_is_refused(folder, changes, message):
    edit_manifest(folder, **changes)
    with pytest.raises(ModelFolderError, match=message):
        wordkin.load(folder)


def test_what_is_not_a_model_says_so(tmp_path):
    with pytest.raises(ModelFolderError, match="no model at"):
        wordkin.load(tmp_path / "nowhere")
    with pytest.raises(ModelFolderError, match="not a model folder"):
        wordkin.load(tmp_path)


def test_a_reader_overtaken_by_writers_gets_the_new_model(publish, tmp_path, monkeypatch):
    publish(tmp_path, ["a", "x"], np.eye(2))
    stale, read_bytes = [(tmp_path / "manifest.json").read_bytes()], Path.read_bytes
    for word in "bc":
        publish(tmp_path, [word, "x"], np.eye(2))
    monkeypatch.setattr(Path, "read_bytes", lambda path: stale.pop() if stale else read_bytes(path))
    assert "c" in wordkin.load(tmp_path)
    assert not stale


def test_reindexing_mends_the_index_and_keeps_the_id_and_the_rollback(publish, cli, tmp_path):
    first, second = (publish(tmp_path, [word, "x"], np.eye(2)).manifest for word in "ab")
    part(tmp_path, "index.faiss").unlink()
    cli("index", tmp_path)
    rebuilt = wordkin.load(tmp_path).manifest
    assert (rebuilt.model_id, rebuilt.previous) == (second.model_id, first.generation)
    assert wordkin.load(tmp_path).neighbors("b")[0].word == "x"
