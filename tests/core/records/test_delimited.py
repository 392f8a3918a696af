import csv
import gzip
import io
import random

import pytest

from wordkin import InputError

HEADER = ["id", "review", "stars"]
ROWS = [["007", 'Good, but "slow"; very\nslow indeed', "3,5"], ["8", "NA", "1"], ["9", "null", ""], ["10", "007", "2"]]
ROWS += [["11", "It came late, and then it broke in two", "1"], ["12", "Would buy this one again and again", "5"]]
TEXTS = [" ".join(row[1].split()) for row in ROWS]


def saved(rows=(HEADER, *ROWS), **dialect):
    csv.writer(buffer := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows(rows)
    return buffer.getvalue()


WAYS = {
    "clean": saved(),
    "semicolons": saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "pipes": saved(delimiter="|"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "windows": "\ufeff" + saved().replace("\n", "\r\n"),
    "excel hint": "sep=;\n" + saved(delimiter=";"),
    "header case": saved([["ID", " Review ", "STARS"], *ROWS]),
    "empty rows": saved([[], ["", "", ""], HEADER, [], *ROWS, ["", "", ""]]),
    "title": "Reviews, spring\n\n" + saved(delimiter=";"),
    "padded title": saved([["Review export", "", ""], ["Made:", "2024-01-01", ""], HEADER, *ROWS]),
    "unnamed index": saved([["", *HEADER[1:]], *ROWS]),
    "trailing separators": saved([[*row, ""] for row in (HEADER, *ROWS)]),
    "joined files": saved([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "one column": saved([row[1:2] for row in (HEADER, *ROWS)]),
    "one column, title": "Spring export\n\n" + saved([row[1:2] for row in (HEADER, *ROWS)]),
    "gzip": gzip.compress(saved().encode()),
}


@pytest.mark.parametrize("columns", [(), ("review",)], ids=["inferred", "named"])
@pytest.mark.parametrize("way", WAYS)
def test_a_table_reads_the_same_however_it_was_saved(passages, way, columns):
    assert passages("reviews.CSV.gz" if way == "gzip" else "reviews.csv", WAYS[way], *columns) == TEXTS


def test_a_table_with_no_header_loses_no_row(passages):
    assert passages("a.csv", saved(ROWS)) == passages("a.csv", None, "2") == TEXTS
    assert passages("a.csv", "red\ngreen\n", header=False) == ["red", "green"]


def test_a_surveys_long_question_is_a_header(passages):
    question = "What did you like most about the course this year?"
    assert passages("a.csv", f"Name,{question}\nA,the labs were fun\nB,all of the talks\n") == [
        "the labs were fun",
        "all of the talks",
    ]


def test_a_long_name_is_a_header_beside_a_name_over_numbers(passages):
    content = "no,Please describe your visit in a few words\n1,it went very well\n2,too long a wait\n"
    assert passages("a.csv", content) == ["it went very well", "too long a wait"]


def test_one_column_keeps_its_unquoted_commas(passages):
    assert passages("a.csv", "Notes from May\ntext\nwell, yes\nwell, no\n") == ["well, yes", "well, no"]


def test_a_tsv_that_quotes_nothing_keeps_its_quotation_marks(passages):
    texts = ['"Hello there, you', 'said "no" to it', '"Quoted" and then more', '"open to the end']
    assert passages("a.tsv", "".join(f"ham\t{text}\n" for text in texts)) == texts


def test_several_columns_are_separate_passages(passages):
    content = "title,body\nthe first title,the first body\n"
    assert passages("a.csv", content, "BODY", "title") == ["the first body", "the first title"]


def test_naming_a_column_makes_any_file_a_table(passages):
    assert passages("export.txt", saved(delimiter="\t").encode("utf-16"), "review", encoding="utf-16") == TEXTS


def test_a_very_long_cell(passages):
    assert passages("a.csv", f'id,text\n1,"{"word " * 300_000}"\n2,end\n') == [" ".join(["word"] * 300_000), "end"]


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("title,body\nthe first title,the first body\n", (), "--text-column from: 'title', 'body'"),
        (saved(), ("reveiw",), "no column 'reveiw'.*'id', 'review', 'stars'"),
        ("text,text\na,b\n", (), "Give --text-column 1 or 2"),
        ("id,text\n1,fine\n2,oh, dear\n", (), "line 3: 3 cells in 2 columns"),
        ('id,text\n1,"two\nlines"\n2,"never closed\nand cut', (), "line 4: a quoted cell is not closed"),
        ("id,text\n1,café\n".encode("cp1252"), (), r"a\.csv is not utf-8.*--encoding"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(passages, content, columns, message):
    with pytest.raises(InputError, match=message):
        passages("a.csv", content, *columns)


def test_one_column_with_no_header_keeps_its_unquoted_commas(passages):
    texts = ["Nice, and fast", "Great product", "Slow, loud", "Cheap, but weak"]
    assert passages("a.csv", "\n".join(texts)) == texts


def test_r_writes_no_name_over_the_numbers_of_its_rows(passages):
    assert passages("a.tsv", '"text"\t"label"\n"1"\t"sea"\t"a"\n"2"\t"rice"\t"b"\n') == ["sea", "rice"]


def test_a_row_of_one_cell_is_named(rows, caplog):
    assert rows("id,text\n1,sea\n2,tea\nPrinted on Monday\n")[-1] == "Printed on Monday|"
    assert "row 4: only the first of 2 cells" in caplog.text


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
