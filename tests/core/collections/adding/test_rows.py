import datetime
from types import SimpleNamespace

import openpyxl
import pytest

from wordkin import Document, InputError
from wordkin.collections.adding.addition import AddOptions, reading_input
from wordkin.records.options import ReadingOptions

CSV = "id,text,year,zip,stars,ok,secret\n1,the sea,1990,02134,4.5,true,x\n2,a lake,2001,10001,,FALSE,y\n"
COLUMNS = ["year", "zip", "stars", "ok"]
EXPECTED = [
    Document("1", "the sea", {"year": 1990, "zip": "02134", "stars": 4.5, "ok": True}),
    Document("2", "a lake", {"year": 2001, "zip": "10001", "ok": False}),
]


@pytest.fixture
def read(tmp_path):
    def read(content, name="file.csv", **options):
        if content is not None:
            (tmp_path / name).write_text(content, newline="")
        sent = []
        with reading_input(tmp_path / name, AddOptions(**options), ()) as addition:
            addition.send(SimpleNamespace(upsert=lambda batch, split: sent.extend(batch)))
        return sent

    return read


@pytest.mark.parametrize(
    "content", [CSV, "Export\n\n" + CSV.replace(",", ";").replace("\n", "\r\n").replace("year", "YEAR")]
)
def test_only_named_columns_are_kept_and_numbers_become_numbers(read, content):
    assert repr(read(content, id_column="id", metadata=COLUMNS)) == repr(EXPECTED)


def test_a_workbook_gives_what_its_csv_gives(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", "text", *COLUMNS, "day"])
    book.active.append([1, "the sea", 1990.0, "02134", 4.5, True, datetime.date(2020, 2, 3)])
    book.active.append([2, "a lake", 2001, "10001", None, False, None])
    book.save(tmp_path / "file.xlsx")
    assert repr(read(None, "file.xlsx", id_column="id", metadata=COLUMNS)) == repr(EXPECTED)
    assert read(None, "file.xlsx", metadata=["day"])[0].metadata == {"day": "2020-02-03"}


def test_equal_answers_each_count_and_keep_their_ids_in_any_order(read):
    first, second = read("Fine\nlake\nFine\n", "a.txt"), read("Fine\nFine\nriver\nFine\nlake\n", "b.txt")
    assert len({document.id for document in second}) == 5
    assert {document.id for document in first} < {document.id for document in second}


def test_a_row_keeps_its_id_whatever_is_kept_of_it_and_whatever_type_its_column_takes(read):
    rows = "text,zip\nthe sea,10001\nthe sea,10002\n"
    ids = [document.id for document in read(rows)]
    assert ids[0] == "9c8956089be2e5829433b73b-1"
    assert [document.id for document in read(rows, metadata=["zip"])] == ids
    assert [document.id for document in read(rows + "a lake,02134\n", metadata=["zip"])][:2] == ids
    assert read('{"zip": 10002, "text": "the sea"}', "file.jsonl")[0].id == ids[1]


def test_two_text_columns_of_one_row_are_two_documents(read):
    first, second = (read("a,b\nsea,lake\n", reading=ReadingOptions(text_column=[name], header=True)) for name in "ab")
    assert first[0].id != second[0].id


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,text\n1,sea\n2,lake\n1,river\n", "record 3: .*id '1' with another text"),
        ("id,text\n1,sea\n,lake\n", "record 2: It has no id"),
        ("id,text\n", "holds no text"),
        ("key,text\n1,sea\n", "no column 'id'"),
    ],
)
def test_a_fault_anywhere_in_the_file_is_named(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, id_column="id")


@pytest.mark.parametrize(
    ("cells", "values", "warned"),
    [
        (["4,5", "-2.0", "1.5E+03", "４"], [4.5, -2, 1500, 4], False),
        (["1", "2", "3", "n/a", "1,234"], [1, 2, 3, "n/a", "1,234"], True),
        (["7", "red", "12e3"], ["7", "red", "12e3"], False),
        (["7", "8", "4111111111111111"], ["7", "8", "4111111111111111"], False),
    ],
)
def test_a_column_that_is_mostly_numbers_is_read_as_numbers(read, caplog, cells, values, warned):
    content = "text;value\n" + "".join(f"sea;{cell}\n" for cell in cells)
    assert repr([document.metadata["value"] for document in read(content, metadata=["value"])]) == repr(values)
    assert ("2 cells of 'value' stay text, such as 'n/a'" in caplog.text) == warned


def test_json_keeps_its_own_types(read):
    [document] = read('{"text": "sea", "sku": "12", "tags": [" a", 1]}', "file.jsonl", metadata=["sku", "tags"])
    assert document.metadata == {"sku": "12", "tags": [" a", 1]}
