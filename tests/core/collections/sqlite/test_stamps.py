import contextlib
import re
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest

import wordkin
from wordkin import StoreError

FORMAT_1 = Path(__file__).with_name("format-1.db")


def cp(source, target):
    """In another process, as an operator would: closing the file here would release this one's locks on it."""
    subprocess.run(["cp", source, target], check=True)


def as_if_killed(place, folder):
    folder.mkdir()
    for ending in ("", "-wal", "-shm"):
        cp(f"{place}{ending}", folder)
    return folder / place.name


def ids(place):
    with wordkin.open_store(place) as store:
        return [document.id for document in store.collection("notes")]


@pytest.fixture(params=["backup", "closed copy", "closed copy that was written to", "format 1"])
def other(request, place, model, tmp_path, cli):
    """A file that holds the documents a and b, as the store did before it was last opened."""
    with wordkin.open_store(place) as store:
        store.create("notes", model).upsert([{"id": "a", "text": "sea"}, {"id": "b", "text": "lake"}])
    if request.param == "backup":
        cli("backup", place, "--out", tmp_path / "other.db")
    else:
        shutil.copy(FORMAT_1 if request.param == "format 1" else place, tmp_path / "other.db")
    if request.param.endswith("written to"):
        with wordkin.open_store(tmp_path / "other.db") as store:
            for _ in range(9):
                store.collection("notes").upsert([{"id": "a", "text": "pond"}])
    return tmp_path / "other.db"


def test_a_killed_stores_own_log_is_replayed_wherever_the_files_are_moved(filled, place, tmp_path):
    assert len(ids(as_if_killed(place, tmp_path / "killed"))) == 300


def test_its_log_is_not_replayed_into_a_file_that_was_copied_over_it(other, filled, place, tmp_path):
    shutil.copyfile(other, killed := as_if_killed(place, tmp_path / "killed"))
    assert ids(killed) == ["a", "b"]
    assert len(list(killed.parent.glob("*-wal.replaced-*"))) == 1


def test_restoring_over_a_killed_store_keeps_the_writes_in_its_log(other, filled, place, tmp_path, cli):
    killed = as_if_killed(place, tmp_path / "killed")
    kept = re.search(r"\S+replaced-[\w-]+", cli("restore", other, "--store", killed, "--replace").out)[0]
    assert (ids(killed), len(ids(kept))) == (["a", "b"], 302)


def test_a_log_of_format_1_is_replayed_into_its_own_file_and_refused_beside_another(filled, place, tmp_path, cli):
    with contextlib.closing(sqlite3.connect(old := Path(shutil.copy(FORMAT_1, tmp_path)))) as connection:
        connection.executescript("UPDATE documents_1 SET id = 'c' WHERE id = 'b'")
        own, replaced = (as_if_killed(old, tmp_path / name) for name in ("own", "replaced"))
    assert ids(own) == ["a", "c"]
    cli("backup", place, "--out", backup := tmp_path / "backup.db")
    shutil.copyfile(backup, replaced)
    with pytest.raises(StoreError, match="wordkin restore"):
        wordkin.open_store(replaced)
    assert replaced.read_bytes() == backup.read_bytes()


@pytest.mark.parametrize("put", [cp, shutil.move])
@pytest.mark.parametrize("emptied", [False, True])
def test_a_store_that_is_replaced_while_open_takes_no_write_and_harms_no_file(
    other, filled, store, place, put, emptied
):
    if emptied:
        with contextlib.closing(sqlite3.connect(place)) as connection:
            assert connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)
        assert len(filled) == 302
    before = other.read_bytes()
    put(other, place)
    with pytest.raises(StoreError, match="removed or replaced"):
        filled.upsert(["sea"])
    store.close()
    assert place.read_bytes() == before
    assert ids(place) == ["a", "b"]


@pytest.mark.parametrize("ending", ["", "-wal", "-shm"])
def test_a_store_that_loses_a_file_while_open_takes_no_write(filled, place, ending):
    Path(f"{place}{ending}").unlink()
    with pytest.raises(StoreError, match="removed or replaced"):
        filled.delete("d1")
