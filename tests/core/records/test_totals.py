import pytest

RECORDS = ["1,Too cold,10", "2,Total,20.5", "3,Very kind,30"]


@pytest.mark.parametrize(
    "last", ["Total,,60.5", "TOTAL:,,", ",Grand total,60.5", "Total (3 guests),,1", "合计,,9", ",,60.5"]
)
def test_totals_are_left_out_and_named(rows, caplog, last):
    assert rows("\n".join(["id,text,bill", *RECORDS, last])) == [row.replace(",", "|") for row in RECORDS]
    assert "row 5: left out, as totals" in caplog.text


def test_subtotals_and_totals_far_down(rows, caplog):
    block = "".join(f"shop {n},all was well,2\n" for n in range(600)) + "Subtotal,,1200\n"
    assert len(rows(f"shop,text,sold\n{block * 2}Total,,2400\n")) == 1_200
    assert "rows 602, 1203, 1204: left out" in caplog.text


def test_a_sum_bears_out_a_label_in_the_text_column(rows):
    assert rows('text,bill\nToo cold,"1,000"\nKind,500\nTotal,"1,500"\n') == ["Too cold|1,000", "Kind|500"]


@pytest.mark.parametrize("record", ["Average,3", "Total disaster,1", "Total disaster,", "Total,"])
def test_an_answer_that_begins_like_totals_is_kept(rows, caplog, record):
    assert len(rows(f"text,stars\nToo cold,2\nKind,5\n{record}\nFine,4\n")) == 4
    assert not caplog.text


def test_a_last_row_in_doubt_is_kept_and_named(rows, caplog):
    assert rows("text,stars\nToo cold,2\nKind,5\nAverage,3.5\n")[-1] == "Average|3.5"
    assert "row 4: it begins like a row of totals" in caplog.text
