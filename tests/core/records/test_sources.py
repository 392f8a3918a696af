import zipfile

from wordkin.records.sources import find_sources


def test_a_source_knows_its_path_below_what_was_named(tmp_path):
    (sub := tmp_path / "sub").mkdir()
    (sub / "a.txt").write_text("a")
    with zipfile.ZipFile(sub / "b.zip", "w") as archive:
        archive.writestr("in/c.txt", "c")
    found = find_sources([tmp_path, sub / "a.txt", sub / "b.zip"])
    assert [source.relative for source in found] == ["sub/a.txt", "sub/b.zip/in/c.txt", "a.txt", "in/c.txt"]


def test_an_archive_that_was_written_again_is_listed_again(tmp_path):
    for content in (b"first", b"the second"):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.writestr("a.txt", content)
        with find_sources([tmp_path])[0].open() as stream:
            assert stream.read() == content


def test_a_link_out_of_the_folder_and_a_broken_archive_are_named_and_skipped(passages, tmp_path, caplog):
    (folder := tmp_path / "folder" / "..data").mkdir(parents=True)
    (tmp_path / "private").mkdir()
    (tmp_path / "private/secret.txt").write_text("secret")
    (folder / "mounted.txt").write_text("mounted")
    for name, target in {"a.txt": "../private/secret.txt", "b": "../private", "c.txt": "..data/mounted.txt"}.items():
        (folder.parent / name).symlink_to(target)
    (folder.parent / "d.zip").write_text("cut short")
    assert passages("folder") == ["mounted"]
    assert caplog.text.count("a link that leads out of the folder") == 2
    assert "d.zip: it cannot be opened" in caplog.text
    assert passages("folder/a.txt") == ["secret"]
