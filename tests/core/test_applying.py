import json

import numpy as np
import pyarrow.parquet as pq
import pytest

from wordkin import InputError, applying
from wordkin.applying import Applied, apply

TABLE = 'ID,sku,text\n007,a,"sushi\nand rice"\n8,b,qwerty\n9,c,\n10,d,the sea\n'
TEXTS = ["sushi and rice", "qwerty", "", "the sea"]


def read(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("name", ["out.parquet", "out.jsonl"])
def test_every_row_keeps_its_id_and_gets_its_embedding(model, tmp_path, monkeypatch, name):
    monkeypatch.setattr(applying, "_BATCH", 3)
    (tmp_path / "in.csv").write_text(TABLE)
    assert apply(model, tmp_path / "in.csv", tmp_path / name) == Applied(rows=4, without_known_words=2)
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
