import contextlib
import random
import re
import sqlite3
import subprocess
import sys

import pytest
from fixtures.waiting import eventually

import wordkin
from wordkin import StoreError
from wordkin.collections.sqlite import database


def test_no_file_is_made_before_the_first_collection_and_then_only_its_owner_reads_it(store, place, model):
    assert store.collections() == []
    assert not place.exists()
    store.create("notes", model)
    assert sys.platform == "win32" or {file.stat().st_mode & 0o777 for file in place.parent.iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("CREATE TABLE theirs (x)", "another program's"),
        (f"PRAGMA application_id = {int.from_bytes(b'wkin')}; PRAGMA user_version = 99", "Upgrade wordkin"),
        (None, "not a collection store"),
    ],
)
def test_another_file_is_refused_and_left_as_it_was(place, script, cause):
    if script:
        with contextlib.closing(sqlite3.connect(place)) as connection:
            connection.executescript(script)
    else:
        place.write_text("my notes\n" * 100)
    before = place.read_bytes()
    with pytest.raises(StoreError, match=cause):
        wordkin.open_store(place)
    assert place.read_bytes() == before


def test_a_store_is_never_inside_a_model_folder(model_folder):
    with pytest.raises(StoreError, match="inside the model folder"):
        wordkin.open_store(model_folder / "deep" / "store.db")


def held_in(folder):
    return b"".join(file.read_bytes() for file in folder.iterdir())


def churn(notes):
    """Move so many rows between pages that overwriting the deleted ones leaves stray copies. Gives the live ids."""
    chance, live = random.Random(0), set()
    for batch in range(40):
        new = {f"card{batch}n{n}x": "sea " * chance.randrange(150) for n in range(100)}
        notes.upsert({"id": id, "text": f"{id} {text}", "metadata": {id: id}} for id, text in new.items())
        live |= new.keys()
        notes.delete(gone := chance.sample(sorted(live), 70))
        live -= set(gone)
    notes.upsert([{"id": "last", "text": "card0n0x0x"}, {"id": "kept", "text": "sea"}])
    notes.upsert([{"id": "last", "text": "sea"}])
    return live


def ids_in(folder):
    """In another process, since closing a file here would release this one's locks on it."""
    return set(subprocess.check_output(["grep", "-rahoE", "card[0-9]+n[0-9x]+x", folder], text=True).split())


def test_deleted_and_replaced_text_leaves_the_files_of_an_open_store_by_itself(place, model, monkeypatch):
    monkeypatch.setattr(database, "TIDY_SECONDS", 0.05)
    monkeypatch.setattr(database, "COMPACTED_BYTES_A_SECOND", 1e12)
    with wordkin.open_store(place) as store:
        live = churn(store.create("notes", model))
        eventually(lambda: ids_in(place.parent) == live)


def test_closing_leaves_no_deleted_text_even_just_after_a_compaction(place, model, monkeypatch):
    monkeypatch.setattr(database, "COMPACTED_BYTES_A_SECOND", 1)
    with wordkin.open_store(place) as store:
        notes = store.create("notes", model)
        notes.delete(notes.upsert(["sea"]))
    with wordkin.open_store(place) as store:
        live = churn(store.collection("notes", model))
    assert ids_in(place.parent) == live


def test_closing_leaves_no_text_of_a_dropped_collection(place, model):
    with wordkin.open_store(place) as store:
        store.create("notes", model).upsert(["4111111111111111 lanterns"])
        store.drop("notes")
    assert re.search(b"41111111|lantern", held_in(place.parent)) is None


def test_deleting_a_document_reads_only_its_own_rows(store, filled, documents, monkeypatch):
    counted = []

    def counting(*given, connect=sqlite3.connect, **named):
        connection = connect(*given, **named)
        connection.set_progress_handler(lambda: counted.append(1), 10)
        return connection

    monkeypatch.setattr(sqlite3, "connect", counting)
    store.close()
    filled.delete("d0")

    def steps(id):
        counted.clear()
        filled.delete(id)
        return len(counted)

    few = steps("d1")
    filled.upsert(document | {"id": f"{copy}{document['id']}"} for document in documents for copy in "abcdefghi")
    assert 0 < steps("d2") < 2 * few


def test_more_collections_need_no_more_tables(store, place, model):
    def tables():
        with contextlib.closing(sqlite3.connect(place)) as connection:
            return connection.execute("SELECT sql FROM sqlite_master").fetchall()

    store.create("first", model)
    before = tables()
    store.create("second", model).upsert(["sea"])
    assert tables() == before


def test_an_old_sqlite_is_named(store, model, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StoreError, match=r"needs SQLite 3\.32"):
        store.create("notes", model)
