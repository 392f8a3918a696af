from collections import Counter

import pytest

from wordkin import InputError


def with_metadata(empty, documents, metadata):
    empty.upsert(one | {"metadata": metadata(n)} for n, one in enumerate(documents))
    return empty


def test_each_theme_is_counted_for_each_value(empty, documents):
    def shops(n):
        return [["north"], ["north", "south", "south"], [], ["north", True], [None], [1], ["north"]][n % 7]

    result = with_metadata(empty, documents, lambda n: {"at": {"shop": shops(n)}}).themes(
        3, by="at.shop", assignments=True
    )
    assert (result.by.values, result.by.per, result.by.missing) == (["north", "south", "true", "1"], None, 86)
    for place, theme in enumerate(result.themes):
        own = [n for n in range(300) if result.assignments[f"d{n}"] == place]
        assert theme.counts == Counter(str(shop).lower() for n in own for shop in set(shops(n)) if shop)
        assert theme.trend is None
    assert result.by.totals == [171, 43, 43, 43]
    assert result.token == empty.themes(3).token


@pytest.mark.parametrize(
    ("per", "chosen", "totals"),
    [
        (
            None,
            "day",
            {"2023-12-31": 75, "2024-01-01": 75, **{f"2024-01-0{n}": 0 for n in range(2, 7)}, "2024-01-07": 75},
        ),
        ("week", "week", {"2023-12-25": 75, "2024-01-01": 150}),
        ("month", "month", {"2023-12": 75, "2024-01": 150}),
        ("year", "year", {"2023": 75, "2024": 150}),
    ],
)
def test_dates_fall_into_periods_with_no_gap(empty, documents, per, chosen, totals):
    dates = ["2023-12-31T23:59:00-05:00", "2024-01-01", "2024-01-07 12:00", None]
    by = with_metadata(empty, documents, lambda n: {"day": dates[n % 4]}).themes(3, by="day", per=per).by
    assert (by.per, list(zip(by.values, by.totals, strict=True)), by.missing) == (chosen, list(totals.items()), 75)


@pytest.mark.parametrize("value", [lambda month: f"2024-{month:02}-15", lambda month: month])
def test_a_theme_grows_if_its_share_does(empty, documents, topics, value):
    def month(n):
        return [1 + n // 50, 7 + n // 50, 1 + n // 25][n % 3]

    result = with_metadata(empty, documents, lambda n: {"when": value(month(n))}).themes(3, by="when")
    trends = {int(theme.examples[0].id[1:]) % 3: theme.trend for theme in result}
    assert trends == {0: "shrinking", 1: "growing", 2: "steady"}
    assert len(result.by.values) == 12


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ({"by": "Shop"}, "keys: 'day', 'serial', 'shop'"),
        ({"by": "shop", "per": "day"}, "Leave out per"),
        ({"per": "day"}, "per needs by"),
        ({"by": "day", "per": "day"}, "longer period"),
        ({"by": "serial"}, "1,200 values"),
    ],
)
def test_what_cannot_be_counted_is_named(empty, documents, options, fix):
    with_metadata(
        empty, documents, lambda n: {"shop": "a", "day": f"{1900 + n}-02-28", "serial": [n + 300 * k for k in range(4)]}
    )
    with pytest.raises(InputError, match=fix):
        empty.themes(3, **options)
