import itertools
import random
import string

import pytest

import wordkin
from wordkin import InputError
from wordkin.collections.backend import ReadLimitError, read_limit
from wordkin.collections.groups.boilerplate import Boilerplate
from wordkin.collections.groups.duplicates import DEFAULT_THRESHOLD, Text, similarity
from wordkin.collections.results import DuplicateGroup, Duplicates


def words(count, seed):
    chance = random.Random(seed)
    return ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(count)]


def prose(count, seed):
    return " ".join(word + "." * (at % 15 == 14) for at, word in enumerate(words(count, seed))) + "."


def mistyped(text, at):
    found = text.split()
    found[at] = found[at][1:]
    return " ".join(found)


def add(collection, texts):
    collection.upsert({"id": n, "text": text, "metadata": {"n": n}} for n, text in enumerate(texts))


def groups(collection, **options):
    return [list(map(int, group.ids)) for group in collection.duplicates(**options).groups]


@pytest.fixture
def grouped(tmp_path, model):
    """Find the groups among some texts. How texts are compared does not depend on the kind of store."""
    with wordkin.open_store(tmp_path / "store.db") as store:

        def find(texts, **options):
            add(collection := store.create("texts", model), texts)
            found = groups(collection, **options)
            store.drop("texts")
            return found

        yield find


def test_edits_that_reach_the_threshold_are_found_with_no_model(store, empty):
    texts = [words(40, seed) for seed in range(80)]
    texts += [[*text[:10], *words(n % 8, -n), *text[10 + n % 8 :]] for n, text in enumerate(texts[:32])]
    add(empty, map(" ".join, texts))
    for threshold, most_replaced in ((0.85, 6), (0.9, 4), (1, 0)):
        expected = [[n, 80 + n] for n in range(32) if n % 8 <= most_replaced]
        assert groups(store.collection("notes"), threshold=threshold) == expected


def test_the_largest_comes_first_and_the_counts_pass_the_limit(empty):
    assert empty.duplicates() == Duplicates([], 0, 0, 0)
    add(empty, ["my flight is late again", "", "Fine", "Bad", "fine.", " ", "my flihgt is late again", "FINE"])
    assert empty.duplicates(limit=2) == Duplicates(
        [DuplicateGroup(["2", "4", "7"], 1, "Fine"), DuplicateGroup(["0", "6"], 0.952, "my flight is late again")],
        total=3,
        documents=8,
        redundant=4,
    )


def test_only_documents_that_pass_the_filter_and_still_exist_are_compared(empty):
    add(empty, ["Fine"] * 20)
    empty.delete([9])
    assert groups(empty, filter={"n": [1, 9, 10, 19]}) == [[1, 10, 19]]
    assert groups(empty, filter={"n": 1}) == groups(empty, filter={"n": 99}) == []


def test_a_text_that_drifts_is_not_chained_to_its_start(empty):
    text = words(50, 0)
    add(empty, (" ".join([*(word[1:] for word in text[:at]), *text[at:]]) for at in range(0, 50, 15)))
    assert groups(empty) == [[0, 1], [2, 3]]


def test_many_edits_of_one_text_are_one_group(empty):
    text, new = words(30, 0), words(60, 1)
    add(empty, map(" ".join, [text, *([*text[: n % 30], new[n], *text[n % 30 + 1 :]] for n in range(60))]))
    assert groups(empty) == [list(range(61))]


def test_a_short_template_filled_in_differently_is_no_duplicate_but_its_copy_is(empty):
    form = "This article is about the people of {}, including their number, languages, health and level of education."
    texts = [form.format(name) for name in words(30, 0)]
    add(empty, [*texts, texts[7].replace("health", "helth")])
    assert groups(empty) == [[7, 30]]


@pytest.mark.parametrize("layout", ["{0}\n\n{1}", "{1} {0}", "{1}\n{0}\n{2}", "{0}\n\nRegards, Front Desk\n> {1}"])
@pytest.mark.parametrize(("documents", "length"), [(2, 80), (3, 20), (3, 2_500), (100, 80)])
def test_different_requests_beside_the_same_text_are_no_duplicates(grouped, layout, documents, length):
    requests = [" ".join(words(2 + n % 12, n)) for n in range(documents)]
    assert grouped(layout.format(request, prose(length, -1), prose(30, -2)) for request in requests) == []


def test_requests_that_are_alike_and_often_made_stay_apart_and_none_is_a_copy_of_the_bare_footer(grouped):
    footers = [prose(80, seed) for seed in range(3)]
    requests = [f"Please {verb} my {thing} as soon as you can" for verb in words(5, 3) for thing in words(4, 4)]
    assert grouped(footers + [f"{request} {footer}" for request in requests for footer in footers]) == []


def test_a_filter_that_leaves_two_requests_does_not_hide_that_they_differ(grouped):
    texts = [f"Please {verb} my order.\n\n{prose(80, 0)}" for verb in ("cancel", "confirm", "resend")]
    assert grouped(texts, filter={"n": [0, 1]}) == []


def test_copies_of_a_request_are_found_under_a_long_footer(grouped):
    requests = [" ".join(words(5 + n % 10, n)) for n in range(200)]
    requests += [requests[0], mistyped(requests[1], 2), requests[9].replace(" ", " really ", 1)]
    assert grouped(f"{request}\n\n{prose(300, -1)}" for request in requests) == [[0, 200], [1, 201], [9, 202]]


def test_a_footer_below_the_signature_may_differ_but_a_request_below_it_may_not(grouped):
    requests = [" ".join(words(10, n)) for n in range(30)]
    texts = [
        f"{request}\nRegards, Ann\n\n{prose(60, 100 + n % 2)}" for n, request in enumerate([*requests, "", requests[0]])
    ]
    assert grouped(texts) == [[0, 31]]
    texts = [f"{prose(60, 100)}\nRegards, Support\n\n{request}" for request in requests[:4]]
    found = grouped(mistyped(text, at) for at in range(0, 40, 10) for text in texts)
    assert found == [list(range(n, 16, 4)) for n in range(4)]


def test_copies_of_a_form_letter_are_one_group_whatever_their_typos_greetings_and_signatures(grouped):
    letter = prose(90, 0)
    names = [word.title() for word in words(60, 1)]
    texts = [mistyped(letter, at) for at in range(90)] + [letter] * 50
    texts += [f"{letter}\n\nSincerely,\n{name} Lee" for name in names] + [f"Dear {name},\n{letter}" for name in names]
    assert grouped([*texts, f"{letter} Also please close my account."]) == [list(range(len(texts)))]


def test_a_text_without_accents_does_not_join_two_that_differ_in_them(grouped):
    [found] = grouped(["toi muon ban nha", "tôi muốn bán nhà", "tôi muốn bàn nhà"])
    assert found in ([0, 1], [0, 2])


def test_the_answer_is_charged_to_the_allowance_and_the_texts_compared_are_not(empty):
    add(empty, ["sea " * 1_000, "sea " * 1_000, "lake " * 1_000, "lake " * 1_000])
    with read_limit(300):
        assert groups(empty, limit=1) == [[0, 1]]
    with read_limit(300), pytest.raises(ReadLimitError):
        empty.duplicates()


@pytest.mark.parametrize("threshold", [0, 1.5, float("nan")])
def test_a_threshold_out_of_range_is_refused(empty, threshold):
    with pytest.raises(InputError, match="above 0 and at most 1"):
        empty.duplicates(threshold)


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
