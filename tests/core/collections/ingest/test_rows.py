import datetime

import openpyxl
import pytest

import wordkin
from wordkin import Document, InputError
from wordkin.records.options import ReadingOptions

CSV = "id,text,year,zip,stars,ok,secret\n1,the sea,1990,02134,4.5,true,x\n2,a lake,2001,10001,,FALSE,y\n"
COLUMNS = ["year", "zip", "stars", "ok"]
EXPECTED = [
    Document("1", "the sea", {"year": 1990, "zip": "02134", "stars": 4.5, "ok": True}),
    Document("2", "a lake", {"year": 2001, "zip": "10001", "ok": False}),
]


@pytest.fixture
def read(tmp_path, model):
    """The documents of a file in a new collection, less what says where they came from."""

    def read(content, name="file.csv", **options):
        if content is not None:
            (tmp_path / name).write_text(content, newline="")
        with wordkin.open_store(tmp_path / "store.db") as store:
            (collection := store.create("read", model)).add(tmp_path / name, **options)
            documents = list(collection)
            store.drop("read")
        for document in documents:
            assert (document.metadata.pop("source"), document.metadata.pop("row_of").split()[1]) == (name, name)
        return documents

    return read


@pytest.fixture
def add(empty, tmp_path):
    def add(content, name="a.csv", **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
        added = empty.add(tmp_path / name, **options)
        return added.new, added.changed, added.unchanged, added.removed

    return add


def texts(collection):
    return sorted(document.text for document in collection)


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
    assert read(None, "file.xlsx", id_column="id", metadata=["day"])[0].metadata == {"day": "2020-02-03"}


def test_equal_answers_each_count_and_keep_their_ids_in_any_order(read):
    first, second = read("Fine\nlake\nFine\n", "a.txt"), read("Fine\nFine\nriver\nFine\nlake\n", "b.txt")
    assert len({document.id for document in second}) == 5
    assert {document.id for document in first} < {document.id for document in second}


def test_a_row_keeps_its_id_whatever_is_kept_of_it_and_whatever_type_its_column_takes(read):
    rows = "text,zip\nthe sea,10001\nthe sea,10002\n"
    ids = [document.id for document in read(rows)]
    assert "9c8956089be2e5829433b73b-1" in ids
    assert [document.id for document in read(rows, metadata=["zip"])] == ids
    assert {document.id for document in read(rows + "a lake,02134\n", metadata=["zip"])} > set(ids)
    assert read('{"zip": 10002, "text": "the sea"}', "file.jsonl")[0].id in ids


def test_two_text_columns_of_one_row_are_two_documents(read):
    first, second = (read("a,b\nsea,lake\n", reading=ReadingOptions(text_column=[name], header=True)) for name in "ab")
    assert first[0].id != second[0].id


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,text\n1,sea\n2,lake\n1,river\n", "record 3: .*id '1' with another text"),
        ("id,text,by\n1,sea,ann\n,,bo\n2,lake,cy\n1,river,di\n", "record 4: .*id '1' with another text"),
        ("id,text\n1,sea\n,lake\n", "record 2: It has no id"),
        ("id,text\n", "holds no text"),
        ("key,text\n1,sea\n", "no column 'id'"),
    ],
)
def test_a_fault_anywhere_in_the_file_is_named(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, id_column="id")


def test_json_keeps_its_own_types(read):
    [document] = read('{"text": "sea", "sku": "12", "tags": [" a", 1]}', "file.jsonl", metadata=["sku", "tags"])
    assert document.metadata == {"sku": "12", "tags": [" a", 1]}


@pytest.mark.parametrize("id_column", [None, "id"])
@pytest.mark.parametrize("split", [None, "passages"])
def test_rows_that_have_left_a_file_stop_the_command_until_it_is_told(add, empty, id_column, split):
    options = {"id_column": id_column, "split": split}
    add("id,text\n1,sea\n2,call 555 0100\n", **options)
    with pytest.raises(InputError, match=r"a\.csv no longer holds 1 .*--prune.*--keep"):
        add("id,text\n1,sea\n3,call us\n", **options)
    assert texts(empty) == ["call 555 0100", "sea"]
    assert (add("id,text\n1,sea\n3,call us\n", keep=True, **options), len(empty)) == ((1, 0, 1, 0), 3)
    assert (add("id,text\n1,sea\n3,call us\n", prune=True, **options), texts(empty)) == (
        (0, 0, 2, 1),
        ["call us", "sea"],
    )


def test_a_changed_row_replaces_itself_and_is_counted_so(add, empty, tmp_path):
    assert add("id,text\n1,sea\n2,lake\n", id_column="id") == (2, 0, 0, 0)
    assert add("id,text\n1,sea\n2,pond\n3,bay\n", id_column="id") == (1, 1, 1, 0)
    (tmp_path / "b.csv").write_text("id,text\n1,rice\n2,soup\n")
    assert empty.add(tmp_path / "b.csv", id_column="id").replaced == {"a.csv": 2}
    assert [(file.source, file.documents) for file in empty.files()] == [("a.csv", 1), ("b.csv", 2)]


@pytest.mark.parametrize("wider", ["by,text,n\nann,sea,1\nbo,sea,2\n", "text,n,a,b\nsea,1,3,4\nsea,2,5,\n"])
def test_a_new_column_doubles_no_row(add, empty, wider):
    add("text,n\nsea,1\nsea,2\n")
    ids = [document.id for document in empty]
    assert add(wider) == add(wider) == (0, 0, 2, 0)
    assert (add(wider, metadata=["n"]), [document.id for document in empty]) == ((0, 2, 0, 0), ids)


def test_equal_rows_of_two_files_are_two_rows(add, empty, tmp_path):
    assert add("text\nFine\n", "in/a.csv") == (1, 0, 0, 0)
    assert add("text\nFine\nFine\n", "in/b.csv") == (2, 0, 0, 0)
    assert (empty.add(tmp_path / "in").unchanged, len(empty)) == (3, 3)
    (tmp_path / "in/a.csv").unlink()
    assert (empty.add(tmp_path / "in").gone, len(empty)) == (["a.csv"], 3)
    assert empty.add(tmp_path / "in", prune=True).removed == 1
    assert [document.metadata["source"] for document in empty] == ["b.csv", "b.csv"]


def test_a_table_that_has_moved_is_known_by_its_name_and_rows(add, empty):
    add("text\nsea\nlake\nbay\n", "old/a.csv")
    assert add("text\nsea\nlake\nbay\npond\n", "new/a.csv") == (1, 0, 3, 0)
    assert add("text\nsea\nrice\n", "other/a.csv") == (2, 0, 0, 0)
    assert sorted(file.documents for file in empty.files()) == [2, 4]


@pytest.mark.parametrize("name", ["in/a.csv", "in/a.txt"])
def test_rows_stored_before_they_knew_their_file_are_taken_over(add, empty, tmp_path, name):
    content = "text\n" * name.endswith("csv") + "Fine\nFine\nsea\n"
    add(content, name)
    empty.upsert([Document(one.id, one.text) for one in empty])
    assert (empty.files(), empty.add(tmp_path / "in").unchanged, len(empty)) == ([], 3, 3)
    with pytest.raises(InputError, match="--prune"):
        add(content.replace("sea", "lake"), name)


def test_a_styled_message_keeps_the_id_that_its_row_had(read):
    [document] = read('[{"text": ["a ", {"type": "bold", "text": "lake"}]}]', "file.json")
    assert (document.text, document.id) == ("a lake", read('[{"text": "a  bold lake"}]', "file.json")[0].id)


def test_a_column_named_source_is_the_users(add, empty):
    assert add("text,source\nsea,web\n", metadata=["source"]) == (1, 0, 0, 0)
    assert add("text,source\nsea,web\n", metadata=["source"]) == (0, 0, 1, 0)
    assert ([one.metadata["source"] for one in empty], empty.files()[0].source) == (["web"], "a.csv")
