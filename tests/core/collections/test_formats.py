"""Stores that releases wrote. They must open for ever, so they are never regenerated."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fixtures.postgres import missing

import wordkin
from wordkin import Document

HERE = Path(__file__).parent
EARLIER = ["sqlite/format-1.db", "sqlite/format-2.db", "postgres/format-1.sql"]
KILLED = """
import importlib, itertools, os, sys, wordkin
module = "postgres" if "://" in sys.argv[1] else "sqlite.connections"
Sql, count = importlib.import_module(f"wordkin.collections.{module}").Sql, itertools.count(1)
run = Sql.run
Sql.run = lambda *given: os._exit(9) if next(count) == int(sys.argv[2]) else run(*given)
wordkin.open_store(sys.argv[1])
"""


@pytest.fixture
def place(tmp_path, request):
    if request.param.endswith(".db"):
        return shutil.copy(HERE / request.param, tmp_path)
    postgres = request.getfixturevalue("postgres")
    if not postgres.execute(postgres.url("postgres"), "SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
        missing("This PostgreSQL has no pgvector, which a store in format 1 needs.")
    postgres.execute(url := postgres.new_database(), (HERE / request.param).read_text())
    return url


@pytest.mark.parametrize("place", [*EARLIER, "sqlite/format-3.db", "postgres/format-2.sql"], indirect=True)
def test_a_released_store_opens_whole(place, found):
    assert_whole(place, found)


@pytest.mark.parametrize("place", EARLIER, indirect=True)
def test_a_store_is_whole_after_kills_all_through_its_conversion(place, found):
    for statements in (3, 9, 20, 27):
        done = subprocess.run([sys.executable, "-c", KILLED, place, str(statements)], check=False)
        assert done.returncode in ((9,) if statements < 10 else (0, 9))
    assert_whole(place, found)


def assert_whole(place, found):
    model = wordkin.load(HERE.parent / "folder" / "format-1")
    first, second = model.vocabulary.words(2)
    with wordkin.open_store(place) as store:
        collection = store.collection("notes", model)
        assert collection.info().status == "ready"
        assert list(collection) == [
            Document("a", f"{first} lanterns", {"year": 1961, "tags": ["x", True]}),
            Document("b", second, {}),
        ]
        assert found(collection, "lantern", mode="keyword", filter={"tags": True}) == ["a"]
        assert found(collection, "lantérns", contains=f"{first} lanterns") == ["a"]
        assert store.lagging({collection.info().model: model}) == []
        assert found(collection, second, mode="centroid") == ["b", "a"]
        collection.upsert([{"id": "a", "text": "replaced"}])
        assert found(collection, "lantern", mode="keyword") == []
