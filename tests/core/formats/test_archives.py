import gzip
import io
import sys
import tarfile

import pytest

import wordkin
from wordkin import InputError
from wordkin.formats.importing import import_vectors

VECTORS = b"war 1 2 3\npeace 4 5 6\n"


def tarred(members, compression="gz"):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in members.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture
def imported(tmp_path):
    def imported(content, name="vectors.tgz", **options):
        (tmp_path / name).write_bytes(content)
        import_vectors(tmp_path / name, tmp_path / "model", **options)
        return wordkin.load(tmp_path / "model").vector("peace").round().tolist()

    return imported


@pytest.mark.parametrize(
    ("name", "compression"), [("a.tar", ""), ("a.tar.gz", "gz"), ("a.tgz", "gz"), ("a.tar.bz2", "bz2"), ("a", "xz")]
)
def test_the_one_file_of_vectors_is_found(imported, name, compression):
    members = {"./README": b"Hello", "./set/._vectors.txt": b"\0\5", "./set/vectors.txt": VECTORS, "./a.json": b"{}"}
    assert imported(tarred(members, compression), name) == [4, 5, 6]


def test_one_of_several_must_be_chosen(imported):
    content = tarred({"./small.txt": b"peace 1 1\n", "./large.txt.gz": gzip.compress(VECTORS)})
    with pytest.raises(InputError, match=r"--member from: large\.txt\.gz, small\.txt"):
        imported(content)
    assert imported(content, member="large.txt.gz") == imported(content, member="./large.txt.gz") == [4, 5, 6]


@pytest.mark.parametrize(("compression", "length"), [("", 520), ("", 300), ("gz", -30)])
def test_an_archive_that_is_cut_short_is_refused(imported, tmp_path, compression, length):
    with pytest.raises(InputError, match="cut short or damaged"):
        imported(tarred({"vectors.txt": VECTORS}, compression)[:length])
    assert not (tmp_path / "model").exists()


def test_an_archive_in_a_pipe_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(tarred({"a.txt": VECTORS})))))
    with pytest.raises(InputError, match="a tar archive"):
        import_vectors("-", tmp_path / "model")
