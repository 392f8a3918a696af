import random
import re

import pytest

from wordkin import InputError
from wordkin.records.options import ReadingOptions
from wordkin.records.table import Table
from wordkin.records.values import Column


def typed(cells, name="value", beside=None, **options):
    table = Table("a.csv", [name, "other"], zip(cells, beside or [""] * len(cells), strict=True))
    table.typed = False
    column = Column(name, table, ReadingOptions(**options))
    for cell in cells:
        column.note(cell)
    values = column.typed()
    return [values.get(cell, cell) for cell in cells]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["4,5", "-2.0", "1.5E+03", "４"], [4.5, -2, 1500, 4]),
        (["3,100.00", "85.00", "1,200"], [3100, 85, 1200]),
        (["3.100,50", "1.200", "7"], [3100.5, 1200, 7]),
        (["1.200", "2.000.000"], [1200, 2_000_000]),
        (["1.200", "0.125"], [1.2, 0.125]),
        (["1 200,5", "1\u202f000", "1'250"], [1200.5, 1000, 1250]),
        (["12,34,567", "1,000"], [1_234_567, 1000]),
        (["$5", "-$1,240.50", "($3.25)", "$-2", "7-"], [5, -1240.5, -3.25, -2, -7]),
        (["12,50 €", "−3 €", "5,- €"], [12.5, -3, 5]),
        (["15%", "7.5 %", "n/a"], [15, 7.5, "n/a"]),
        (["2,017.92", "1 011,12", "5"], [2017.92, 1011.12, 5]),
        (["TRUE", "false"], [True, False]),
        (["21-02-2024 15.02", "01-03-2024 09.40"], ["2024-02-21T15:02:00", "2024-03-01T09:40:00"]),
        (["12/31/23", "1/2/24"], ["2023-12-31", "2024-01-02"]),
        (["5 March 2024", "Mar 7, 2024 2:30 PM EST"], ["2024-03-05", "2024-03-07T14:30:00-05:00"]),
        (["3. März 2024", "1 juillet 2024", "14 de abril de 2024"], ["2024-03-03", "2024-07-01", "2024-04-14"]),
        (["2024-03-05 09:15:00", "2024-03-06T10:00Z"], ["2024-03-05T09:15:00", "2024-03-06T10:00Z"]),
    ],
)
def test_a_column_is_typed_by_what_all_of_it_shows(cells, values):
    assert repr(typed(cells)) == repr(values)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("app", ["2.10", "2.9", "3"]),
        ("ios", ["17.1", "16.4.1", "17.0"]),
        ("host", ["10.0.0.1", "192.168.100.200", "172.168.100.100"]),
        ("app", ["1.2.10", "2.1.14", "3.4.12"]),
        ("app", ["1.2", "1.3", "1.3.1"]),
        ("App version", ["1.2", "1.3"]),
        ("appVersion", ["14.0", "15.0"]),
        ("zip", ["02134", "10001", "10002"]),
        ("card", ["7", "8", "4111111111111111"]),
        ("contact", ["+4915112345678", "+4915112345679"]),
        ("part", ["12e3", "14e5"]),
        ("price", ["$5", "€5"]),
        ("month", ["2024-03", "2024-04"]),
        ("size", ["7", "red", "10²"]),
    ],
)
def test_versions_and_codes_stay_as_written(name, cells):
    assert typed(cells, name) == cells


def test_a_price_typed_by_hand_is_no_version():
    assert typed(["4.50", "3.5"], "Unit price") == typed(["4.50", "3.5"], decimal="point") == [4.5, 3.5]


def test_the_files_other_columns_show_what_a_column_cannot():
    assert typed(["1.200", "85"], beside=["45,5", "4"]) == [1200, 85]
    assert typed(["1.200", "85"], beside=["45.5", "4"]) == [1.2, 85]
    assert typed(["01/02/2024"], beside=["25/02/2024"]) == ["2024-02-01"]


@pytest.mark.parametrize(
    ("cells", "option", "first"),
    [
        (["1,234", "5"], {"decimal": "comma"}, 1.234),
        (["1.234", "5"], {"decimal": "comma"}, 1234),
        (["1,234", "1,5", "1.5"], {"decimal": "point"}, 1234),
        (["01/02/2024", "03/04/2024"], {"time_format": "month-first"}, "2024-01-02"),
        (["01/02/2024", "03/04/2024"], {"time_format": "%d/%m/%Y"}, "2024-02-01"),
        (["01/02/2024", "03/04/2024"], {"time_format": "text"}, "01/02/2024"),
    ],
)
def test_what_the_file_cannot_show_is_asked_for(cells, option, first):
    [name] = option
    with pytest.raises(InputError, match=f"a.csv, column 'value': .*{cells[0]}.*--{name.replace('_', '-')}") as raised:
        typed(cells)
    assert (raised.value.param, typed(cells, **option)[0]) == (name, first)


def test_stray_cells_stay_text_and_are_named(caplog):
    assert typed(["1", "2", "three"]) == [1, 2, "three"]
    assert "'value' keeps 1 of its cells as text, such as 'three'" in caplog.text


@pytest.mark.parametrize("form", ["{:,.2f}", "${:,.2f}", "{:.1f}", "{:,.0f} USD", "{:_.2f} €"])
@pytest.mark.parametrize("marks", [",.", ".,", " ,"])
def test_amounts_come_back_as_they_were_written_out(form, marks):
    chance = random.Random(0)
    amounts = [chance.choice([1, -1]) * 10 ** chance.uniform(0, 7) for _ in range(500)]
    plain = [form.format(amount).replace("_", ",") for amount in amounts]
    cells = [cell.translate(str.maketrans(",.", marks)) for cell in plain]
    assert typed(cells) == [float(re.sub(r"[^-\d.]", "", cell)) for cell in plain]
