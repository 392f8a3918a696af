import json

import pytest

from wordkin import InputError
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_text
from wordkin.records.sources import find_sources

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
