import pytest
from fixtures.translating import toy_pairs
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkin import InputError

CAT, DOG = (
    ("Le chat rouge voit le chien.", "The red cat sees the dog."),
    ("Le chien suit Qwyx !", "The dog follows Qwyx!"),
)


def translated(translator, text):
    return translator.translate([text])[0].text


def test_new_sentences_come_out_with_their_order_case_marks_names_and_numbers(translator):
    sources, targets = zip(*toy_pairs(60, seed=9), strict=True)
    found = translator.translate(sources)
    assert [one.text for one in found] == list(targets)
    assert all(0.7 < one.score < 1 for one in found)


@pytest.mark.parametrize(
    "word",
    [
        "Łukasz",
        "Иван",
        "東京",
        "a.b@example.org",
        "{user}",
        "🦊",
        "xylophone",
        "New York",
        "J. Smith",
        "Jean-Lapin",
        "https://example.org/a?b=1",
    ],
)
def test_an_unknown_word_is_copied_to_its_place(translator, word):
    assert translated(translator, f"Le chat voit le lapin de {word} !") == f"The cat sees {word}'s rabbit!"


def test_unknown_marks_at_the_ends_stay_there(translator):
    assert translated(translator, "• Le chat voit le chien? 🦊") == "• The cat sees the dog? 🦊"


def test_a_word_alone_is_translated(translator):
    assert [one.text for one in translator.translate(["garçon", "rapide"])] == ["boy", "quick"]


def test_capitals_throughout_are_read(translator):
    assert translated(translator, CAT[0].upper()) == CAT[1]


@pytest.mark.parametrize("layout", ["{} {}", "{}\n\n{}\n", "  {}\r\n\t{} "])
def test_sentences_are_translated_one_by_one_and_keep_the_space_between_them(translator, layout):
    assert translated(translator, layout.format(CAT[0], DOG[0])) == layout.format(CAT[1], DOG[1])


def test_only_chinese_and_japanese_sentences_follow_each_other_with_no_space(translator):
    assert translated(translator, f"{DOG[0]} 東京。 {DOG[0]}{DOG[0]}") == f"{DOG[1]} 東京。{DOG[1]} {DOG[1]}"


def test_a_sentence_that_is_too_long_is_translated_in_parts_and_loses_no_name(translator):
    names = [f"Q{first}{second}x" for first in "aeiouy" for second in "wvjqhf"]
    found = translated(translator, ", ".join(f"le chat voit {name}" for name in names))
    assert [found.count(name) for name in names] == [1] * len(names)
    assert found.count("sees") >= len(names) * 0.9


@pytest.mark.parametrize("text", ["", " \n", "12 345 !", "Привет,  мир.", "https://example.org"])
def test_a_text_with_no_known_word_comes_back_with_a_score_of_0(translator, text):
    [found] = translator.translate([text])
    assert (found.text, found.score) == (text, 0)


@settings(max_examples=25)
@given(
    st.lists(
        st.lists(st.sampled_from(["le chat", "voit", ".", "\n", "\ud800"]) | st.text(max_size=5), max_size=30).map(
            " ".join
        ),
        max_size=4,
    )
)
def test_any_text_gets_the_same_bounded_answer_alone_and_in_a_batch(translator, texts):
    found = translator.translate([*texts, CAT[0]])[:-1]
    assert found == [translator.translate([text])[0] for text in texts]
    assert all(len(one.text.encode()) <= 30 * len(text) for text, one in zip(texts, found, strict=True))


def test_a_model_of_another_kind_names_the_command(model):
    with pytest.raises(InputError, match="wordkin train-translator"):
        model.translate(["the sea"])
