import itertools
import random

import pytest

from wordkin.collections.groups.boilerplate import Boilerplate
from wordkin.collections.groups.duplicates import DEFAULT_THRESHOLD, Text, similarity

FIRST = "The speaker arrived two days early and was easy to pair with my phone."
SECOND = "I would recommend it for a small kitchen, though 3 hours of battery is short."
REVIEW = f"{FIRST} {SECOND}"
CHINESE = "这个音箱的声音很好，电池可以用一整天，我每天在厨房里用它听音乐和新闻，朋友们都很喜欢。"


def alike(one, other):
    texts = Text.of(one), Text.of(other)
    return similarity(*texts, Boilerplate(text.words() for text in texts))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Don’t go, CAFÉ!", "dont go cafe\u0301"),
        ("ＵＳＢ<br />certiﬁcate", "usb&nbsp;certificate"),
        ("−5 %", "-5%"),
        ("covid-19 - again", "covid 19 again"),
        ("> quoted\n> > twice", "quoted twice"),
    ],
)
def test_case_punctuation_and_markup_make_no_difference(one, other):
    assert Text.of(one).words() == Text.of(other).words()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (REVIEW, REVIEW.replace("speaker", "spaeker").replace("kitchen", "kitchn")),
        (REVIEW, REVIEW.replace("small", "tiny").replace("two ", "")),
        (REVIEW, REVIEW.replace("small kitchen", "kitchen small")),
        (REVIEW, f"{REVIEW} It does not come with a cable. Sent from my phone"),
        (REVIEW, f"{SECOND} {FIRST}"),
        ("my flight is late again", "my flihgt is late again"),
        ("flight late again https://t.co/x0q", "Flight late again! https://t.co/Zk31"),
        ("Crème brûlée", "creme brulee"),
        ("Tôi muốn bán cái bàn đỏ này", "toi muon ban cai ban do nay"),
        ("We met at the café", "we met at the cafe"),
        ("Ο λογαριασμός είναι λάθος", "Ο ΛΟΓΑΡΙΑΣΜΟΣ ΕΙΝΑΙ ΛΑΘΟΣ"),
        ("KAPI ACIK", "kapı açık"),
        (f"Dear Ann, {REVIEW}", f"Dear Bob, {REVIEW}"),
        (f"{REVIEW}\nRegards, Ann Lee", f"{REVIEW}\nBest wishes,\nBob"),
        (CHINESE, CHINESE.replace("厨房", "卧室")),
        ("ลำโพงนี้เสียงดีมากและแบตเตอรี่ใช้ได้ทั้งวันฉันใช้ฟังเพลงในครัว", "ลำโพงนี้เสียงดีและแบตเตอรี่ใช้ได้ทั้งวันฉันใช้ฟังเพลงในครัว"),
    ],
)
def test_a_light_edit_is_a_near_duplicate(one, other):
    assert DEFAULT_THRESHOLD <= alike(one, other) < 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("good product", "bad product"),
        ("This is a good product and I use it every day", "This is a bad product and I use it every day"),
        ("I am very happy with this speaker", "I am very unhappy with this speaker"),
        (REVIEW, REVIEW.replace("would", "would not")),
        (REVIEW, REVIEW.replace("would", "wouldn't")),
        (REVIEW, REVIEW.replace("3", "8")),
        ("we can come to the party on friday", "we cant come to the party on friday"),
        ("move money from savings to checking", "move money from checking to savings"),
        ("Great product", "Great product, but it broke within a week"),
        ("Nice 👍", "Nice 👎"),
        ("Thanks :)", "Thanks :("),
        ("???", "!!!"),
        ("see https://example.com/a", "see https://example.com/other"),
        ("质量很好", "质量很差"),
        ("이 제품은 정말 좋습니다", "이 제품은 정말 싫습니다"),
        ("Please close my account today. Regards, Ann", "Please close my account today. Regards, Bob"),
        ("Das ist schon gut so, wie es ist", "Das ist schön gut so, wie es ist"),
        ("Lo tengo desde hace un año", "Lo tengo desde hace un ano"),
        (FIRST, ""),
    ],
)
def test_a_text_that_says_something_else_is_not(one, other):
    assert max(alike(one, other), alike(other, one)) < DEFAULT_THRESHOLD


@pytest.mark.parametrize("frame", ["{}", "We wrote {} on the form that the office had sent us. " + REVIEW])
@pytest.mark.parametrize(
    "versions",
    [
        "-50|50|+50|(50)|±50",
        "50-|50",
        "−50|50",
        "- 50|50",
        "5%|5|5‰|5°",
        "$5|€5|5|-$5",
        "in $|in €",
        "x < 5|x > 5|x ≤ 5|x = 5|x ≠ 5|x != 5|x 5",
        "1.5|1,5|15|1 5|1/5|1:5|.15",
        "6 * 3|6 / 3|6 - 3|6 + 3",
        "10⁶|106|10 6",
        "C++|C#|C",
        "AB+|AB-|AB",
        "余额-50元|余额50元",
        "tôi bán|tôi bàn|tôi ban|tôi bạn",
        "für zahlen|für zählen",
        "काम|कम",
    ],
)
def test_a_sign_or_an_accent_that_changes_the_meaning_is_a_difference(frame, versions):
    for one, other in itertools.permutations(versions.split("|"), 2):
        assert alike(frame.format(one), frame.format(other)) < DEFAULT_THRESHOLD, (one, other)


def test_a_negation_counts_only_in_its_own_language():
    lithuanian = "aš noriu didelės kavos {} cukraus ir vieno mažo pyrago šiandien"
    assert alike(REVIEW, REVIEW.replace("would", "would be")) >= DEFAULT_THRESHOLD
    assert alike(lithuanian.format("be"), lithuanian.format("")) < DEFAULT_THRESHOLD
    german = f"Ich kann mich seit heute {{}} mit dem neuen Passwort anmelden. {REVIEW}"
    assert alike(german.format("nicht"), german.format("")) < DEFAULT_THRESHOLD
    assert alike(CHINESE, CHINESE.replace("很好", "很不好")) < DEFAULT_THRESHOLD


@pytest.mark.parametrize("length", [100, 5_000, 60_000])
def test_similarity_is_about_the_share_of_words_kept_at_any_length(length):
    chance, vocabulary = random.Random(0), FIRST.split()
    words, unrelated = chance.choices(vocabulary, k=length), chance.choices(vocabulary, k=length)
    edited = ["changed" if at % 25 == 12 else word for at, word in enumerate(words)]
    assert alike(" ".join(words), " ".join(edited)) == pytest.approx(0.96, abs=0.005)
    assert alike(" ".join(words), " ".join(unrelated)) < 0.6
