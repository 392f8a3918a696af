from itertools import compress

import pytest

from wordkin.collections.groups.boilerplate import Boilerplate, letter_parts

FOOTER = [f"footer{n}" for n in range(9, -1, -1)]
TEXTS = [[*request.split(), *FOOTER] for request in ("printer jammed", "where is my refund", "toner please")]


def test_words_are_repeated_if_more_than_so_many_texts_have_them_in_a_row():
    boilerplate = Boilerplate([*TEXTS, sorted(FOOTER), []])
    assert list(compress(TEXTS[1], boilerplate.repeated(TEXTS[1], 2))) == FOOTER
    assert not boilerplate.repeated(TEXTS[1], more_than=3).any()
    assert not boilerplate.repeated(sorted(FOOTER), 2).any()
    assert len(boilerplate.repeated([], 2)) == 0


def test_a_text_that_repeats_itself_counts_once():
    assert Boilerplate([FOOTER * 5]).holders(FOOTER * 5).max() == 1


@pytest.mark.parametrize(
    "parts",
    [
        ("Dear Ms Lee,", " it is late", ". Kind regards, Front Desk, Example Ltd", ". This mail is private."),
        ("Hallo Anna,", "\nes ist spät", ".\nMit freundlichen Grüßen\nJ. Berg\nBonn", ""),
        ("", "It is late", " Sent from my phone", ""),
        ("", "Hi printer broken, help. Thanks, my card is lost too", "", ""),
        ("", "Colours in stock.\n- Navy Blue", "", ""),
        ("", "How can we help?\n\nPrinter Jam", "", ""),
    ],
)
def test_a_greeting_and_a_signature_are_told_by_their_formulas(parts):
    assert letter_parts("".join(parts)) == parts
