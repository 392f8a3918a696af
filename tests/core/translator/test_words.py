import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin.translator.words import joined, source_words, words_of


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("L'homme, (très) âgé.", "L|'|homme|,|(|très|)|âgé|."),
        ("私はテニスが好き。", "私|は|テニス|が|好き|。"),
        ("ภาษาไทยง่าย", "ภาษา|ไทย|ง่าย"),
        ("कमी नहीं है।", "कमी|नहीं|है|।"),
        ("Hi 👩🏽‍🚀🇫🇷!", "Hi|👩🏽‍🚀|🇫🇷|!"),
        ("３時に１，０００円", "3|時に|1,000|円"),
        ("사과 123개를 a@b.kr로", "사과|123|개를|a@b.kr|로"),
        ("O'Brien's well-known e.g. one", "O'Brien|'|s|well|-|known|e|.|g|.|one"),
    ],
)
def test_words_and_marks_are_cut_in_any_script(sentence, expected):
    assert "|".join(word.text for word in words_of(sentence)) == expected


@pytest.mark.parametrize(
    "literal",
    [
        "3.14",
        "10 000",
        "1,250.50",
        "2024-01-31",
        "12:30",
        "B52",
        "jo.e@example.org",
        "https://example.org/a?b=1",
        "{name}",
        "%s",
        "%.2f",
        "{{ name }}",
        "&amp;",
        "@marie",
        "user_name",
        "COVID-19",
        "AT&T",
        "C++",
        "example.org",
        "/usr/bin/env",
        "https://example.org/wiki/Cat_(film)",
        "https://example.org/wiki/東京",
        "</b>",
    ],
)
def test_what_no_language_changes_is_one_literal_word(literal):
    assert [word.text for word in words_of(f"See ({literal}).") if word.literal] == [literal]


@given(
    st.lists(
        st.text(st.characters(categories=["L", "N", "P", "S"], max_codepoint=0xFEFE), min_size=1, max_size=9),
        max_size=6,
    )
)
def test_words_join_up_as_they_were_written(strings):
    assert joined(words_of(sentence := " ".join(strings))) == unicodedata.normalize("NFC", sentence)


def test_a_source_reads_the_same_however_it_was_typed():
    assert source_words("私 は テニス が 好き 。") == source_words("私はテニスが好き。")
    assert source_words(" l’e\u0301te\u0301\u200e\xa0! ") == source_words("l'été !")
