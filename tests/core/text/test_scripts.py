import pytest

from wordkin.text.scripts import sentences


@pytest.mark.parametrize(
    ("language", "gap", "expected"),
    [
        ("en", "  ", ["😀 Mr. Smith paid $3.50.", "Did he?", '"Yes."']),
        ("de", " ", ["Das gilt z.B. Kindern.", "Gut."]),
        ("ru", " ", ["Это А. С. Пушкин.", "Он поэт."]),
        ("zh", "", ["你好。", "是吗？", "是！"]),
        ("hi", " ", ["यह एक है।", "वह दो है।"]),
        ("en", "\n\n", ["A title", "Half a pair \ud800 is kept."]),
        ("en", "", []),
    ],
)
def test_spans_are_the_sentences_without_the_space_around_them(language, gap, expected):
    text = f" {gap.join(expected)}\n"
    assert [text[start:end] for start, end in sentences(text, language)] == expected
