import bz2
import gzip
import lzma
import zipfile

import pytest

from wordkin import InputError
from wordkin.records import plain_text as text_module
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_text
from wordkin.records.sources import find_sources

CLEAN = "één twee\ndrie vier\n"
LINES = [["één", "twee"], ["drie", "vier"]]


def blocks(*inputs, **options):
    return list(read_text(find_sources(inputs), ReadingOptions(**options)))


def lines(*inputs, **options):
    return [line.split() for line in "".join(blocks(*inputs, **options)).split("\n") if line.strip()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("crlf.txt", CLEAN.replace("\n", "\r\n").encode()),
        ("cr.txt", CLEAN.replace("\n", "\r").encode()),
        ("bom.txt", CLEAN.encode("utf-8-sig")),
        ("text.gz", gzip.compress(CLEAN.encode())),
        ("text.bz2", bz2.compress(CLEAN.encode())),
        ("text.xz", lzma.compress(CLEAN.encode())),
        ("no-suffix", gzip.compress(CLEAN.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert lines(tmp_path / name) == LINES


def test_a_zip_is_read_like_a_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "texts.zip", "w") as archive:
        for name, content in {"b/2.txt": "drie vier", "a.txt": "één twee", "__MACOSX/a.txt": "x", ".x": "x"}.items():
            archive.writestr(name, content)
    assert lines(tmp_path / "texts.zip") == LINES


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_an_error_until_it_is_named(tmp_path, encoding):
    (tmp_path / "old.txt").write_bytes(CLEAN.encode(encoding))
    with pytest.raises(InputError, match=r"old\.txt is not utf-8 text.*--encoding"):
        lines(tmp_path)
    assert lines(tmp_path, encoding=encoding) == LINES


def test_a_folder_skips_hidden_files_models_and_binary_files(tmp_path, publish, caplog):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    (tmp_path / "a.txt").write_text("één twee", encoding="utf-8")
    (tmp_path / "sub" / "b").write_text("drie vier")
    (tmp_path / ".hidden").write_text("secret")
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    publish(tmp_path / "model", ["x", "y"], [[1], [2]])
    assert lines(tmp_path) == LINES
    assert "photo.png" in caplog.text
    with pytest.raises(InputError, match=r"photo\.png is a binary file"):
        lines(tmp_path / "photo.png")


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_cut_download_is_named(tmp_path, compress):
    (tmp_path / "cut").write_bytes(compress(CLEAN.encode() * 100)[:-12])
    with pytest.raises(InputError, match=r"Cannot read .*cut: it is cut short"):
        lines(tmp_path / "cut")


def test_nothing_to_read_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        lines(tmp_path / "typo.txt")
    with pytest.raises(InputError, match="no files to read"):
        lines(tmp_path)


@pytest.mark.parametrize("block", range(8, 30))
def test_paragraphs_are_joined_wherever_a_block_ends(tmp_path, monkeypatch, block):
    monkeypatch.setattr(text_module, "BLOCK", block)
    (tmp_path / "a").write_text("een\ntwee\n \ndrie\nvier\n\n\n" * 3)
    assert lines(tmp_path, paragraphs=True) == [["een", "twee"], ["drie", "vier"]] * 3


@pytest.mark.parametrize("unit", ["word ", "card 4111 1111 1111 1111 ", "1234 ", "我们在北京学习。"])
def test_one_endless_line_comes_in_small_blocks_cut_between_words(tmp_path, monkeypatch, unit):
    monkeypatch.setattr(text_module, "BLOCK", 101)
    (tmp_path / "a").write_text(unit * 500, encoding="utf-8")
    found = blocks(tmp_path)
    assert "".join(found) == unit * 500 + "\n"
    assert max(map(len, found)) < 202
    assert sum(block.count(unit.strip(" 。").removeprefix("card ")) for block in found) == 500
