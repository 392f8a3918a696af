import numpy as np
import pytest

from wordkin.collections import ranking
from wordkin.collections.postgres import vector_table


@pytest.fixture
def indexed(store, publish, tmp_path, monkeypatch):
    """Two far groups of one-word documents, most of which come after the index is built."""
    monkeypatch.setattr(vector_table, "SCANNED_UP_TO", 200)
    monkeypatch.setattr(ranking, "_READ_OUTRIGHT", 10)
    vectors = np.random.default_rng(0).normal(size=(1_000, 16)) + np.resize([3, -3], (1_000, 1))
    notes = store.create("notes", publish(tmp_path / "model", [f"w{n}" for n in range(1_000)], vectors))
    for start in range(0, 1_000, 125):
        notes.upsert({"id": n, "text": f"w{n}", "metadata": {"odd": n % 2}} for n in range(start, start + 125))
    return notes


@pytest.mark.parametrize("only", [None, {"odd": 1}])
def test_the_index_gives_a_full_and_right_top_even_if_the_filter_is_far_away(indexed, postgres, place, found, only):
    assert postgres.execute(place, "SELECT count(*) FROM pg_indexes WHERE indexdef LIKE '%hnsw%'") == [(1,)]
    indexed.delete(range(0, 1_000, 3))
    for query in ("w2", "w500", "w998"):
        everything = found(indexed, query, mode="centroid", k=1_000, filter=only)
        assert len(everything) == (333 if only else 666)
        assert found(indexed, query, mode="centroid", k=20, filter=only) == everything[:20]
