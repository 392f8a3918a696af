import re
import shutil
from pathlib import Path

import pytest
from fixtures.operator_day import Day

import wordkin


@pytest.fixture(autouse=True)
def _quick_pulse(monkeypatch):
    monkeypatch.setattr("wordkin.collections.postgres.PULSE_SECONDS", 0.2)


@pytest.fixture
def place(request, new_place):
    return new_place(request)


@pytest.fixture
def backup(filled, place, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    assert cli("backup", place, "--out", "monday.db").status == 0
    return tmp_path / "monday.db"


def contents(place):
    with wordkin.open_store(place) as store:
        return {info.name: list(store.collection(info.name)) for info in store.collections()}


def test_a_backup_is_a_whole_store_in_one_file_and_overwrites_nothing(backup, filled, place, model, tmp_path, cli):
    assert list(tmp_path.iterdir()) == [backup]
    with wordkin.open_store(backup) as restored:
        assert list(restored.collection("notes")) == list(filled)
        assert restored.collection("notes", model).search("sea", mode="keyword") == filled.search("sea", mode="keyword")
    assert "exists already" in cli("backup", place, "--out", backup).err
    assert "no store at" in cli("backup", "nothing.db", "--out", "other.db").err


def test_no_backup_holds_deleted_or_replaced_text(empty, place, tmp_path, cli):
    empty.upsert([{"id": "a", "text": "4111111111111111"}, {"id": "b", "text": "lanterns", "metadata": {"pin": "7xq"}}])
    empty.delete("a")
    empty.upsert([{"id": "b", "text": "still here"}])
    cli("backup", place, "--out", file := tmp_path / "later.db")
    assert re.findall(rb"41111111|lantern|7xq|still here", file.read_bytes()) == [b"still here"]


def test_a_store_of_format_1_is_backed_up_unchanged_and_restored(tmp_path, cli):
    old = Path(shutil.copy(Path(__file__).parent / "sqlite/format-1.db", tmp_path))
    before = old.read_bytes()
    cli("backup", old, "--out", tmp_path / "new.db")
    cli("restore", old, "--store", tmp_path / "restored.db")
    assert old.read_bytes() == before
    assert contents(tmp_path / "new.db") == contents(tmp_path / "restored.db") == contents(old) != {}


def test_restoring_needs_consent_and_a_store_at_rest_and_keeps_what_it_replaces(
    backup, store, filled, place, model, cli
):
    monday = contents(place)
    filled.delete(filter={"topic": 1})
    store.create("tuesday", model).upsert(["sea"])
    tuesday = contents(place)
    assert "add --replace" in cli("restore", backup, "--store", place).err
    assert re.search("Stop (the server|every replica) first", cli("restore", backup, "--store", place, "--replace").err)
    assert contents(place) == tuesday
    store.close()
    kept = re.search(r"\S+replaced-[\w-]+(\.db)?", cli("restore", backup, "--store", place, "--replace").out)[0]
    assert (contents(place), contents(kept)) == (monday, tuesday)


def test_a_damaged_backup_replaces_nothing(backup, store, place, cli):
    before = contents(place)
    store.close()
    whole = backup.read_bytes()
    for harmed in (whole[:-4_096], whole.replace(b"sushi", b"sashi", 1), b"", b"x" * 999):
        backup.write_bytes(harmed)
        refusal = cli("restore", backup, "--store", place, "--replace").err
        assert re.search(r"monday\.db .*(damaged|not a collection store)", refusal)
        assert contents(place) == before


def test_an_operators_day_loses_nothing_that_was_acknowledged(place, tmp_path):
    assert Day(place, tmp_path, seed=0).run(kills=10)["kill"] == 10
