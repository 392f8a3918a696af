import gc
import threading
import warnings

import psycopg
import pytest

import wordkin
from wordkin import StoreError
from wordkin.errors import StoreTimeoutError


@pytest.fixture
def place(request, postgres):
    return postgres.lend(request)


def test_a_plain_user_is_told_what_to_ask_for_and_then_needs_no_more(postgres, place, model, found):
    postgres.execute(place, "CREATE USER plain")
    theirs = place.replace("admin@", "plain@")
    with pytest.raises(StoreError, match="a user who may create"):
        wordkin.open_store(theirs)
    postgres.execute(place, "CREATE SCHEMA wordkin AUTHORIZATION plain")
    with wordkin.open_store(theirs) as store:
        (notes := store.create("notes", model)).upsert([{"id": "a", "text": "sea"}])
        assert found(notes, "lake", mode="centroid") == ["a"]


def test_a_store_that_is_refused_leaves_nothing_running(postgres):
    before = set(threading.enumerate())
    with pytest.raises(StoreError) as refusal:
        wordkin.open_store(postgres.url("none", "admin"))
    assert set(threading.enumerate()) <= before, refusal.value


def test_a_store_that_is_never_closed_closes_its_connections(place):
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        assert wordkin.open_store(place).collections() == []
        gc.collect()
    assert not warned


def test_a_later_format_is_refused(postgres, place, store):
    postgres.execute(place, "UPDATE wordkin.format SET version = 99")
    with pytest.raises(StoreError, match=r"format 99.*Upgrade"):
        wordkin.open_store(place)


def test_dropping_leaves_no_table_behind(postgres, place, store, filled):
    store.drop("notes")
    tables = postgres.execute(place, "SELECT tablename FROM pg_tables WHERE schemaname = 'wordkin' ORDER BY 1")
    assert tables == [("collections",), ("embeddings",), ("format",), ("writes",)]


def test_a_schema_that_the_user_may_not_use_is_named(postgres, place, store):
    postgres.execute(place, "CREATE USER stranger")
    with pytest.raises(StoreError, match="permission denied for schema wordkin"):
        wordkin.open_store(place.replace("admin@", "stranger@"))


@pytest.mark.parametrize(
    ("database", "user", "fix"), [("none", "admin", "CREATE DATABASE"), ("postgres", "x", "log in")]
)
def test_a_refusal_is_no_outage(postgres, database, user, fix):
    with pytest.raises(StoreError, match=fix) as refusal:
        wordkin.open_store(postgres.url(database, user))
    assert type(refusal.value) is StoreError


def test_a_timeout_is_no_outage(place, filled):
    with wordkin.open_store(place + "&options=-cstatement_timeout%3D300") as store, psycopg.connect(place) as other:
        other.execute("SELECT FROM wordkin.collections FOR UPDATE")
        with pytest.raises(StoreTimeoutError, match="statement_timeout"):
            store.drop("notes")


@pytest.mark.parametrize("form", ["host={1} user=admin dbname={0} password=S", "postgresql://admin@{2}%2Fno,{2}/{0}"])
def test_what_libpq_takes_is_taken(place, filled, form):
    database, folder = place.partition("@/")[2].split("?host=")
    with wordkin.open_store(form.format(database, folder, folder.replace("/", "%2F"))) as store:
        assert len(store.collection("notes")) == len(filled)


def test_behind_a_pooler_nothing_is_left_on_the_connection(postgres, place, model, documents, found):
    settings = "SELECT name, setting FROM pg_settings WHERE name <> 'application_name' ORDER BY 1"
    with postgres.pooled(place) as pooled:
        before = postgres.execute(pooled, settings)
        with wordkin.open_store(pooled) as store:
            (notes := store.create("notes", model)).upsert([*documents, {"id": "q", "text": "queen"}])
            notes.delete("d1")
            assert found(notes, "queen", k=1) == ["q"]
            assert postgres.execute(pooled, settings) == before
            assert postgres.execute(pooled, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == [(0,)]
            postgres.execute(pooled, "CREATE TABLE theirs (x int)")
    assert postgres.execute(place, "SELECT schemaname FROM pg_tables WHERE tablename = 'theirs'") == [("public",)]


def test_behind_a_pooler_only_an_open_store_holds_up_a_restore(
    postgres, place, filled, store, tmp_path, monkeypatch, cli
):
    monkeypatch.setattr("wordkin.collections.postgres.PULSE_SECONDS", 0.2)
    monkeypatch.chdir(tmp_path)
    cli("backup", place, "--out", "backup.db")
    store.close()
    with postgres.pooled(place) as pooled:
        with wordkin.open_store(pooled) as replica:
            replica.collection("notes").delete("d1")
            assert "Stop every replica" in cli("restore", "backup.db", "--store", pooled, "--replace").err
        assert cli("restore", "backup.db", "--store", pooled, "--replace").status == 0
    assert len(filled) == 300
