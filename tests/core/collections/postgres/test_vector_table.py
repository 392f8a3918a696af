import numpy as np
import psycopg
import pytest
from fixtures.waiting import eventually

import wordkin
from wordkin.collections.postgres import hnsw, vector_table
from wordkin.collections.search import ranking

INDEXES = """
    SELECT indexrelid FROM pg_index JOIN pg_class ON oid = indexrelid JOIN pg_am ON pg_am.oid = relam
    WHERE indisvalid AND amname = 'hnsw'
"""


@pytest.fixture
def indexed(store, postgres, place, publish, tmp_path, monkeypatch):
    """Two far groups of one-word documents, most of which come after the index is built."""
    monkeypatch.setattr(vector_table, "SCANNED_UP_TO", 200)
    monkeypatch.setattr(hnsw, "_RETRY_SECONDS", 0)
    monkeypatch.setattr(ranking, "_READ_OUTRIGHT", 10)
    vectors = np.random.default_rng(0).normal(size=(1_000, 16)) + np.resize([3, -3], (1_000, 1))
    notes = store.create("notes", publish(tmp_path / "model", [f"w{n}" for n in range(1_000)], vectors))
    for start in range(0, 1_000, 125):
        notes.upsert({"id": n, "text": f"w{n}", "metadata": {"odd": n % 2}} for n in range(start, start + 125))
    eventually(lambda: postgres.execute(place, INDEXES))
    return notes


@pytest.mark.parametrize("only", [None, {"odd": 1}])
def test_the_index_gives_a_full_and_right_top_even_if_the_filter_is_far_away(indexed, monkeypatch, found, only):
    indexed.delete(range(0, 1_000, 3))
    for query in ("w2", "w500", "w998"):
        everything = found(indexed, query, mode="centroid", k=1_000, filter=only)
        assert len(everything) == (333 if only else 666)
        with monkeypatch.context() as exactly:
            exactly.setattr(ranking, "_READ_OUTRIGHT", 1_000)
            assert found(indexed, query, mode="centroid", k=20, filter=only) == everything[:20]


def test_no_write_waits_for_the_index_and_no_time_limit_stops_it(postgres, place, model, monkeypatch, found):
    monkeypatch.setattr(vector_table, "SCANNED_UP_TO", 2)
    with wordkin.open_store(place + "&options=-cstatement_timeout%3D1000") as store, psycopg.connect(place) as old:
        notes = store.create("notes", model)
        # Building waits for every older snapshot, which makes it as slow as we like.
        old.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        notes.upsert({"id": word, "text": word} for word in ("sea", "rust", "soup"))
        building = "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'CREATE INDEX%' AND now() - query_start > '1.2s'"
        eventually(lambda: postgres.execute(place, building))
        notes.upsert([{"id": "queen", "text": "queen"}])
        assert found(notes, "queen", mode="centroid", k=1) == ["queen"]
        old.rollback()
        eventually(lambda: postgres.execute(place, INDEXES))


def test_an_old_pgvector_never_vacuums_the_index_and_builds_it_anew_instead(indexed, postgres, place, monkeypatch):
    def options():
        indexed.search("w1", mode="centroid")
        return postgres.execute(place, "SELECT reloptions FROM pg_class WHERE relname = 'vectors_2'")[0][0]

    monkeypatch.setattr(hnsw, "SAFE_TO_VACUUM", [99])
    eventually(lambda: options() == ["vacuum_index_cleanup=off"])
    first = postgres.execute(place, INDEXES)
    indexed.delete(range(700))
    eventually(lambda: options() and postgres.execute(place, INDEXES) not in ([], first))
    monkeypatch.setattr(hnsw, "SAFE_TO_VACUUM", [0])
    eventually(lambda: options() is None)
