import datetime
import gzip
import io
import re
import zipfile

import openpyxl
import pytest

from wordkin import InputError
from wordkin.records import excel

REVIEWS = [["Spring reviews"], [], ["Id", "Text"], [1, "two_x000D_\nlines"], [], [2, "NA"], [3, "007"], [4, 42.0]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(("name", "pack"), [("a.xlsx", bytes), ("a.xlsx.gz", gzip.compress)])
def test_finds_the_table_past_a_cover_sheet_and_a_title(passages, name, pack):
    content = workbook(Cover=[["About"], ["Exported on a Monday"]], Reviews=REVIEWS)
    assert passages(name, pack(content)) == ["two lines", "NA", "007", "42"]


def test_several_sheets_with_no_obvious_one_need_a_choice(passages):
    content = workbook(May=[["note"], ["rain"]], June=[["topic"], ["sun"]])
    with pytest.raises(InputError, match="--sheet from: 'Sheet', 'May', 'June'"):
        passages("a.xlsx", content)
    assert passages("a.xlsx", sheet="june") == ["sun"]
    assert passages("a.xlsx", None, "note") == ["rain"]


def test_sheets_laid_out_alike_are_all_read_and_a_short_note_is_not(passages, caplog):
    content = workbook(About=[["by"], ["me"]], May=[["note"], *[["rain"]] * 10], June=[["Note"], ["sun"]])
    assert passages("a.xlsx", content) == ["rain"] * 10 + ["sun"]
    assert "sheet 'About'" in caplog.text


def test_a_cut_workbook_is_named(passages):
    with pytest.raises(InputError, match=r"Cannot read .*a\.xlsx"):
        passages("a.xlsx", workbook(A=REVIEWS)[:-100])


def rewritten(content, *changes):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in old.namelist():
            part = old.read(name).decode()
            for before, after in changes:
                part = re.sub(before, after, part)
            new.writestr(name, part)
    return buffer.getvalue()


def test_notes_are_not_taken_for_more_of_a_column_with_no_header(passages):
    content = workbook(About=[["Made in May"]], Answers=[[f"It was {word}"] for word in "abcdefg"])
    assert passages("a.xlsx", content) == [f"It was {word}" for word in "abcdefg"]


def test_the_strict_dialect_reads_like_the_usual_one(rows, monkeypatch):
    monkeypatch.setattr(excel, "_PIECE", 400)
    usual = workbook(A=[["text", "day"], ["sea", datetime.datetime(2024, 3, 5)]])
    namespace = r"schemas.openxmlformats.org/(spreadsheetml|officeDocument|drawingml)/2006/"
    assert rows(rewritten(usual, (namespace, r"purl.oclc.org/ooxml/\1/")), "a.xlsx") == ["sea|2024-03-05T00:00:00"]


def test_an_error_value_is_an_empty_cell(rows, caplog):
    content = workbook(A=[["id", "text"], [1, "#N/A"], [2, "#1 choice"], [3, "#DIV/0!"]])
    assert rows(content, "a.xlsx") == ["1|", "2|#1 choice", "3|"]
    assert "the first in B2" in caplog.text


NO_VALUE, NO_RECALCULATION = r"<v ?/>|<v></v>", ('fullCalcOnLoad="1"', "")


@pytest.mark.parametrize(
    ("changes", "read", "named"),
    [
        ([], "", True),
        ([NO_RECALCULATION], "", True),
        ([(NO_VALUE, "<v>0</v>")], "", True),
        ([(NO_VALUE, "<v>0</v>"), NO_RECALCULATION], "0", False),
        ([(NO_VALUE, "<v>SEA</v>"), ('r="B3"', 'r="B3" t="str"')], "SEA", False),
        ([('r="B3"', 'r="B3" t="str"')], "", False),
    ],
)
def test_a_formula_with_no_stored_value_is_named(rows, caplog, changes, read, named):
    content = rewritten(workbook(A=[["id", "text"], [0, "sea"], [1, "=UPPER(B2)"]]), *changes)
    assert rows(content, "a.xlsx") == ["0|sea", f"1|{read}"]
    assert ("no stored value, the first in B3" in caplog.text) == named
