import numpy as np
import pandas as pd
import pytest

from wordkin_trainer.in_memory import Lines


def test_missing_texts_are_counted_and_a_number_is_a_text(caplog):
    texts = [None, "a\r\nb\0c", np.nan, 42.0, pd.NA, np.float32("nan"), pd.NaT]
    assert [line for line in Lines(texts) if line] == ["a  b c", "42"]
    assert caplog.messages == ["Skipped 5 missing texts (None or NaN)."]


def test_each_token_stays_one_token(caplog):
    lines = Lines([None, ("New York", "", "a\nb", None, " c"), np.array([1.0, 2.0, np.nan]), iter(["d", np.int32(3)])])
    assert lines.are_tokens
    assert [line.split() for line in lines] == [[], ["New_York", "a_b", "c"], ["1", "2"], ["d", "3"]]
    assert "In 2 tokens, white space became _, as in 'New_York'." in caplog.messages


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["a b", ["c"]], "Text 1 is of type list.*only strings, or only token lists"),
        ([None, ["c"], "a b"], "Text 2 is of type str"),
        ([{"text": "a b"}], "one field of each"),
        ([b"a b"], "Decode"),
        ([[0.5, 0.25]], "token of type float"),
        ([(["a", "b"], ["tag"])], "token of type list"),
    ],
)
def test_anything_else_is_a_type_error_that_says_where(texts, message):
    with pytest.raises(TypeError, match=message):
        list(Lines(texts))
