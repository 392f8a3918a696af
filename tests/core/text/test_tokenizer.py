import functools
import json
import random
import re
import unicodedata
from pathlib import Path

import pytest
from fixtures.odd_texts import odd_texts
from hypothesis import given
from hypothesis import strategies as st

from wordkin import InputError
from wordkin.text.tokenizer import Phrases, keep_strongest
from wordkin_trainer import train


@pytest.fixture(scope="module")
def model_with(publish, tmp_path_factory):
    """Gives a model whose tokenizer has the given settings."""
    return functools.cache(lambda **settings: publish(tmp_path_factory.mktemp("tokens"), ["a"], [[1]], **settings))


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
def test_finds_the_words(model_with, text, tokens):
    assert model_with().tokenize(text) == tokens.split(" ")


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
def test_follows_the_language(model_with, language, text, tokens):
    assert model_with(language=language).tokenize(text) == tokens.split()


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
        "t.co/x0q",
        "BIT.LY/ABC",
        "example.co.uk:8080/jane",
        "example.photography/@jane",
        "example.org?user=jane",
        "jane＠example.org",
        "jane.doe%40example.org",
        "jane%40123456.com",
        "jane&#64;example&#46;org",
        "jane[at]example.org",
        "jane (dot) doe (AT) example (dot) org",
        "555&nbsp;010&nbsp;0199",
        "212 555 1234",
        "555. 123. 4567",
        "22 33 44 55",
        "138 1999 2000",
        "0475 12.11.56",
        "+49 30 100 000",
        "123-45-6789",
        "12-11-56 12345678",
        "4,111,111,111,111,111",
        "4111 1111 1111 1111 12/25",
        "FR14 2004 1010 0505 0001 3M02 606",
        "GB29NWBK60161331926819",
    ],
)
def test_addresses_and_long_numbers_leave_no_token(model_with, private):
    assert model_with().tokenize(f"write {private} today") == ["write", "today"]


def test_an_address_in_unspaced_text_takes_no_words_with_it(model_with):
    assert model_with().tokenize("北京jane@example.com学习https://example.com/a语言") == ["北京", "学习", "语言"]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Node.js/React ASP.NET/C# README.md/LICENSE", "node js react asp net c# readme md license"),
        ("late.Price/quality late.price/quality late.It/they", "late price quality late price quality late it they"),
        ("recall@10 looking (at) it", "recall 10 looking at it"),
        ("1914–1918, then 1999 2000 2001", "1914 1918 then 1999 2000 2001"),
        ("RTX 4090 128GB or 2560 1440p", "rtx 4090 128gb or 2560 1440p"),
        ("In 2019, 317 came. In 2020. 1457 did", "in 2019 317 came in 2020 1457 did"),
        ("412, 97, 3518, 2270", "412 97 3518 2270"),
        ("1 2 3 4 5 6 7 or 10 20 40 80 or 128/256/512", "1 2 3 4 5 6 7 or 10 20 40 80 or 128 256 512"),
        ("2019-03-15 09:30 to 15.04.2019 or 4/15/2019", "2019 03 15 09 30 to 15.04.2019 or 4 15 2019"),
        ("２０１９－０３－１５", "２０１９ ０３ １５"),
        ("$1,257,676.50 or 1.250.000 or 12 500 000", "1,257,676.50 or 1.250.000 or 12 500 000"),
        ("12.5 13.7 14.25 0.0625", "12.5 13.7 14.25 0.0625"),
        ('Cold &amp; damp<br />caf&eacute; <a href="/x">here</a> &amp', "cold damp café here"),
    ],
)
def test_what_only_resembles_an_address_or_a_phone_number_is_kept(model_with, text, tokens):
    assert model_with().tokenize(text) == tokens.split()


@pytest.mark.parametrize(
    "shape",
    ["N##-####", "(N##) N## ####", "N### ####", "N# ## ## ##", "0## #### ####", "N##.###.###", "4### #### #### ####"],
)
def test_hardly_any_random_number_passes_for_a_list_or_a_date(model_with, shape):
    chance = random.Random(0)
    numbers = [re.sub("[N#]", lambda x: str(chance.randint(2 * (x[0] == "N"), 9)), shape) for _ in range(1_000)]
    assert sum(bool(model_with().tokenize(number)) for number in numbers) <= 4


def test_a_tag_may_span_the_lines_of_one_text_but_not_those_of_a_corpus(model_with):
    text = 'one <!-- two\nthree --> <a href="\nfour"> five <b>six&#10;seven</b>'
    assert model_with().tokenize(text) == ["one", "five", "six", "seven"]
    lines = list(map(model_with().tokenizer.split, model_with().tokenizer.scrub_lines(text).split("\n")))
    assert lines == [["one", "two"], ["three", "a", "href"], ["four", "five", "six", "seven"]]


@pytest.mark.parametrize("rules", [1, 2])
def test_rules_never_change(model_with, rules):
    for text, tokens in json.loads((Path(__file__).parent / f"format-rules-{rules}.json").read_bytes()).items():
        assert model_with(rules=rules).tokenize(text) == tokens.split(), text


def test_case_can_be_kept(model_with):
    assert model_with(case="keep").tokenize("Paris, paris") == ["Paris", "paris"]


def test_whitespace_changes_nothing(model_with):
    text = "B00X-17  Kg/s\t4111111111111111 a@b.c e\u0301’"
    assert model_with(kind="whitespace").tokenize(text) == text.split()


def test_a_language_is_a_code(tmp_path):
    with pytest.raises(InputError, match="such as en"):
        train(["the sea"], tmp_path, language="German")


@given(st.text())
def test_tokens_hold_no_white_space_and_are_already_normal(model_with, text):
    tokenizer = model_with().tokenizer
    for token in tokenizer.tokenize(text):
        assert token.split() == [token]
        assert tokenizer.normalize(token) == token


@given(
    st.lists(st.sampled_from(["www", "WWW", "I", "a", "c", "mailto", "Sea", "4", *'.,;!?()"']), max_size=4).map("".join)
)
def test_the_short_cut_for_plain_words_agrees_with_the_pattern(model_with, piece):
    for tokenizer in (model_with().tokenizer, model_with(case="keep").tokenizer, model_with(language="tr").tokenizer):
        assert tokenizer.split(piece) == tokenizer.split("[" + piece)


@pytest.mark.parametrize(
    "settings", [{}, {"rules": 1}, {"case": "keep"}, {"language": "fr"}, {"language": "tr"}, {"kind": "whitespace"}]
)
def test_strings_are_cut_together_as_each_is_alone(model_with, settings):
    tokenizer = model_with(**settings).tokenizer
    strings = [string for text in odd_texts(2_000) for string in text.replace("\n", " ").split(" ")]
    alone = list(map(tokenizer.split, strings))
    assert tokenizer.split_each(strings) == ([token for own in alone for token in own], list(map(len, alone)))


@given(st.lists(st.integers(0, 30), unique=True), st.sets(st.integers(0, 30)))
def test_joining_phrases_is_the_same_as_taking_the_strongest_pair_again_and_again(distinct, gaps):
    strengths = [0 if at in gaps else strength for at, strength in enumerate(distinct)]
    taken = set()
    for at in sorted(range(len(strengths)), key=strengths.__getitem__, reverse=True):
        if strengths[at] and not {at - 1, at + 1} & taken:
            taken.add(at)
    keep_strongest(strengths)
    assert {at for at, strength in enumerate(strengths) if strength} == taken


def test_the_stronger_of_two_overlapping_pairs_wins_and_rounds_build_on_each_other():
    phrases = Phrases(Phrases.encode([[("new", "york"), ("brand", "new"), ("ha", "ha")], [("new_york", "times")]]))
    assert phrases.join(["a", "brand", "new", "york", "times"]) == ["a", "brand", "new_york_times"]
    assert phrases.join(["brand", "new", "ha", "ha", "ha"]) == ["brand_new", "ha_ha", "ha"]
    assert phrases.join([]) == []
