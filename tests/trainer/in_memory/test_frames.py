import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from wordkin import InputError
from wordkin.records.options import ReadingOptions
from wordkin_trainer.in_memory import texts_in

TWO = pd.DataFrame({"Title": ["the card is lost", None], "Body": ["it was in my bag", "where is my money"]})


def test_named_columns_are_read_row_by_row():
    texts = texts_in(TWO, ReadingOptions(text_column=["body", "Title"]))
    assert list(texts) == ["it was in my bag", "the card is lost", "where is my money", None]


def test_a_column_of_token_arrays_is_found_beside_numbers_with_gaps():
    frame = pd.DataFrame({"stars": pd.array([None, 3]), "words": [np.array(["a", "b"]), np.array(["c"])]})
    assert list(texts_in(frame, ReadingOptions())) == [["a", "b"], ["c"]]


@pytest.mark.parametrize(
    ("frame", "error", "message"),
    [
        (TWO, InputError, "Which column of the DataFrame is the text.*'Title', 'Body'"),
        (TWO[:0], InputError, "is empty"),
        (pa.table({"text": ["a b"]}), TypeError, "Give its column of text"),
    ],
)
def test_a_table_with_no_clear_text_is_refused(frame, error, message):
    with pytest.raises(error, match=message):
        texts_in(frame, ReadingOptions())
