import gzip
import zipfile

import pytest

from wordkin.records import limits
from wordkin.records.documents.passages import Passage
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import format_of, read_tables, read_text
from wordkin.records.sources import NoCorpusError, find_sources
from wordkin_trainer.cluster.corpus import shards_of

OPTIONS = ReadingOptions()


@pytest.fixture
def documents(pdf, docx):
    return {
        "docx": docx("<p><r><t>Pay now.</t></r></p>"),
        "html": b"<!doctype html><div class=x>Pay\nnow.</div>",
        "md": b"Pay\n*now*.",
        "pdf": pdf([[("Pay now.", 700)]]),
    }


@pytest.mark.parametrize("kind", ["docx", "html", "md", "pdf"])
def test_a_document_is_read_however_it_is_packed_or_named(tmp_path, documents, kind):
    content = documents[kind]
    files = {f"a.{kind.upper()}": content, f"b.{kind}.gz": gzip.compress(content)}
    for name, saved in (files | ({} if kind == "md" else {"download": content})).items():
        (tmp_path / name).write_bytes(saved)
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.writestr(f"in/d.{kind}", content)
    sources = find_sources([tmp_path])
    assert len({format_of(source, OPTIONS) for source in sources}) == 1
    assert "".join(read_text(sources, OPTIONS)) == "Pay now.\n" * len(sources)
    assert "".join(part for shard in shards_of(sources, OPTIONS, 50) for part in shard.text(OPTIONS)) == (
        "Pay now.\n" * len(sources)
    )


def test_a_document_is_a_table_of_passages(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/a.md").write_text("Intro\n# Fees\nPay.")
    (tmp_path / "sub/empty.md").write_text("")
    tables = [(table.columns, list(table.rows)) for table in read_tables(find_sources([tmp_path]), OPTIONS)]
    rows = [("sub/a.md#1", "sub/a.md", None, None, "Intro"), ("sub/a.md#2", "sub/a.md", "Fees", None, "Fees\nPay.")]
    assert tables == [(["id", "source", "heading", "page", "text"], rows)]


def test_plain_text_is_cut_by_its_look_unless_told(read):
    prose = "This line of the text is wrapped at a\nmargin, as many are. It goes on for\nsome time.\n"
    assert read("a.txt", prose) == [Passage(" ".join(prose.split()))]
    assert read("a.txt", prose, "lines") == list(map(Passage, prose.splitlines()))
    assert read("a.txt", "Good.\r\nBad.\r\n") == [Passage("Good."), Passage("Bad.")]
    with pytest.raises(NoCorpusError, match="binary"):
        read("a.png", "\0")


def test_other_files_give_no_rows_in_a_folder_but_are_text_to_train_on(tmp_path, caplog):
    files = {"a.py": "import os", "b.ics": "BEGIN:VCALENDAR", "c": "#!/bin/sh", "d.xml": "<a/>", "NOTES": "Read me"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert [row for table in read_tables(find_sources([tmp_path]), OPTIONS) for row in table.rows] == [("Read me",)]
    assert caplog.text.count("is no document, table or text file") == 4
    assert len("".join(read_text(find_sources([tmp_path]), OPTIONS)).splitlines()) == 5


def test_paragraphs_stay_whole_if_asked_for(read):
    long = "A sentence. " * 300
    assert read("a.txt", f"a\nb\n\n{long}", "passages", paragraphs=True) == [Passage("a b"), Passage(long.strip())]


def test_in_a_folder_every_unread_document_is_named_but_not_every_picture(tmp_path, pdf, caplog):
    for number in range(8):
        (tmp_path / f"{number}.png").write_bytes(b"\x89PNG\0")
        (tmp_path / f"{number}.pdf").write_bytes(pdf([None]))
    (tmp_path / "page.html").write_text("<p>Read")
    assert list(read_text(find_sources([tmp_path]), OPTIONS)) == ["Read\n"]
    assert (caplog.text.count(".pdf: it is a scanned PDF"), caplog.text.count(".png: it")) == (8, 5)
    assert caplog.messages[-1] == "Skipped 3 more files ending in .png."


def test_a_packed_page_is_not_unpacked_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_TEXT", 1_000)
    with pytest.raises(NoCorpusError, match="larger than 1,000 bytes"):
        read("a.html.gz", gzip.compress(b"a" * 2_000))
