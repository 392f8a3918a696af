import contextlib
import os
import shutil
import sqlite3
import stat

import pytest

from wordkin import InputError
from wordkin.formats.destination import atomic_output

LOCK = ".wordkin.lock"
posix = pytest.mark.skipif(os.name == "nt", reason="Needs POSIX permissions.")


def write(path, *in_use):
    with atomic_output(path, *in_use) as file:
        file.write(b"new")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("side", ["", "-wal", "-shm", "-journal"])
@pytest.mark.parametrize("made", [True, False])
def test_a_store_is_refused_even_before_it_is_made(tmp_path, made, side, linked):
    store = tmp_path / "backup" if made else tmp_path / "model.collections.db"
    if made:
        with contextlib.closing(sqlite3.connect(store)) as database:
            database.execute("CREATE TABLE documents (text)")
    out = store.with_name(store.name + side)
    if linked:
        (tmp_path / "link").symlink_to(out)
    with pytest.raises(InputError, match="collection store"):
        write(tmp_path / "link" if linked else out)


def test_a_name_like_a_side_file_is_free_where_there_is_no_store(tmp_path):
    (tmp_path / "street").write_text("notes")
    write(tmp_path / "street-journal")
    assert (tmp_path / "street-journal").read_bytes() == b"new"


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("name", ["manifest.json", LOCK, "*/vectors.npy"])
def test_a_models_file_is_refused_under_any_name(model_folder, tmp_path, name, link):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    (folder / LOCK).touch()
    file = next(folder.glob(name))
    if link:
        link(file, tmp_path / "link")
    with pytest.raises(InputError, match="belongs to a model"):
        write(tmp_path / "link" if link else file, folder)


@pytest.mark.parametrize("leads_to", ["link", "missing/file"])
def test_a_link_that_leads_nowhere_is_named(tmp_path, leads_to):
    (tmp_path / "link").symlink_to(leads_to)
    with pytest.raises(InputError, match=r"Cannot write .*link"):
        write(tmp_path / "link")


@posix
@pytest.mark.parametrize("name", ["out", "out.gz"])
@pytest.mark.parametrize("old", [0o600, 0o664, 0o400])
def test_a_replaced_file_keeps_its_mode_and_is_private_meanwhile(tmp_path, name, old):
    (out := tmp_path / name).touch()
    out.chmod(old)
    with atomic_output(out):
        [partial] = set(tmp_path.iterdir()) - {out}
        assert mode(partial) == 0o600
    assert mode(out) == old


@posix
def test_a_new_file_has_the_usual_mode(tmp_path):
    write(tmp_path / "out")
    (tmp_path / "usual").touch()
    assert mode(tmp_path / "out") == mode(tmp_path / "usual")


def test_all_of_it_is_synced_before_it_appears(tmp_path, monkeypatch):
    out, seen = tmp_path / "out", []
    monkeypatch.setattr(os, "fsync", lambda file: seen.append((os.fstat(file).st_size, out.exists())))
    write(out)
    assert seen[0] == (3, False)
