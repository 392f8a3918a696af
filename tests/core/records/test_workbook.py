import gzip
import io

import openpyxl
import pytest

from wordkin import InputError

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
    content = workbook(May=[["note"], ["rain"]], June=[["sky"], ["sun"]])
    with pytest.raises(InputError, match="--sheet from: 'Sheet', 'May', 'June'"):
        passages("a.xlsx", content)
    assert passages("a.xlsx", sheet="june") == ["sun"]
    assert passages("a.xlsx", None, "note") == ["rain"]


def test_sheets_laid_out_alike_are_all_read_and_a_short_note_is_not(passages, caplog):
    content = workbook(About=[["by"], ["me"]], May=[["sky"], *[["rain"]] * 9], June=[["Sky"], ["sun"]])
    assert passages("a.xlsx", content) == ["rain"] * 9 + ["sun"]
    assert "sheet 'About'" in caplog.text


def test_a_cut_workbook_is_named(passages):
    with pytest.raises(InputError, match=r"Cannot read .*a\.xlsx"):
        passages("a.xlsx", workbook(A=REVIEWS)[:-100])
