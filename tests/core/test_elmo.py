import random

import numpy as np
import pytest

from wordkin import InputError

FRUIT, EVENING = "Her favorite fruit to eat is a date.", "Joe took Alexandria out on a Date, too"


def test_a_sentence_gets_the_same_bits_alone_and_in_any_batch(elmo):
    chance, words = random.Random(0), ["a", "date", "Zürich", "東京", "", "x" * 80, "\ud83d", *FRUIT.split()]
    sentences = [chance.choices(words, k=chance.randrange(25)) for _ in range(70)]
    together = elmo.contextual(sentences, "all")
    for sentence, found in zip(sentences, together, strict=True):
        assert (found.tokens, found.vectors.shape) == (sentence, (3, len(sentence), 12))
        assert np.array_equal(found.vectors, elmo.contextual([sentence], "all")[0].vectors)


def test_the_layers_are_their_mean_and_only_the_first_ignores_the_sentence(either, elmo):
    elmo = either(elmo)
    first, second = (found.vectors for found in elmo.contextual([["a", "date"], ["the", "date"]], "all"))
    assert [np.array_equal(a[1], b[1]) for a, b in zip(first, second, strict=True)] == [True, False, False]
    for layer, wanted in {"mean": first.mean(axis=0), "top": first[2], 1: first[1]}.items():
        assert elmo.contextual("a date", layer)[0].vectors == pytest.approx(wanted)


def test_a_word_is_compared_where_it_stands_whatever_its_case(elmo):
    a, b = (found.vectors[place] for found, place in zip(elmo.contextual([FRUIT, EVENING], "top"), (7, 6), strict=True))
    found = elmo.contextual_similarity(FRUIT, EVENING, "date")
    assert (found.positions, found.cosine) == ([7, 6], pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b)))
    assert elmo.contextual_similarity(FRUIT, EVENING, positions=(7, 6)) == found


def test_an_inflection_stands_in_only_for_a_word_that_is_not_there(elmo):
    assert elmo.contextual_similarity("two Banks", "banks and a bank", "bank").positions == [1, 3]
    assert elmo.contextual_similarity("banking at banks", "banked", "bank").positions == [2, 0]
    assert elmo.contextual_similarity(["\ud83d", "banks"], "bank", "bank").positions == [1, 0]


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda elmo: elmo.contextual("a", 3), "no layer 3"),
        (lambda elmo: elmo.contextual(["a", "a " * 1_001]), "Sentence 1 has 1,001 tokens"),
        (lambda elmo: elmo.contextual_similarity(FRUIT, EVENING, "fruit"), "not a token of sentence b"),
        (lambda elmo: elmo.contextual_similarity(FRUIT, EVENING, positions=(0, -1)), "none is -1"),
        (lambda elmo: elmo.contextual_similarity(FRUIT, EVENING, "date", layer="all"), "no layer 'all'"),
        (lambda elmo: elmo.contextual_similarity(FRUIT, EVENING), "either"),
        (lambda elmo: elmo.neighbors("date"), "--vocabulary"),
    ],
)
def test_a_bad_question_is_told_why(either, elmo, ask, cause):
    with pytest.raises(InputError, match=cause):
        ask(either(elmo))


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ('"Don’t," said Mr. O\'Neil.', "\" Don 't , \" said Mr. O'Neil ."),
        ("It costs $5.50 (in the U.S.). Really?!", "It costs $ 5.50 ( in the U.S. ) . Really ? !"),
        ("Wait... I saw Bob.", "Wait ... I saw Bob ."),
        ("Ann's 6-3 win -- in mid-May", "Ann 's 6-3 win -- in mid-May"),
    ],
)
def test_marks_become_tokens_and_tokens_stay_as_they_are(elmo, text, tokens):
    assert [found.tokens for found in elmo.contextual([text, tokens])] == [tokens.split()] * 2


def test_no_character_is_lost(elmo):
    chance = random.Random(0)
    texts = ["".join(chance.choices("aZ.'s\"(!$ \n", k=chance.randrange(20))) for _ in range(200)]
    assert ["".join(found.tokens) for found in elmo.contextual(texts)] == ["".join(text.split()) for text in texts]
