from wordkin.records.table import row_text


def test_text_columns_are_joined_a_line_each():
    row = [" sea ", None, "unused", 7.0, ["a", "b"]]
    assert row_text(row, [0, 1, 4, 3]) == " sea \n\na b\n7"


def test_a_styled_message_is_its_text_alone():
    message = ["The gate is ", {"type": "bold", "text": "lock"}, "ed.", {"type": "link", "text": "", "href": "x"}]
    assert row_text([message], [0]) == "The gate is locked."
    assert row_text([[{"role": "user", "text": "Hi"}, {"role": "bot", "text": "Hello"}]], [0]) == "Hi Hello"
