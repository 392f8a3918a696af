import pytest

from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_text
from wordkin.records.sources import find_sources


@pytest.fixture
def lines(tmp_path):
    def lines(content, time_column="when"):
        (tmp_path / "events.csv").write_text(content)
        options = ReadingOptions(user_column="user", item_column="item", time_column=time_column)
        return "".join(read_text(find_sources([tmp_path / "events.csv"]), options)).splitlines()

    return lines


@pytest.mark.parametrize(
    ("early", "late"),
    [("9", "10"), ("2024-01-31", "2024/02/01 08:00"), ("2024-01-01T12:00+05:00", "2024-01-01T08:00Z")],
)
def test_each_users_items_come_in_order_of_time(lines, early, late):
    content = f"Orders\n\nUser,When,Item\nann,{late},Hey Jude\nbo,{early},b\nann,{early},a\nbo,{early},a\n"
    assert lines(content) == ["a Hey_Jude", "b a"]
    assert lines(content, None) == ["Hey_Jude a", "b a"]


def test_rows_with_no_user_item_or_time_are_skipped_and_counted(lines, caplog):
    assert lines("user,when,item\nann,2,a\n,1,b\nNA,1,c\nann,3,\nann,,d\nann,1,e\n") == ["e a"]
    assert "Skipped 2 rows" in caplog.text
    assert "with no user. The first is record 2." in caplog.text
    assert caplog.text.count("Skipped 1 row ") == 2


@pytest.mark.parametrize("separator", ["::", " ", "\t"])
def test_a_log_with_no_header_goes_by_number(passages, separator):
    content = "1 50 4 978300760\n1 7 5 978300001\n2 7 3 978301968\n".replace(" ", separator)
    assert passages("ratings.dat", content, user_column="1", item_column="2", time_column="4") == ["7 50", "7"]


def test_a_user_is_the_same_however_an_accent_is_encoded(lines):
    assert lines("user,when,item\nZo\u00eb,1,a\nZoe\u0308,2,b\n") == ["a b"]
