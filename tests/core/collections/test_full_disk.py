"""A disk that is really full: a small file system of the test's own."""

import contextlib
import os
import subprocess

import pytest

import wordkin
from wordkin.errors import StoreFullError


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    if subprocess.run(f"mount -t tmpfs -o size=24m tmpfs {folder}", shell=True, capture_output=True).returncode:
        pytest.skip("Only a user who may mount a file system can test a full disk.")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def place(disk, monkeypatch):
    monkeypatch.setattr("wordkin.collections.sqlite.database._MOST_RESERVE", 1 << 20)
    return disk / "store.db"


def fill(disk):
    with contextlib.suppress(OSError), (disk / "filler").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4_096))


def load(collection, batches):
    for batch in batches:
        collection.upsert({"id": f"{batch}-{n}", "text": f"sea w{n} " * 50, "metadata": {"n": n}} for n in range(500))


def test_deleting_works_when_the_store_itself_has_filled_the_disk(store, empty):
    with pytest.raises(StoreFullError):
        load(empty, range(1_000))
    held = len(empty)
    assert empty.delete("0-0") == 1
    assert empty.delete(filter={"n": {"$gte": 100}}) == held * 4 // 5
    load(empty, ["again"])


def test_deleting_and_dropping_work_when_something_else_has(store, empty, disk):
    load(empty, range(6))
    store.close()
    fill(disk)
    assert empty.delete("0-0") == 1
    fill(disk)
    assert store.drop("notes") == 2_999


def test_a_backup_to_another_disk_and_word_queries_work_with_no_room_at_all(
    store, filled, disk, tmp_path, running, cli
):
    store.close()
    (disk / "store.db-reserve").unlink()
    fill(disk)
    cli("backup", disk / "store.db", "--out", tmp_path / "backup.db")
    with wordkin.open_store(tmp_path / "backup.db") as backup:
        assert len(backup.collection("notes")) == 300
    assert "is full" in cli("backup", tmp_path / "backup.db", "--out", disk / "backup.db").err
    assert not [name for name in os.listdir(disk) if "backup" in name]  # noqa: PTH208
    with running("serve", filled.model.stored.folder, "--store", disk / "store.db") as client:
        assert client.get("/v1/neighbors?word=sea").status_code == 200
