import shutil

import pytest

from wordkin import InputError, StoreError
from wordkin.collections.ingest import target

POLICY = "# Leave\n\nStaff get {days} days of leave a year.\n\n# Travel\n\n" + "Trains are booked by the office. " * 60


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "handbook" / "people").mkdir(parents=True)
    (folder / "policy.md").write_text(POLICY.format(days="twenty"))
    (folder.parent / "menu.html").write_text("<html><body><p>Rice and soup</p></body></html>")
    return folder.parent


def held(collection, word):
    return sorted(hit.metadata["source"] for hit in collection.search(word, mode="keyword", k=100).results)


def counts(added):
    return added.new, added.changed, added.unchanged, added.removed


def test_a_passage_is_found_by_its_title_and_the_headings_above_it(empty, tmp_path):
    (tmp_path / "a.md").write_text("---\ntitle: Lake permits\n---\n# Boats\n## Fees\nTen euros.")
    empty.add(tmp_path / "a.md")
    assert held(empty, "lake") == held(empty, "boats") == ["a.md"]


def test_what_an_edit_did_not_touch_keeps_its_id(empty, tmp_path):
    paragraphs = [f"Rule {number} says that " + "the sea is deep " * 8 + "here." for number in range(12)]
    (file := tmp_path / "rules.md").write_text("\n\n".join(["# Rules", *paragraphs]))
    empty.add(file)
    before = {one.id: one.text for one in empty}
    file.write_text("\n\n".join(["# Rules", paragraphs[0].replace("0", "zero"), *paragraphs[:-1], "The end."]))
    assert counts(empty.add(file)) == (2, 0, 3, 1)
    after = {one.id: one.text for one in empty}
    assert len(before.items() & after.items()) == len(before.keys() & after.keys()) == 3
    file.write_text(file.read_text().replace("# Rules", "# Laws"))
    assert (counts(empty.add(file)), {one.id for one in empty}) == ((0, 5, 0, 0), set(after))


@pytest.mark.parametrize("number", [1, 3])
def test_adding_again_restores_a_missing_passage(empty, folder, number):
    empty.add(folder)
    before = list(empty)
    empty.delete(filter={"passage": number, "source": "people/policy.md"})
    assert (empty.add(folder).new, list(empty)) == (1, before)


def test_no_file_holds_up_its_folder_or_gives_junk(empty, folder, caplog):
    junk = {"run.py": b"import os", "old.txt": b"caf\xe9", "a.json": b"{oops", "a.pdf": b"%PDF-1.4", "a.pptx": b"PK"}
    junk["two.csv"] = b"pros,cons\nit is very cheap,it is very slow\n"
    for name, content in junk.items():
        (folder / name).write_bytes(content)
    empty.add(folder)
    assert [file.source for file in empty.files()] == ["menu.html", "people/policy.md"]
    assert [name for name in junk if f"Skipped {folder / name}" not in caplog.text] == []


def test_no_temporary_folder_is_needed(empty, folder, monkeypatch):
    (folder / "a.csv").write_text("text\nsea\n")
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.setattr("tempfile._candidate_tempdir_list", list)
    assert empty.add(folder).new == len(empty)


def test_a_folder_becomes_passages_that_say_where_they_stand(empty, folder):
    added = empty.add(folder)
    assert (added.in_passages, added.documents) == (["menu.html", "people/policy.md"], len(empty))
    [hit] = empty.search("twenty", mode="keyword").results
    assert hit.metadata.items() >= {"source": "people/policy.md", "heading": "Leave", "passage": 1}.items()
    assert len(empty) > 3
    assert str(folder.parent) not in repr(list(empty))


def test_adding_again_sends_only_the_edited_file_and_it_replaces_the_old(empty, folder):
    empty.add(folder)
    size = len(empty)
    assert counts(empty.add(folder)) == (0, 0, size, 0)
    (folder / "people/policy.md").write_text("Staff get thirty days.")
    added = empty.add(folder)
    assert (counts(added), added.in_passages, len(empty)) == ((1, 0, 1, size - 1), ["people/policy.md"], 2)
    assert (held(empty, "twenty"), held(empty, "thirty")) == ([], ["people/policy.md"])


def test_a_file_that_is_emptied_leaves_and_one_that_cannot_be_read_stays(empty, folder):
    empty.add(folder)
    (folder / "people/policy.md").write_text("")
    (folder / "menu.html").write_bytes(b"\0\1\2")
    empty.add(folder, prune=True)
    assert [document.text for document in empty] == ["Rice and soup"]


def test_files_that_are_gone_are_named_and_removed_only_on_request(empty, folder, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "lake.md").write_text("A lake")
    empty.add(folder), empty.add(other)
    (folder / "menu.html").unlink()
    assert (empty.add(folder).gone, held(empty, "soup")) == (["menu.html"], ["menu.html"])
    assert empty.add(folder / "people", prune=True).gone == []
    assert (empty.add(folder, prune=True).gone, held(empty, "soup"), held(empty, "lake")) == (
        ["menu.html"],
        [],
        ["lake.md"],
    )


def test_two_files_of_one_name_never_replace_each_other(empty, folder, tmp_path):
    other = shutil.copytree(folder, tmp_path / "other")
    empty.add(folder)
    (other / "people/policy.md").write_text(POLICY.format(days="thirty"))
    assert empty.add(other, prune=True).namesakes == ["menu.html", "people/policy.md"]
    assert held(empty, "twenty") == held(empty, "thirty") == ["people/policy.md"]
    (folder / "menu.html").unlink()
    empty.add(folder, prune=True)
    assert held(empty, "soup") == ["menu.html"]


def test_a_folder_with_every_stored_file_is_the_same_folder_moved(empty, folder):
    size = empty.add(folder).new
    ids = [one.id for one in empty]
    moved = folder.rename(folder.with_name("moved"))
    assert (len(empty.add(moved).moved), len(empty), [one.id for one in empty]) == (2, size, ids)
    (moved / "menu.html").unlink()
    assert empty.add(moved).gone == ["menu.html"]
    with pytest.raises(InputError, match="No file was added from"):
        empty.add(moved, moved_from=folder)


def test_links_neither_double_a_file_nor_hide_an_edit(empty, folder, tmp_path):
    (current := tmp_path / "current").symlink_to(folder)
    empty.add(current)
    (folder / "alias").symlink_to(folder / "people")
    assert (empty.add(current).new, empty.add(current).gone) == (0, [])
    (newer := tmp_path / "newer").mkdir()
    (newer / "menu.html").write_text("<p>Bread</p>")
    current.unlink(), current.symlink_to(newer)
    empty.add(current, prune=True)
    assert [document.text for document in empty] == ["Bread"]


def test_lines_that_were_rows_are_not_stored_again_as_a_file(empty, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "a.txt").write_text("sea\nlake\n")
    (folder / "b.txt").write_text("rice\nsoup\n")
    empty.add(folder / "a.txt"), empty.add(folder / "b.txt")
    empty.add(folder / "a.txt", split="passages", prune=True)
    assert len(empty) == 3
    empty.add(folder)
    assert sorted(document.text for document in empty) == ["lake", "rice", "sea", "soup"]


def test_a_file_is_the_same_by_whichever_path_it_is_named(empty, folder, monkeypatch):
    empty.add(folder)
    monkeypatch.chdir(folder / "people")
    assert empty.add(".").in_passages == empty.add("../people/policy.md").in_passages == []
    (folder / "people/policy.md").write_text("Staff get thirty days.")
    empty.add("policy.md")
    assert (held(empty, "twenty"), held(empty, "thirty")) == ([], ["people/policy.md"])


def test_a_folder_that_has_moved_takes_the_place_of_its_old_self(empty, folder):
    empty.add(folder)
    moved = folder.rename(folder.with_name("moved"))
    (moved / "menu.html").unlink()
    (moved / "people/policy.md").write_text("Staff get thirty days.")
    empty.add(moved), empty.add(moved, moved_from=folder, prune=True)
    assert [document.text for document in empty] == ["Staff get thirty days."]


def test_short_lines_stay_documents_unless_passages_are_asked_for(empty, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (file := folder / "reviews.txt").write_text("Great soup.\nCold rice\nFine\nFine\n")
    assert (empty.add(folder).by_lines, len(empty)) == (["reviews.txt"], 4)
    assert (empty.add(file, split="passages").in_passages, len(empty)) == (["reviews.txt"], 1)


def test_lines_of_a_file_that_is_named_add_up_as_rows_do_on_request(empty, tmp_path):
    for day in ("sea\nlake\n", "lake\nriver\n"):
        (tmp_path / "today.txt").write_text(day)
        empty.add(tmp_path / "today.txt", keep=True)
    assert sorted(document.text for document in empty) == ["lake", "river", "sea"]


@pytest.mark.parametrize("days", ["thirty", "twenty"], ids=["tried again", "taken back"])
def test_a_file_too_large_for_one_step_keeps_its_old_passages_until_the_last(empty, folder, monkeypatch, days):
    monkeypatch.setattr(target, "_ONE_STEP_PASSAGES", 1)
    empty.add(folder)
    size = len(empty)
    (folder / "people/policy.md").write_text(POLICY.format(days="thirty"))

    def failing(ids):
        raise StoreError("Out of order.")

    with monkeypatch.context() as patch:
        patch.setattr(empty, "delete", failing)
        with pytest.raises(StoreError, match="adding them again is harmless"):
            empty.add(folder)
    assert held(empty, "twenty") == ["people/policy.md"]
    (folder / "people/policy.md").write_text(POLICY.format(days=days))
    empty.add(folder)
    assert (held(empty, "twenty") + held(empty, "thirty"), len(empty)) == (held(empty, days), size)


def test_columns_are_refused_where_there_is_no_table(empty, folder):
    with pytest.raises(InputError, match="holds no table"):
        empty.add(folder, metadata=["author"])
    assert not len(empty)
