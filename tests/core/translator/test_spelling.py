import pytest

from wordkin.translator.words import Pieces, Word, joined, lower, words_of


def spelt(pieces, text):
    return [pieces.spelling(token) for token in pieces.cut(Word(text, False))]


def test_a_word_is_cut_into_its_likeliest_pieces_and_not_its_longest():
    pieces = Pieces({"under": -2, "stand": -2, "unders": -3, "tand": -9, "s": -1})
    assert (spelt(pieces, "understands"), spelt(pieces, "understanding")) == (["under", "stand", "s"], [])


def test_every_case_has_the_same_pieces():
    pieces = Pieces({"the": -1, "me": -2})
    assert (
        spelt(pieces, "theme")
        == spelt(pieces, "Theme")
        == spelt(pieces, "THEME")
        == spelt(pieces, "theMe")
        == ["the", "me"]
    )


@pytest.mark.parametrize(
    "sentence", ["McCoy's iPhone, NASA and I.", "STRAßE Straße ẞ", "İstanbul IŞIK ışık", "ΟΔΟΣ οδός ǅ"]
)
def test_pieces_and_their_shapes_spell_the_sentence_again(sentence):
    pieces = Pieces(dict.fromkeys([*lower(sentence), "coy", "na", "stra", "οδ"], -1))
    assert joined(pieces.written(token) for word in words_of(sentence) for token in pieces.cut(word)) == sentence
