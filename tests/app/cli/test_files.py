import json
import shlex
from unittest.mock import Mock

import wordkin


def test_serving_a_vector_file_says_exactly_what_to_run(cli, model_folder, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("export", model_folder, "--format", "word2vec", "--out", "my vectors.bin").status == 0
    advice = cli("neighbors", "my vectors.bin", "sea").err.split("`")[1]
    assert cli(*shlex.split(advice)[1:], "--limit", 20).status == 0
    assert wordkin.load("my vectors-model").vocabulary.words() == model.vocabulary.words(20)


def test_apply_takes_the_readers_options_and_reports_empty_rows(cli, model_folder, tmp_path):
    (tmp_path / "in.csv").write_bytes("k1;café\nk2;qwerty\n".encode("cp1252"))
    options = ["--no-header", "--text-column=2", "--id-column=1", "--encoding=cp1252"]
    run = cli("apply", model_folder, tmp_path / "in.csv", "--out", tmp_path / "out.jsonl", *options)
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [(row["id"], any(row["embedding"])) for row in rows] == [("k1", True), ("k2", False)]
    assert "1 rows have no word" in run.err


def test_running_out_of_memory_in_apply_does_not_blame_the_vocabulary(cli, model_folder, tmp_path, monkeypatch):
    monkeypatch.setattr("wordkin_app.cli.files.apply_to_file", Mock(side_effect=MemoryError))
    run = cli("apply", model_folder, "in.txt", "--out", tmp_path / "out.jsonl")
    assert "Out of memory. Use a smaller input" in run.err
