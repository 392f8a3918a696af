import pytest

from wordkin.text.folding import folded, parts, without_particles


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Café", "cafe"),
        ("cafe\u0301", "cafe"),
        ("Œuvre", "oeuvre"),
        ("Straße", "strasse"),
        ("Łódź", "lodz"),
        ("Đường", "duong"),
        ("certiﬁcate", "certificate"),
        ("ＵＳＢ３", "usb3"),
        ("co\xadoperate", "cooperate"),
        ("ёлка", "елка"),
        ("Οδός", "οδοσ"),
        ("שָׁלוֹם", "שלום"),
        ("أَحْمَـد", "احمد"),
        ("٢٠٢٤", "2024"),
        ("ज़रूर", "जरूर"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        ("👍🏽", "👍"),
    ],
)
def test_folding_gives_what_people_type(written, typed):
    assert folded(written) == typed


@pytest.mark.parametrize("word", ["कमी", "ไม่", "がっこう", "부산"])
def test_marks_that_are_vowels_or_consonants_stay(word):
    assert folded(word) == word


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("max_retries", ["max", "retries"]),
        ("parseHTTPResponse", ["parse", "HTTP", "Response"]),
        ("v2.10.3", ["v", "2.10.3"]),
        ("128GB", ["128", "GB"]),
        ("İstanbul'da", ["İstanbul", "da"]),
        ("URLs", []),
        ("Paris", []),
    ],
)
def test_a_compound_is_cut_at_its_joints(word, expected):
    assert parts(word) == expected


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("부산은", ["부산"]),
        ("부산에서는", ["부산에서", "부산"]),
        ("iphone을", ["iphone"]),
        ("사과", []),
        ("والكتاب", ["كتاب"]),
    ],
)
def test_particles_come_off_where_they_fit(word, expected):
    assert without_particles(word) == expected
