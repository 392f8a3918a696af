import io
import sys
from unittest.mock import Mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wordkin import InputError, WordkinError
from wordkin.collections.ingest.sync import AddOptions, Sync
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_file


@pytest.fixture
def file(tmp_path):
    reviews = [{"body": f"review number\n{n} is here"} for n in range(3_000)] + [None]
    columns = {"id": range(3_001), "embedding": [[0.5]] * 3_001, "review": reviews}
    pq.write_table(pa.table(columns), tmp_path / "part-0", row_group_size=700)
    return tmp_path / "part-0"


def test_reads_every_row_group_and_nested_columns(passages, file):
    assert passages(file.name) == [f"review number {n} is here" for n in range(3_000)]


def test_a_cut_file_is_named(passages, file):
    with pytest.raises(InputError, match=r"Cannot read .*cut\.parquet"):
        passages("cut.parquet", file.read_bytes()[:-20])


def test_without_pyarrow_says_what_to_install(passages, file, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(WordkinError, match=r'pip install "\.\[parquet\]"'):
        passages(file.name)


def test_an_unused_column_is_not_decoded(passages, tmp_path):
    pq.write_table(pa.table({"notes": ["a", "b"], "text": ["sea", "rice"]}), file := tmp_path / "a.parquet")
    notes = pq.read_metadata(file).row_group(0).column(0)
    with file.open("r+b") as raw:
        raw.seek(notes.data_page_offset)
        raw.write(b"\xff" * 20)
    assert passages(file.name) == ["sea", "rice"]
    with pytest.raises(InputError, match="damaged"):
        passages(file.name, None, "notes")


def test_columns_that_share_a_name_go_by_number(passages, tmp_path):
    pq.write_table(pa.table([[b"\0"], ["one"], ["two"], ["three"]], ["a", "a", "b", "a"]), tmp_path / "a.parquet")
    assert passages("a.parquet", None, "3", "2") == ["three", "two"]
    assert passages("a.parquet", None, "1") == ["one"]


def test_times_in_nanoseconds_are_kept_as_metadata(tmp_path):
    columns = {
        "text": ["a", "b", "c", "d"],
        "at": pa.array([1_500_000_007, -1, 10**9, None], pa.timestamp("ns", "+01:00")),
        "clock": pa.array([1_001] * 4, pa.time64("ns")),
        "took": pa.array([1_001] * 4, pa.duration("ns")),
        "edits": pa.array([[1_001]] * 4, pa.list_(pa.timestamp("ns"))),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    sync = Sync(None, AddOptions(metadata=list(columns)[1:]), io.BytesIO())
    sync.read(tmp_path / "a.parquet")
    *found, last = ({key: one.metadata[key] for key in columns if key in one.metadata} for one in sync.outbox)
    assert [metadata["at"] for metadata in found] == [
        "1970-01-01T01:00:01.500000007+01:00",
        "1970-01-01T00:59:59.999999999+01:00",
        "1970-01-01T01:00:01+01:00",
    ]
    assert last == {"clock": "00:00:00.000001", "took": "0:00:00.000001", "edits": ["1970-01-01T00:00:00.000001"]}


def test_times_in_nanoseconds_order_events(passages, tmp_path):
    times = pa.array([1_700_000_000 * 10**9 + n for n in (2_000_001, 1, 1_000_000)], pa.timestamp("ns"))
    pq.write_table(pa.table({"user": [1] * 3, "item": ["c", "a", "b"], "at": times}), tmp_path / "a.parquet")
    assert passages("a.parquet", user_column="user", item_column="item", time_column="at") == ["a b c"]


def test_running_out_of_memory_is_not_called_damage(passages, file, monkeypatch):
    monkeypatch.setattr(pq.ParquetFile, "iter_batches", Mock(side_effect=pa.ArrowMemoryError))
    with pytest.raises(MemoryError):
        passages(file.name)


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary(), pa.dictionary(pa.int32(), pa.binary())], ids=str)
def test_strings_stored_as_binary_are_text_and_images_are_not(rows, tmp_path, kind):
    columns = {
        "photo": pa.array([b"\x89PNG\r\n\x1a\n\0\0"] * 101, kind),
        "body": pa.array([None] * 100 + ["café".encode()], kind),
        "tags": [[b"a", b"b"]] * 101,
    }
    pq.write_table(pa.table(columns), file := tmp_path / "a.parquet")
    assert rows(file.read_bytes(), file.name) == ["|a b"] * 100 + ["café|a b"]


def test_binary_strings_in_another_encoding_are_named(passages, tmp_path):
    pq.write_table(pa.table({"text": ["the café is shut".encode("cp1252")]}), tmp_path / "a.parquet")
    assert passages("a.parquet", encoding="cp1252") == ["the café is shut"]
    with pytest.raises(InputError, match=r"Column 'text' .* --encoding"):
        passages("a.parquet")


def test_all_columns_can_be_asked_for(file):
    for table in read_file(file, ReadingOptions()):
        table.text_columns([])
        table.choose_all()
        assert list(table.rows)[1] == (1, "review number\n1 is here")
