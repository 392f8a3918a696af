import re
import shutil
from pathlib import Path

import pytest
from fixtures.operator_day import Day

import wordkin
from wordkin import StoreError
from wordkin.collections.backups import back_up, restore


@pytest.fixture(autouse=True)
def _quick_pulse(monkeypatch):
    monkeypatch.setattr("wordkin.collections.postgres.PULSE_SECONDS", 0.2)


@pytest.fixture
def backup(filled, place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    back_up(place, file := tmp_path / "monday.db")
    return file


def contents(place):
    with wordkin.open_store(place) as store:
        return {info.name: list(store.collection(info.name)) for info in store.collections()}


def test_a_backup_is_a_whole_store_in_one_file_and_overwrites_nothing(backup, filled, place, model, tmp_path):
    assert list(tmp_path.iterdir()) == [backup]
    with wordkin.open_store(backup) as restored:
        assert list(restored.collection("notes")) == list(filled)
        assert restored.collection("notes", model).search("sea", mode="keyword") == filled.search("sea", mode="keyword")
    with pytest.raises(StoreError, match="exists already"):
        back_up(place, backup)
    with pytest.raises(StoreError, match="no store at"):
        back_up(tmp_path / "nothing.db", tmp_path / "other.db")


def test_no_backup_holds_deleted_or_replaced_text(empty, place, tmp_path):
    empty.upsert([{"id": "a", "text": "4111111111111111"}, {"id": "b", "text": "lanterns", "metadata": {"pin": "7xq"}}])
    empty.delete("a")
    empty.upsert([{"id": "b", "text": "still here"}])
    back_up(place, file := tmp_path / "later.db")
    assert re.findall(rb"41111111|lantern|7xq|still here", file.read_bytes()) == [b"still here"]


def test_a_store_of_format_1_is_backed_up_unchanged_and_restored(tmp_path):
    old = Path(shutil.copy(Path(__file__).parent / "sqlite/format-1.db", tmp_path))
    before = old.read_bytes()
    back_up(old, tmp_path / "new.db")
    restore(old, tmp_path / "restored.db")
    assert old.read_bytes() == before
    assert contents(tmp_path / "new.db") == contents(tmp_path / "restored.db") == contents(old) != {}


def test_restoring_needs_consent_and_a_store_at_rest_and_keeps_what_it_replaces(backup, store, filled, place, model):
    monday = contents(place)
    filled.delete(filter={"topic": 1})
    store.create("tuesday", model).upsert(["sea"])
    tuesday = contents(place)
    with pytest.raises(StoreError, match="add --replace"):
        restore(backup, place)
    with pytest.raises(StoreError, match=r"Stop (the server|every replica) first"):
        restore(backup, place, replace=True)
    assert contents(place) == tuesday
    store.close()
    kept = restore(backup, place, replace=True)
    assert (contents(place), contents(kept)) == (monday, tuesday)


@pytest.mark.parametrize(
    "harm",
    [
        lambda whole: whole[:-4_096],
        lambda whole: whole.replace(b"sushi", b"sashi", 1),
        lambda _: b"",
        lambda _: b"x" * 999,
    ],
)
def test_a_damaged_backup_replaces_nothing(backup, store, place, harm):
    before = contents(place)
    store.close()
    backup.write_bytes(harm(backup.read_bytes()))
    with pytest.raises(StoreError, match=r"monday\.db .*(damaged|not a collection store)"):
        restore(backup, place, replace=True)
    assert contents(place) == before


def test_an_operators_day_loses_nothing_that_was_acknowledged(place, tmp_path):
    assert Day(place, tmp_path, seed=0).run(kills=10)["kill"] == 10
