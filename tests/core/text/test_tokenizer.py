import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from wordkin.text.tokenizer import Tokenizer


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Hello, World!", "hello world"),
        ("Don’t say 'don't'.", "don't say don't"),
        ("a naïve café—déjà vu", "a naïve café déjà vu"),
        (unicodedata.normalize("NFD", "Café"), "café"),
        ("well-known and/or New_York", "well known and or new_york"),
        ("C++, C# and the U.S. in 1999", "c++ c# and the u.s. in 1999"),
        ("$1,250.50 or 3.14.", "1,250.50 or 3.14"),
        ("hy\xadphen\xa0here\u200bthere", "hyphen here there"),
        ("हिन्दी भाषा सीखना।", "हिन्दी भाषा सीखना"),
        ("می\u200cخواهم بروم", "می\u200cخواهم بروم"),
        ("我们在北京学习语言。", "我们 在 北京 学习 语言"),
        ("私はコンピューターで日本語を", "私 は コンピューター で 日本語 を"),
        ("ฉันรักภาษาไทย", "ฉัน รัก ภาษา ไทย"),
        ("用Python学习", "用 python 学习"),
        ("한국어 단어", "한국어 단어"),
        ("good👍🏽 ©", "good 👍"),
        ("Maße MASSE pʰa pha", "maße masse pʰa pha"),
        ("ΟΔΟΣ İstanbul", "οδος istanbul"),
        ("the U.S.A and e.g.this", "the u.s.a and e.g. this"),
        ("z" + "\u0301\u0316" * 16 + "algo", "zalgo"),
        ("x" * 65 + " short", "short"),
    ],
)
def test_finds_the_words(text, tokens):
    assert Tokenizer().tokenize(text) == tokens.split(" ")


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        ("tr", "ISPARTA İZMİR Işık", "ısparta izmir ışık"),
        ("tr-TR", unicodedata.normalize("NFD", "İZMİR"), "izmir"),
        ("en", "ISPARTA", "isparta"),
        ("de", "Straße STRASSE GROẞ Äpfel", "straße strasse groß äpfel"),
        ("fr", "L’homme qu'il voit aujourd'hui", "l' homme qu' il voit aujourd'hui"),
        ("it", "dell'arte un'altra", "dell' arte un' altra"),
    ],
)
def test_follows_the_language(language, text, tokens):
    assert Tokenizer(language=language).tokenize(text) == tokens.split()


@pytest.mark.parametrize(
    "private",
    [
        "jane.doe+news@mail.example.org",
        "<o'neil@example.com>,",
        "jörg@müller.example",
        "https://example.com/reset?token=abc&x=1",
        "(HTTP://EXAMPLE.COM)",
        "www.example.com",
        "jane.doe1234567@example.com",
        "https://example.com/12345678/secret-page",
        "4111_1111_1111_1111",
        "example.com/people/jane",
        "4111111111111111",
        "4111 1111 1111 1111",
        "4111-1111-1111-1111",
        "+1 (555) 010-0199",
        "555.0100",
        "01 23 45 67 89",
        "０９０－１２３４－５６７８",
        "192.168.100.200",
    ],
)
def test_addresses_and_long_numbers_leave_no_token(private):
    assert Tokenizer().tokenize(f"write {private} today") == ["write", "today"]


def test_an_address_in_unspaced_text_takes_no_words_with_it():
    assert Tokenizer().tokenize("北京jane@example.com学习https://example.com/a语言") == ["北京", "学习", "语言"]


def test_a_range_of_years_is_not_a_phone_number():
    assert Tokenizer().tokenize("1914–1918, then 1939-1945") == ["1914", "1918", "then", "1939", "1945"]


def test_case_can_be_kept():
    assert Tokenizer(case="keep").tokenize("Paris, paris") == ["Paris", "paris"]


def test_whitespace_changes_nothing():
    text = "B00X-17  Kg/s\t4111111111111111 a@b.c e\u0301’"
    assert Tokenizer(kind="whitespace").tokenize(text) == text.split()


def test_a_language_is_a_code():
    with pytest.raises(ValidationError, match="such as en"):
        Tokenizer(language="German")


@given(st.text())
def test_tokens_hold_no_white_space_and_are_already_normal(text):
    tokenizer = Tokenizer()
    for token in tokenizer.tokenize(text):
        assert token.split() == [token]
        assert tokenizer.normalize(token) == token


@given(st.lists(st.sampled_from(["www", "WWW", "I", "a", "c", "mailto", "Sea", *'.,;!?)"']), max_size=4).map("".join))
def test_the_short_cut_for_plain_words_agrees_with_the_pattern(piece):
    for tokenizer in (Tokenizer(), Tokenizer(case="keep"), Tokenizer(language="tr")):
        assert tokenizer.split(piece) == tokenizer.split("(" + piece)
