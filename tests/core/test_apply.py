import csv
import json
import os
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wordkin import InputError
from wordkin import apply as applying
from wordkin.apply import Applied, apply

TABLE = 'ID,sku,text\n007,a,"sushi\nand rice"\n8,b,qwerty\n9,c,\n10,d,the sea\n'
TEXTS = ["sushi and rice", "qwerty", "", "the sea"]


def read(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("name", ["out.parquet", "out.jsonl"])
@pytest.mark.parametrize(("base", "zeros"), [("model", 1), ("plain_model", 2)])
def test_every_row_keeps_its_id_and_gets_its_embedding(request, tmp_path, monkeypatch, name, base, zeros):
    model = request.getfixturevalue(base)
    monkeypatch.setattr(applying, "_BATCH_CHARACTERS", 60)
    (tmp_path / "in.csv").write_text(TABLE)
    applied = apply(model, tmp_path / "in.csv", tmp_path / name)
    assert applied == Applied("embeddings", rows=4, without_known_words=zeros)
    rows = read(tmp_path / name)
    assert [row["id"] for row in rows] == ["007", "8", "9", "10"]
    assert np.array_equal(np.float32([row["embedding"] for row in rows]), model.embed(TEXTS).vectors)


@pytest.mark.parametrize(
    ("name", "content", "column", "ids"), [("in.csv", TABLE, "SKU", "abcd"), ("in.txt", "sea\n\nrice", None, "12")]
)
def test_ids_come_from_a_column_or_from_counting(model, tmp_path, name, content, column, ids):
    (tmp_path / name).write_text(content)
    apply(model, tmp_path / name, tmp_path / "out.jsonl", id_column=column)
    assert [row["id"] for row in read(tmp_path / "out.jsonl")] == list(ids)


@pytest.mark.parametrize(
    ("out", "message"), [("old.jsonl", "line 2001"), ("in.jsonl", "also the input"), ("out.csv", r"\.parquet or")]
)
def test_a_failure_loses_nothing_and_leaves_nothing(model, tmp_path, out, message):
    files = {"in.jsonl": '{"text": "sea"}\n' * 2_000 + "{", "old.jsonl": "earlier results"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        apply(model, tmp_path / "in.jsonl", tmp_path / out)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


@pytest.fixture
def reviews(tmp_path):
    (file := tmp_path / "reviews.csv").write_text("id,text\n=1+1,we saw Ocean Lake and Soup .\n-7,compiler\n")
    return file


@pytest.mark.parametrize("kind", ["classifier", "tagger"])
def test_labels_and_names_are_the_same_in_json_lines_and_parquet(request, kind, reviews, tmp_path):
    model = request.getfixturevalue(kind)
    apply(model, reviews, tmp_path / "out.jsonl")
    apply(model, reviews, tmp_path / "out.parquet")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert rows == pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert rows[1]["label"] == "code" if kind == "classifier" else rows[0]["entities"][1]["text"] == "Soup"


def test_in_csv_no_cell_is_a_formula(classifier, tagger, reviews, tmp_path):
    apply(tagger, reviews, out := tmp_path / "out.csv")
    assert out.read_text().splitlines() == [
        "id,text,label,start,end,input_text",
        "'=1+1,Ocean Lake,PLACE,7,17,we saw Ocean Lake and Soup .",
        "'=1+1,Soup,DISH,22,26,we saw Ocean Lake and Soup .",
    ]
    apply(classifier, reviews, out)
    assert out.read_text().splitlines()[2].startswith("-7,code,0.")


def test_a_csv_carries_the_columns_of_every_file_so_that_excel_reads_them(classifier, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.csv").write_text("text;Label;code\r\nsea café;old;007\r\nrice;=A1;8\r\n", encoding="utf-8")
    (folder / "b.jsonl").write_text('{"text": "rust", "tags": ["x", "\\ud800"]}\n')
    apply(classifier, folder, out := tmp_path / "out.csv")
    header, *rows = csv.reader(out.read_text(encoding="utf-8").splitlines())
    assert (header[:2], header[-4:]) == (["\ufeffid", "label"], ["text", "input_Label", "code", "tags"])
    assert [row[-4:] for row in rows] == [
        ["sea café", "old", "007", ""],
        ["rice", "'=A1", "8", ""],
        ["rust", "", "", '["x", "?"]'],
    ]
    apply(classifier, folder, out, keep_columns=False)
    assert out.read_text().splitlines()[0].split(",") == ["id", *header[1:-4]]


@pytest.mark.parametrize(("name", "mixed"), [("out.parquet", ["1", "b"]), ("out.jsonl", [1, "b"])])
def test_kept_columns_keep_their_types(model, tmp_path, name, mixed):
    given = [
        {"text": "sea", "stars": 5, "price": 1, "seen": True, "mixed": 1, "embedding": None},
        {"text": "rice", "stars": None, "price": 2.5, "seen": False, "mixed": "b", "embedding": "none"},
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, given)))
    apply(model, tmp_path / "in.jsonl", tmp_path / name, keep_columns=True)
    rows = read(tmp_path / name)
    assert np.array_equal(np.float32([row["embedding"] for row in rows]), model.embed(["sea", "rice"]).vectors)
    kept = [[row[key] for row in rows] for key in ("text", "stars", "price", "seen", "mixed", "input_embedding")]
    assert kept == [["sea", "rice"], [5, None], [1, 2.5], [True, False], mixed, [None, "none"]]


def test_standard_input_is_not_replaced(model, tmp_path, monkeypatch):
    (file := tmp_path / "in.jsonl").write_text('{"text": "sea"}\n')
    with file.open() as redirected:
        monkeypatch.setattr("sys.stdin", redirected)
        with pytest.raises(InputError, match="also the input"):
            apply(model, "-", file)
    assert file.read_text() == '{"text": "sea"}\n'


def test_an_archive_that_is_being_read_is_not_replaced(model, tmp_path):
    with zipfile.ZipFile(file := tmp_path / "in.jsonl.zip", "w") as archive:
        archive.writestr("in.txt", "sea")
    with pytest.raises(InputError, match="also the input"):
        apply(model, tmp_path, file)


def test_long_rows_go_in_smaller_batches(model, tmp_path, monkeypatch):
    monkeypatch.setattr(applying, "_BATCH_CHARACTERS", 1_000)
    (tmp_path / "in.txt").write_text(("sea " * 150 + "\n") * 5)
    reports = []
    apply(model, tmp_path / "in.txt", tmp_path / "out.jsonl", report=reports.append)
    assert [progress.words for progress in reports] == [2, 4, 5]


def test_a_text_past_the_limit_is_refused_in_any_format(model, tmp_path, monkeypatch):
    monkeypatch.setattr(applying, "LONGEST_TEXT", 10)
    pq.write_table(pa.table({"text": ["x" * 10, "x" * 11]}), tmp_path / "in.parquet")
    with pytest.raises(InputError, match=r"row 2, .* longer than 10 characters"):
        apply(model, tmp_path / "in.parquet", tmp_path / "out.jsonl")


@pytest.mark.parametrize("name", ["out.parquet", "out.jsonl"])
def test_a_passage_comes_with_its_place_and_its_text(model, tmp_path, name):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.md").write_text("# Sushi\nand *rice*")
    (folder / "b.txt").write_text("the sea")
    apply(model, folder, tmp_path / name)
    rows = read(tmp_path / name)
    assert np.array_equal(np.float32([row.pop("embedding") for row in rows]), model.embed(TEXTS[::3]).vectors)
    assert rows == [
        {"id": "a.md#1", "source": "a.md", "heading": "Sushi", "page": None, "passage": "Sushi\nand rice"},
        {"id": "2", "source": None, "heading": None, "page": None, "passage": None},
    ]


def test_the_file_behind_a_pipe_is_not_overwritten(model, tmp_path, monkeypatch):
    (file := tmp_path / "a.jsonl").write_text(content := '{"text": "sea"}\n')
    reading, writing = os.pipe()
    os.write(writing, content.encode())
    os.close(writing)
    with os.fdopen(reading) as pipe:
        monkeypatch.setattr("sys.stdin", pipe)
        with pytest.raises(InputError, match="is also the input"):
            apply(model, "-", file)
        assert (file.read_text(), apply(model, "-", tmp_path / "b.jsonl").rows) == (content, 1)
