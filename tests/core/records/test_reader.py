import gzip
import json
import zipfile

import pytest

from wordkin import InputError
from wordkin.records import limits
from wordkin.records.documents.passages import Passage
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import format_of, read_tables, read_text
from wordkin.records.sources import NoCorpusError, find_sources
from wordkin_trainer.cluster.corpus import shards_of

TEXTS = ["The lift was slow", "Nothing at all to add", "More plugs by the bed"]


def lines(form):
    return "".join(form.format(n=n, text=text) + "\r\n" for n, text in enumerate(TEXTS))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        "id\treview\r\n" + lines("{n}\t{text}"),
        "Spring export\r\n\r\nWho\tSaid\tStars\r\n" + lines('ann\t"{text}"\t4'),
        "\ttext\r\n" + lines("{n}\t{text}"),
        lines("ham\t{text}"),
    ],
)
def test_a_table_saved_as_txt_is_a_table_when_named_or_found(passages, content, encoding):
    assert passages("a.txt", content.encode(encoding), encoding=encoding) == TEXTS
    assert passages(".", encoding=encoding) == TEXTS


@pytest.mark.parametrize(
    "content",
    [
        lines("\t{text}"),
        lines("{text}\t"),
        lines("__label__good\t{text}"),
        lines("{text}\t{text}"),
        lines("1{n}\t2{n}\t3{n}"),
        "Chapter\tOne\n" + lines("{text}"),
        "ANN\tGood morning to you\n" + lines("\t{text}"),
        "The\tO\nElbe\tB-LOC\n\nflows\tO\n",
    ],
)
def test_other_text_with_tabs_stays_text(passages, content):
    assert passages("a.txt", content) == [" ".join(line.split()) for line in content.splitlines() if line]


SIDECARS = {
    "package.json": '{"name": "site", "description": "The pages of our site"}',
    "tsconfig.base.json": "// Strict.\n{}",
    "yarn.lock": "left-pad 1",
    "_committed_123": '{"added":["part-0.csv"],"removed":[]}',
    "_started_123": "",
    "_SUCCESS": "",
    "part-0.csv.crc": "crc",
    "_delta_log/000.json": '{"add": {"path": "part-0"}}',
    "site.min.js": "var a",
    "site.css.map": '{"version": 3}',
    "logo.SVG": "<svg/>",
    "theme.json": json.dumps({"colour": "red", "fonts": ["Arial", "Times"]}, indent=2),
    "routes.json": '{"rewrites": [{"from": "/a", "to": "/b"}]}',
}


@pytest.mark.parametrize("columns", [(), ("review",)])
def test_what_is_no_corpus_is_named_and_skipped_in_a_folder(passages, tmp_path, caplog, columns):
    (tmp_path / "_delta_log").mkdir()
    for name, content in SIDECARS.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "a.json").write_text(json.dumps({"id": 1, "review": "Good"}, indent=2))
    (tmp_path / "part-0.csv").write_text("id,review\n" + lines("{n},{text}"))
    assert passages(".", None, *columns) == ["Good", *TEXTS]
    assert [name for name in SIDECARS if f"Skipped {tmp_path / name}:" not in caplog.text] == []


def test_a_file_that_is_named_is_read_whatever_its_name(passages):
    assert passages("package.json", SIDECARS["package.json"]) == ["The pages of our site"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "title\tbody\n" + lines("{text}\t{text}")),
        ("a.json", json.dumps({"data": [{"pros": text, "cons": text} for text in TEXTS]})),
        ("a.json", json.dumps([{"pros": "cheap", "cons": "slow"}])),
    ],
)
def test_a_table_in_a_folder_with_no_obvious_text_still_asks(passages, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match="--text-column from"):
        passages(".")


def test_a_table_of_numbers_in_a_folder_is_named_and_skipped(tmp_path, caplog):
    (tmp_path / "prices.csv").write_text("sku,price\n1,2.5\n2,3\n")
    (tmp_path / "reviews.csv").write_text("text\nGood soup\n")
    assert "".join(read_text(find_sources([tmp_path]), ReadingOptions())) == "Good soup\n"
    assert "prices.csv: it is a table with no words" in caplog.text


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


@pytest.fixture
def sequences(tmp_path):
    def sequences(content, time_column="when"):
        (tmp_path / "events.csv").write_text(content)
        options = ReadingOptions(user_column="user", item_column="item", time_column=time_column)
        return "".join(read_text(find_sources([tmp_path / "events.csv"]), options)).splitlines()

    return sequences


@pytest.mark.parametrize(
    ("early", "late"),
    [("9", "10"), ("2024-01-31", "2024/02/01 08:00"), ("2024-01-01T12:00+05:00", "2024-01-01T08:00Z")],
)
def test_each_users_items_come_in_order_of_time(sequences, early, late):
    content = f"Orders\n\nUser,When,Item\nann,{late},Hey Jude\nbo,{early},b\nann,{early},a\nbo,{early},a\n"
    assert sequences(content) == ["a Hey_Jude", "b a"]
    assert sequences(content, None) == ["Hey_Jude a", "b a"]


def test_rows_with_no_user_item_or_time_are_skipped_and_counted(sequences, caplog):
    assert sequences("user,when,item\nann,2,a\n,1,b\nNA,1,c\nann,3,\nann,,d\nann,1,e\n") == ["e a"]
    assert "Skipped 2 rows" in caplog.text
    assert "with no user. The first is record 2." in caplog.text
    assert caplog.text.count("Skipped 1 row ") == 2


@pytest.mark.parametrize("separator", ["::", " ", "\t"])
def test_a_log_with_no_header_goes_by_number(passages, separator):
    content = "1 50 4 978300760\n1 7 5 978300001\n2 7 3 978301968\n".replace(" ", separator)
    assert passages("ratings.dat", content, user_column="1", item_column="2", time_column="4") == ["7 50", "7"]


def test_a_user_is_the_same_however_an_accent_is_encoded(sequences):
    assert sequences("user,when,item\nZo\u00eb,1,a\nZoe\u0308,2,b\n") == ["a b"]
