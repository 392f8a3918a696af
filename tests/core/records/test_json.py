import json

import pytest

from wordkin import InputError
from wordkin.records import json as records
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
        monkeypatch.setattr(records, "_CHUNK", 3)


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


@pytest.mark.parametrize("name", ["a.jsonl", "no-suffix"])
def test_reads_the_text_field_whatever_it_holds(passages, name):
    lines = ['{"id": 1, "text": "two\\nlines"}', "", '{"Text": ["a", "b"]}', '{"text": null}', "{}", '{"text": 7}']
    assert passages(name, "\ufeff" + "\r\n".join(lines)) == ["two lines", "a b", "7"]


def test_a_nested_field_has_a_dotted_name(passages):
    content = '{"user": "x", "review": {"stars": 5, "body": "three good words"}}'
    assert passages("a.jsonl", content) == passages("a.jsonl", None, "review.body") == ["three good words"]


def test_a_field_may_first_appear_far_down(passages):
    assert passages("a.jsonl", '{"a": ""}\n' * 1_500 + '{"b": "late"}', "a", "b") == ["late"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}\n{"text": "cut', "line 2: not a JSON record"),
        ('[{"text": "a"},\n{"text": "b"}', "not a JSON record"),
        ('[{"text": "a"}\n\n{"text": "b"}]', "not a JSON record"),
        ("[[1, 2], [3, 4]]", "Write each record as an object"),
        ('{"a":' * 200 + "1" + "}" * 200, "nested too deeply"),
    ],
)
def test_a_broken_line_is_named(passages, content, message):
    with pytest.raises(InputError, match=message):
        passages("a.json", content)


def test_keys_that_differ_in_each_record_take_no_room_in_the_others(passages, peak):
    records = ({"body": "three good words", "ratings": {f"u{n}.{k}": 4 for k in range(10)}} for n in range(1_000))
    assert passages("a.jsonl", "\n".join(map(json.dumps, records))) == ["three good words"] * 1_000
    assert peak() < 20e6
    assert passages("a.jsonl", None, "ratings.u999.0") == ["4"]


def test_a_long_name_is_not_repeated_for_each_field_under_it(passages, peak):
    assert passages("a.jsonl", json.dumps({"text": "sea", "k" * 20_000: dict.fromkeys(range(1_000))})) == ["sea"]
    assert peak() < 10e6
