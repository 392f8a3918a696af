import pytest

from wordkin import InputError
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


@pytest.mark.parametrize(("row", "cause"), [("ann,01/02/2024,a", "'01/02/2024' is neither"), (",1,a", "has no user")])
def test_a_doubtful_event_is_named(lines, row, cause):
    with pytest.raises(InputError, match=f"record 2.*{cause}"):
        lines(f"user,when,item\nann,1,a\n{row}\n")
