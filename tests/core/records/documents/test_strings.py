import pytest

from wordkin import InputError
from wordkin.records.documents.passages import Passage
from wordkin.records.documents.strings import split_text


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff<!-- saved --><!DOCTYPE html><h1>Fees</h1>Pay now.",
        "<h2>Fees</h2><p>Pay now.</p>",
        "<span class='a long name'></span><h2>Fees</h2><b>Pay</b> now.",
        "# Fees\r\n\r\nPay *now*.",
        "<p align=center><img src=logo.png></p>\n\nFees\n====\nPay [now](pay.html).",
    ],
)
def test_the_format_is_recognised(text):
    assert split_text(text) == [Passage("Fees\nPay now.", "Fees")]


def test_text_stays_as_it_is_unless_told_otherwise():
    text = "#1 rule: a <b> is *not* a List<String> in this sentence."
    assert split_text(text) == [Passage(text)]
    assert split_text("# Fees", "text") == [Passage("# Fees")]
    assert split_text("*a*", "markdown") == split_text("&#97;", "html") == [Passage("a")]
    assert split_text(" \n") == []


@pytest.mark.parametrize(
    ("text", "format", "message"),
    [("a", "pdf", "no format 'pdf'"), ("\ud800", None, "surrogate"), ("> " * 9_000, "markdown", "nested")],
    ids=["format", "surrogate", "nesting"],
)
def test_bad_input_is_refused(text, format, message):
    with pytest.raises(InputError, match=message):
        split_text(text, format)
