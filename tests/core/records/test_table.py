from wordkin.records.table import row_text


def test_text_columns_are_joined_a_line_each():
    row = [" sea ", None, "unused", 7.0, ["a", "b"]]
    assert row_text(row, [0, 1, 4, 3]) == " sea \n\na b\n7"
    assert row_text(row, [0, 1, 4, 3], trimmed=True) == "sea\na b\n7"
