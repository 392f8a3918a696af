import pytest

from wordkin.collections.groups.naming import names
from wordkin.text.tokenizer import Tokenizer


def named(*groups, **tokenizer):
    texts = [text for group in groups for text in group]
    found = names(Tokenizer(**tokenizer), texts, [at for at, group in enumerate(groups) for _ in group], 8)
    return [set(found[at]) for at in range(len(groups))]


@pytest.mark.parametrize(
    "noise",
    [
        "https://t.co/x1q",
        "http://t.c…",
        "htt…",
        "t.co/x1q",
        "www.example.de",
        "shop.example.com",
        "anna@example.org",
        "RT @united:",
        ".@united",
        "&amp; &quot; &amp",
        "<br /> <a href='x'> &lt;URL&gt;",
        "2024 3.5, 2nd 555-123-4567",
        "not, dont, never",
        "it is really something",
        "x 😡",
    ],
)
def test_only_subject_words_name_a_group(noise):
    assert named([f"the flight {noise}"] * 5, ["the hotel"] * 5) == [{"flight"}, {"hotel"}]


def test_a_phrase_stands_for_its_words_and_no_stem_comes_twice():
    power = ["The battery life is poor", "Short battery life", "battery life!", "Batteries", "the battery"]
    help = ["customer service", "Customer services", "my customer service", "not working", "not working", "Not working"]
    prices = ["the cost of living"] * 3
    assert named(power, help, prices) == [
        {"battery life", "poor", "short"},
        {"customer service", "not working"},
        {"cost of living"},
    ]


@pytest.mark.parametrize("between", [". ", ", ", " https://t.co/x ", " @anna ", " 42 ", "\n"])
def test_no_phrase_reaches_across_a_break(between):
    assert named([f"the room{between}staff"] * 5, ["the flight"] * 5)[0] == {"room", "staff"}


def test_a_word_that_every_group_has_names_none_even_where_texts_are_longer():
    long = ["the day: room, staff, bed, bath"] * 20
    assert named(long, ["the day: flight"] * 20) == [{"room", "staff", "bed", "bath"}, {"flight"}]


def test_with_no_list_common_words_begin_no_phrase_and_inflections_come_once():
    school = ["kwa mwalimu", "kwa mwalimu", "kwa mwalimu", "kwa mwalimuni"]
    assert named(school, ["kwa bahari"] * 4, ["kwa chakula"] * 4, language="xx") == [
        {"mwalimu"},
        {"bahari"},
        {"chakula"},
    ]


def test_the_texts_own_language_overrules_the_models():
    assert named(["they were in the hotels", "it is a hotel"], ["my flight"], language="ru")[1] == {"flight"}


def test_a_chinese_phrase_has_no_spaces():
    assert named(["电池寿命"] * 3, ["客户服务"] * 3, language="zh") == [{"电池寿命"}, {"客户服务"}]


def test_item_numbers_name_groups_of_ready_made_tokens():
    assert named(["17"] * 3, ["42"] * 3, kind="whitespace") == [{"17"}, {"42"}]
