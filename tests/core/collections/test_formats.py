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
import itertools, os, sqlite3, sys
from wordkin import open_store

place, statements = sys.argv[1], itertools.count(1)

def die_in_time(*_):
    if next(statements) == fatal:
        os._exit(9)

if "://" in place:
    import psycopg
    execute = psycopg.Connection.execute
    psycopg.Connection.execute = lambda *given, **named: die_in_time() or execute(*given, **named)
else:
    def traced(*given, connect=sqlite3.connect, **named):
        connection = connect(*given, **named)
        connection.set_trace_callback(die_in_time)
        return connection
    sqlite3.connect = traced

for kills, fatal in enumerate(itertools.count(1, 4)):
    if not os.fork():
        open_store(place)
        os._exit(0)
    if (status := os.waitstatus_to_exitcode(os.wait()[1])) != 9:
        print(kills)
        sys.exit(status)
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
    """Each try is killed four statements later than the last, until one gets through."""
    assert int(subprocess.check_output([sys.executable, "-c", KILLED, place])) >= 5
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
