import json

import pytest

from wordkin import InputError
from wordkin.records.json import records, scanner
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_file

TEXTS = ['a "b" ], {c} \\', "é😀", "the third one"]
RECORDS = [{"n": number * 1.5e30, "text": text, "seen": None} for number, text in enumerate(TEXTS)]
SHAPES = {
    "array": RECORDS,
    "strings": TEXTS,
    "wrapped": {"count": 12345, "data": RECORDS, "next": None},
    "wrapped twice": {"took": 1, "response": {"found": 3, "docs": RECORDS}},
    "wrapped strings": {"sentences": TEXTS},
    "pandas' columns": {key: {str(n): record[key] for n, record in enumerate(RECORDS)} for key in RECORDS[0]},
    "pandas' index": dict(enumerate(RECORDS)),
    "pandas' split": {"columns": list(RECORDS[0]), "index": [0, 1, 2], "data": [list(r.values()) for r in RECORDS]},
    "pandas' table": {"schema": {"fields": [{"name": "text"}]}, "data": RECORDS},
}


@pytest.fixture(params=["held", "streamed"])
def _size(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(records, "_HELD", 45)
        monkeypatch.setattr(scanner, "_CHUNK", 3)


@pytest.mark.usefixtures("_size")
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("shape", SHAPES)
def test_records_are_found_in_any_usual_shape(passages, caplog, shape, indent):
    assert passages("a.json", json.dumps(SHAPES[shape], indent=indent)) == TEXTS
    assert "Skipped" not in caplog.text


def test_lists_of_one_length_are_columns(rows):
    assert rows('{"text": ["a", "b"], "label": [0, 1]}', "a.json") == ["a|0", "b|1"]


@pytest.mark.parametrize("name", ["a.jsonl", "no-suffix"])
def test_the_content_shows_an_array_or_indented_records(passages, name):
    assert passages(name, json.dumps(RECORDS, indent=1)) == TEXTS
    assert passages(name, "\n".join(json.dumps(record, indent=1) for record in RECORDS)) == TEXTS


def test_a_record_with_an_array_stays_one_record(passages):
    record = json.dumps({"text": "sea", "replies": RECORDS})
    assert passages("a.json", record) == ["sea"]
    assert passages("a.json", f"{record}\n{record}") == ["sea", "sea"]
    assert passages("a.json", '{"body": "by the sea", "tags": ["north-coast", "summertime"]}') == ["by the sea"]
    assert passages("a.json", '["a", "b"]\n["c"]') == ["a b", "c"]


@pytest.mark.usefixtures("_size")
def test_a_second_array_is_named_and_can_be_chosen(passages, caplog):
    assert passages("a.json", json.dumps({"train": RECORDS, "test": RECORDS[1:]})) == TEXTS
    assert "Skipped the array 'test'" in caplog.text
    assert passages("a.json", sheet="test") == TEXTS[1:]
    with pytest.raises(InputError, match="no array 'dev'"):
        passages("a.json", sheet="dev")


@pytest.mark.usefixtures("_size")
def test_an_array_that_is_cut_short_anywhere_is_refused(passages):
    content = json.dumps({"data": RECORDS})
    for end in range(1, len(content), 7):
        with pytest.raises(InputError, match="not a JSON record"):
            passages("a.json", content[:end])


@pytest.mark.parametrize("form", ["%s", '{"data": %s}'])
def test_a_long_array_on_one_line_is_not_held(tmp_path, request, monkeypatch, form):
    monkeypatch.setattr(records, "_HELD", 100_000)
    (tmp_path / "a.json").write_text(form % json.dumps([{"text": "x" * 1_000}] * 12_000))
    peak = request.getfixturevalue("peak")
    assert sum(len(row[0]) for table in read_file(tmp_path / "a.json", ReadingOptions()) for row in table.rows) == 12e6
    assert peak() < 6e6
