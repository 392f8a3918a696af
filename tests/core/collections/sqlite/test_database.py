import contextlib
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import wordkin
from wordkin import StoreError
from wordkin.collections.sqlite.backup import back_up
from wordkin.collections.store import place_beside


def test_no_file_is_made_before_the_first_collection_and_then_only_its_owner_reads_it(store, place, model):
    assert store.collections() == []
    assert not place.exists()
    store.create("notes", model)
    assert sys.platform == "win32" or {file.stat().st_mode & 0o777 for file in place.parent.iterdir()} == {0o600}


def test_many_may_create_one_store_at_once(place, model):
    def create(n):
        with wordkin.open_store(place) as store:
            store.create("notes", model).upsert([{"id": n, "text": "sea"}])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(create, range(8)))
    with wordkin.open_store(place) as store:
        assert len(store.collection("notes")) == 8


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


def test_the_default_place_is_beside_a_model_and_survives_reordering_them(tmp_path):
    assert place_beside([tmp_path / "a", tmp_path / "b"]) == tmp_path / "a.collections.db"
    (tmp_path / "a.collections.db").touch()
    assert place_beside([tmp_path / "b", tmp_path / "a"]) == tmp_path / "a.collections.db"


def test_a_backup_is_a_whole_store_in_one_file_and_overwrites_nothing(filled, place, model, tmp_path):
    back_up(place, copy := tmp_path / "copy.db")
    assert [file.name for file in tmp_path.glob("*copy*")] == ["copy.db"]
    with wordkin.open_store(copy) as restored:
        assert list(restored.collection("notes")) == list(filled)
        assert restored.collection("notes", model).search("sea rust") == filled.search("sea rust")
    with pytest.raises(StoreError, match="exists already"):
        back_up(copy, place)
    with pytest.raises(StoreError, match="no store at"):
        back_up(tmp_path / "nothing.db", tmp_path / "other.db")
