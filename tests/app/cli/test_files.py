import json
import shlex
from unittest.mock import Mock

import numpy as np
import pytest
from fixtures.static_models import static_model, tiny_model2vec

import wordkin


def test_serving_a_vector_file_says_exactly_what_to_run(cli, model_folder, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("export", model_folder, "--format", "word2vec", "--out", "my vectors.bin").status == 0
    advice = cli("neighbors", "my vectors.bin", "sea").err.split("`")[1]
    assert cli(*shlex.split(advice)[1:], "--limit", 20).status == 0
    assert wordkin.load("my vectors-model").vocabulary.words() == model.vocabulary.words(20)


def test_apply_takes_the_readers_options_and_reports_empty_rows(cli, model_folder, tmp_path):
    (tmp_path / "in.csv").write_bytes("k1;café\nk2;?!\nk3;qwerty\n".encode("cp1252"))
    options = ["--no-header", "--text-column=2", "--id-column=1", "--encoding=cp1252"]
    run = cli("apply", model_folder, tmp_path / "in.csv", "--out", tmp_path / "out.jsonl", *options)
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [(row["id"], any(row["embedding"])) for row in rows] == [("k1", True), ("k2", False), ("k3", True)]
    assert "1 rows have no word" in run.err


def test_running_out_of_memory_in_apply_does_not_blame_the_vocabulary(cli, model_folder, tmp_path, monkeypatch):
    monkeypatch.setattr("wordkin_app.cli.files.apply_to_file", Mock(side_effect=MemoryError))
    run = cli("apply", model_folder, "in.txt", "--out", tmp_path / "out.jsonl")
    assert "Out of memory. Use a smaller input" in run.err


def test_an_imported_static_model_is_served_with_its_librarys_embeddings(cli, connect, tmp_path):
    words, texts, out = ["river", "sea", "bread"], ["The seas.", "bread"], tmp_path / "ours"
    assert cli("import", tiny_model2vec(tmp_path / "theirs", words), "--out", out).status == 0
    assert "word pieces" in cli("info", out).out
    assert cli("neighbors", out, "seas").status == 0
    with connect([out]) as client:
        answer = client.post("/v1/embeddings", json={"input": texts}).json()
    np.testing.assert_allclose(
        [row["embedding"] for row in answer["data"]], static_model(words).encode(texts), atol=1e-5
    )


@pytest.mark.parametrize("option", ["--member=a", "--zero-state"])
def test_options_for_other_formats_are_refused_for_a_static_model(cli, tmp_path, option):
    run = cli("import", tiny_model2vec(tmp_path / "theirs", ["sea"]), "--out", tmp_path / "ours", option)
    assert run.status != 0
    assert option.partition("=")[0] in run.err
