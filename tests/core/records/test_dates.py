import datetime
import random

import pytest

from wordkin import InputError
from wordkin.records.dates import TimeColumn


def read(texts, form=None):
    column = TimeColumn(form)
    values = [column.read(text, "a.csv", number) for number, text in enumerate(texts, 1)]
    return [one[column.reading()] for one in values]


@pytest.mark.parametrize(
    "pattern",
    [
        "{0.year}-{0.month}-{0.day} {0.hour}:{0:%M}",
        "{0.year}/{0.month}/{0.day} {0:%I:%M:%S %p}",
        "{0.month}/{0.day}/{0.year} {0.hour}:{0:%M}",
        "{0.month}/{0.day}/{0:%y, %I:%M%p}",
        "{0:%d/%m/%y %H:%M}",
        "{0:%d.%m.%Y %H:%M:%S}",
        "{0:%d-%b-%y %H:%M}",
        "{0:%A, %B %d, %Y at %I:%M %p}",
        "{0:%a, %d %b %Y %H:%M:%S} GMT",
        "{0:%a %b %d %H:%M:%S +0000 %Y}",
        "{0:%Y-%m-%dT%H:%M:%S}.000 UTC",
        "{0.year}年{0.month}月{0.day}日 {0:%H:%M}",
    ],
)
def test_the_column_shows_how_its_dates_are_written(pattern):
    chance, start = random.Random(0), datetime.datetime(2023, 12, 1, tzinfo=datetime.UTC)
    moments = [start + datetime.timedelta(minutes=chance.randrange(100_000)) for _ in range(100)]
    assert read([pattern.format(moment) for moment in moments]) == [moment.timestamp() for moment in moments]


def test_zones_and_numbers_among_dates():
    same = ["2024-11-02 12:00", "2024-11-02 7:00 AM EST", "2024/11/2 17:30 +05:30", "2 Nov 2024 2 pm GMT+2"]
    same += ["45598.5", "1730548800", "1730548800000", "Sat Nov 02 2024 13:00:00 GMT+0100 (Central European Time)"]
    assert read(same) == [1_730_548_800] * len(same)


@pytest.mark.parametrize("texts", [["9", "10", "45598"], ["1.5", "2.1"], ["1.10", "2.75"], ["1,5", "2"]])
def test_numbers_alone_stay_numbers(texts):
    assert read(texts) == [float(text.replace(",", ".")) for text in texts]


@pytest.mark.parametrize(
    ("texts", "asked", "form"),
    [
        (["02/01/2024", "01/02/2024 8:00"], "month-first or --time-format day-first", "day-first"),
        (["01/02/2024", "02/01/2024"], "record 1: the time '01/02/2024'", "month-first"),
        (["24/03/05", "24/03/06"], "year-first or --time-format day-first", "year-first"),
        (["29.02", "02.11"], "a date or a number", "%d.%m"),
        (["11.2023", "02.2024"], "a date or a number", "%m.%Y"),
        (["2.11", "28.10"], "a date or a number", "number"),
        (["9:05", "10:00"], "neither a number nor a date", "%H:%M"),
    ],
)
def test_what_the_column_cannot_show_is_asked_for(texts, asked, form):
    with pytest.raises(InputError, match=asked):
        read(texts)
    early, late = read(texts, form)
    assert early < late


@pytest.mark.parametrize(
    ("texts", "form", "message"),
    [
        (["13/01/2024", "01/13/2024"], None, "is not written like the earlier '13/01/2024'"),
        (["2024-11-01", "02.11"], None, "is not written like"),
        (["7", "2024-11-01"], None, "is not written like the earlier '7'"),
        (["2024-11-01", "2024-02-30"], None, "is neither"),
        (["2024-11-01", "2024-11-01 8:00 XYZT"], None, "is neither"),
        (["01/01/2024", "01/13/2024"], "day-first", "does not fit --time-format 'day-first'"),
    ],
)
def test_a_time_that_fits_no_reading_is_named(texts, form, message):
    with pytest.raises(InputError, match=f"record 2: .*{message}"):
        read(texts, form)
