import numpy as np
import pytest

from wordkin.translator.words import Copier, Pieces, words_of
from wordkin.words.subwords import keys_of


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
