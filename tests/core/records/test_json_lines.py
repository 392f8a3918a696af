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
        ('[{"text": "a"}]', "jq -c"),
        ('{"a":' * 200 + "1" + "}" * 200, "nested too deeply"),
    ],
)
def test_a_broken_line_is_named(passages, content, message):
    with pytest.raises(InputError, match=message):
        passages("a.json", content)
