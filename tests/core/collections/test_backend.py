import tracemalloc

import pytest

from wordkin import Document
from wordkin.collections.backend import ReadLimitError, read_limit


def test_a_page_of_long_documents_ends_early_and_none_is_lost(empty):
    lengths = {"e": 1, "d": 2_100_000, "c": 700_000, "b": 700_000, "a": 700_000}
    empty.upsert(Document(id, " " * length, {}) for id, length in lengths.items())
    pages = [empty.page(after) for after in ("", "b", "c", "d", "e")]
    assert ["".join(held.id for held in page.documents) for page in pages] == ["ab", "c", "d", "e", ""]
    assert [page.next for page in pages] == ["b", "c", "d", None, None]


def test_a_read_limit_counts_metadata_adds_up_and_ends_with_its_block(empty):
    empty.upsert([Document("a", "sea", {"note": "x" * 600})])
    with read_limit(1_000):
        assert len(empty.get_many(["a", "unknown"])) == 1
        with pytest.raises(ReadLimitError):
            empty.get_many(["a"])
    assert len(empty.get_many(["a"])) == 1


def test_refused_documents_are_not_read(empty):
    ids = empty.upsert(Document(str(n), " " * 500_000 + "sea", {}) for n in range(4))
    tracemalloc.start()
    try:
        with read_limit(1_000_000), pytest.raises(ReadLimitError):
            empty.get_many(ids)
        assert tracemalloc.get_traced_memory()[1] < 500_000
    finally:
        tracemalloc.stop()
