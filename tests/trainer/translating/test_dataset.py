import json
import random

import numpy as np
import pytest
from fixtures.translating import NOUNS, toy_pairs

from wordkin import InputError
from wordkin.support.progress import silent
from wordkin.translator.words import COPIED, source_words, with_marks
from wordkin_trainer.translating.dataset import prepare
from wordkin_trainer.translating.settings import TranslatorSettings


def dataset_of(pairs):
    return prepare(pairs, TranslatorSettings(), silent)


def copied_in(dataset, sentence):
    return [one.word.text for one in dataset.source.spelt(source_words(sentence)) if one.is_copied]


def test_no_repeat_of_a_held_out_sentence_is_learnt_from():
    pairs = list(dict(toy_pairs(200)).items())
    outline = dataset_of(pairs + [(source.upper(), target.upper()) for source, target in pairs]).outline
    assert len(outline.held_out) > 15
    assert outline.corpus.documents <= 2 * (len(pairs) - len(outline.held_out))


def test_what_the_pairs_translate_is_not_copied_however_much_it_looks_like_a_name():
    pairs = [("Londres voit 3 chats de Paris.", "London sees three of Paris's cats.")] * 9
    dataset = dataset_of(
        toy_pairs(200) + [(f"{source} {n}", f"{target} {n}") for n, (source, target) in enumerate(pairs, 70)]
    )
    assert copied_in(dataset, "Le chat de Paris voit 3 Londres, 41 Berlin") == ["Paris", ",", "41", "Berlin"]


def test_a_language_that_capitalises_its_nouns_is_told_from_one_that_does_not():
    chance = random.Random(0)
    nouns = ["".join(chance.choices("aeioubdklmn", k=7)) for _ in range(100)]
    german = [(f"Ich sehe ein {noun.title()}.", f"I see a {noun[::-1]}.") for noun in nouns]
    assert [dataset_of(pairs).source.capitals_are_names for pairs in (german, toy_pairs(100))] == [False, True]


def test_pairs_with_no_names_still_show_where_one_would_go():
    dataset = dataset_of(
        [
            pair
            for pair in toy_pairs(900)
            if pair[0][1:].islower() and pair[0].split()[0] in ("Le", "Un") and "number" not in pair[1]
        ]
    )
    assert np.count_nonzero(dataset.examples.target[:, 0] == COPIED) >= 0.05 * len(dataset.examples.lengths)
    assert copied_in(dataset, " ".join(NOUNS)) == []


def test_no_address_or_long_number_becomes_a_piece():
    secret = "jane.doe@example.org 4111111111111111"
    pairs = [
        (f"{source} {secret}", f"{target} {secret}" if n % 3 == 0 else target)
        for n, (source, target) in enumerate(toy_pairs(300))
    ]
    pieces = json.dumps([list(side) for side in dataset_of(pairs).outline.pieces])
    assert "chien" in pieces
    assert [part for part in ("jane", "example", "11") if part in pieces] == []


def test_numbers_get_the_marks_that_the_pairs_give_them():
    spellings = [("1.{}", "1,{}"), ("{},5", "{}.5"), ("{}.1", "{}.1"), ("7 {}", "7{}")]
    pairs = [
        (f"Es sind {ours.format(n)}.", f"It is {theirs.format(n)}.")
        for n in range(100, 130)
        for ours, theirs in spellings
    ]
    marks = dataset_of(pairs).outline.info.number_marks
    assert [with_marks(word, marks) for word in ("9.876.543,21", "2.4", "1 000", "v1,2")] == [
        "9,876,543.21",
        "2.4",
        "1000",
        "v1,2",
    ]


@pytest.mark.parametrize(("pattern", "side"), [(("{}", "number {}"), "source"), (("le {}", "{}"), "target")])
def test_a_side_with_nothing_to_translate_is_refused(pattern, side):
    with pytest.raises(InputError, match=f"The {side}s hold only .* --source-column"):
        dataset_of([tuple(one.format(n) for one in pattern) for n in range(100)])


def test_half_a_surrogate_pair_does_not_keep_the_dataset_from_being_saved():
    assert (
        "chat"
        in dataset_of([(f"{source}\ud83d", target) for source, target in toy_pairs(100)]).outline.model_dump_json()
    )
