import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin.translator.words import Copier, Pieces, Word, joined, lower, source_words, words_of
from wordkin.words.subwords import keys_of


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


def spelt(pieces, text):
    return [pieces.spelling(token) for token in pieces.cut(Word(text, False))]


def test_a_word_is_cut_into_its_likeliest_pieces_and_not_its_longest():
    pieces = Pieces({"under": -2, "stand": -2, "unders": -3, "tand": -9, "s": -1})
    assert (spelt(pieces, "understands"), spelt(pieces, "understanding")) == (["under", "stand", "s"], [])


def test_every_case_has_the_same_pieces():
    pieces = Pieces({"the": -1, "me": -2})
    assert (
        spelt(pieces, "theme")
        == spelt(pieces, "Theme")
        == spelt(pieces, "THEME")
        == spelt(pieces, "theMe")
        == ["the", "me"]
    )


@pytest.mark.parametrize(
    "sentence", ["McCoy's iPhone, NASA and I.", "STRAßE Straße ẞ", "İstanbul IŞIK ışık", "ΟΔΟΣ οδός ǅ"]
)
def test_pieces_and_their_shapes_spell_the_sentence_again(sentence):
    pieces = Pieces(dict.fromkeys([*lower(sentence), "coy", "na", "stra", "οδ"], -1))
    assert joined(pieces.written(token) for word in words_of(sentence) for token in pieces.cut(word)) == sentence


def copied_in(sentence, capitals_are_names=True):
    settled = {"haus": False, "3": False, "Hausen": True}
    order = np.argsort(keys := keys_of(settled))
    pieces = Pieces(dict.fromkeys("abehkmnorsuz123", -9) | {"haus": -2, "baum": -2})
    copier = Copier(pieces, keys[order], np.array([*settled.values()])[order], capitals_are_names)
    return [one.word.text for one in copier.spelt(words_of(sentence)) if one.is_copied]


@pytest.mark.parametrize(
    ("capitals_are_names", "expected"), [(True, "Baumhaus|Hausen|Zork|zork|12|é"), (False, "Hausen|Zork|zork|12|é")]
)
def test_only_known_words_and_those_made_of_known_parts_are_translated(capitals_are_names, expected):
    assert copied_in("HAUS baumhaus Baumhaus haus Hausen haus Zork zork 3 12 é", capitals_are_names) == expected.split(
        "|"
    )


@pytest.mark.parametrize(
    ("sentence", "names"),
    [
        ("Haus haus", []),
        ("haus Haus", ["Haus"]),
        ("Haus Zork haus", ["Haus Zork"]),
        ("haus Zork-Haus", ["Zork-Haus"]),
        ("Haus Haus Haus", []),
    ],
)
def test_a_known_word_is_a_name_where_nothing_else_explains_its_capital(sentence, names):
    assert copied_in(sentence) == names
