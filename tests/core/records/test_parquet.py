import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wordkin import InputError, WordkinError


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
    with pytest.raises(WordkinError, match="pip install pyarrow"):
        passages(file.name)
