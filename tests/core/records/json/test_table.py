import json

import pytest

from wordkin import InputError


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
