import csv
import io
import random

import pytest

from wordkin import InputError

STRAY = [['"Not again, he said', "bad"], ["The tea was cold", "bad"], ['A tiny 12"', "bad"], ["All fine", "good"]]


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("header", [[], [["text", "label"]]], ids=["no header", "header"])
@pytest.mark.parametrize("records", [STRAY, STRAY[:2], [['"Nice" they say', "bad"], *STRAY[1:]]])
def test_stray_quotes_merge_no_rows(rows, caplog, separator, header, records):
    records = [*records, ["Not bad at all", "good"], ["It broke in a day", "bad"]]
    content = "".join(separator.join(row) + "\n" for row in header + records)
    assert rows(content) == ["|".join(row) for row in records]
    assert "a quotation mark that encloses no cell" in caplog.text or separator == "\t"


@pytest.mark.parametrize("separator", "\t,;")
def test_whatever_a_csv_writer_quotes_is_read_back(rows, separator):
    chance = random.Random(0)
    for _ in range(30):
        texts = ["a" + "".join(chance.choices(["word", " ", '"', "\n", separator], k=6)) for _ in range(6)]
        records = [[str(number), text] for number, text in enumerate(texts)]
        csv.writer(saved := io.StringIO(), delimiter=separator).writerows([["id", "text"], *records])
        assert rows(saved.getvalue()) == ["|".join(row) for row in records]


def test_two_lines_that_may_be_one_row_need_a_choice(rows):
    content = 'text,label\n"Not again,bad\nA tiny 12",bad\nFine,good\n'
    with pytest.raises(InputError, match=r"line 2: .* --quotes for one, or --no-quotes"):
        rows(content)
    assert rows(content, quotes=True) == ["Not again,bad\nA tiny 12|bad", "Fine|good"]
    assert rows(content, quotes=False) == ['"Not again|bad', 'A tiny 12"|bad', "Fine|good"]


@pytest.mark.parametrize(
    "content", ['text\n"Not again\nA tiny 12"\nFine\n', 'text,label\n"No,bad\nA 12",bad\n"Yes, fine",good\n']
)
def test_lines_that_are_joined_in_doubt_are_named(rows, caplog, content):
    assert len(rows(content)) == 2
    assert "row 2: quotation marks make one cell of several lines" in caplog.text


def test_a_quote_escaped_with_a_backslash(rows):
    assert rows('id,text\n1,"a \\"big\\", red\nbox"\n2,tea\n') == ['1|a "big", red\nbox', "2|tea"]


@pytest.mark.parametrize("rest", ['"He said "no"\nand left"\n3,c\n', '"cut sho'])
def test_a_broken_cell_is_not_made_into_rows(rows, rest):
    with pytest.raises(InputError, match="line 3: a quoted cell is not closed"):
        rows(f'id,text\n1,"a, b"\n2,{rest}')


def test_stray_quotes_in_a_tsv_that_also_has_proper_ones(rows):
    assert rows('id\ttext\n1\t"No\n2\tb\n3\t12"\n4\t"a ""b"""\n') == ['1|"No', "2|b", '3|12"', '4|a "b"']
