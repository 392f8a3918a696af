import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin.elmo.contextual import with_punctuation


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ('"Don’t," said Mr. O\'Neil.', "\" Don 't , \" said Mr. O'Neil ."),
        ("It costs $5.50 (in the U.S.). Really?!", "It costs $ 5.50 ( in the U.S. ) . Really ? !"),
        ("Wait... I saw Bob.", "Wait ... I saw Bob ."),
        ("Ann's 6-3 win -- in mid-May", "Ann 's 6-3 win -- in mid-May"),
    ],
)
def test_marks_become_tokens_and_tokens_stay_as_they_are(text, tokens):
    assert with_punctuation(text) == with_punctuation(tokens) == tokens.split()


@given(st.text("aZ.'s\"(!$ \n"))
def test_no_character_is_lost(text):
    assert "".join(with_punctuation(text)) == "".join(text.split())
