import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from http import HTTPStatus
from pathlib import PurePosixPath
from uuid import UUID

import numpy as np
import pandas as pd
import pytest

from wordkin import InputError

FORMS = [
    (date(2024, 3, 1), "2024-03-01"),
    (datetime(2024, 3, 1, 9, 30, tzinfo=UTC), "2024-03-01T09:30:00+00:00"),
    (pd.Timestamp("2024-03-01 09:30"), "2024-03-01T09:30:00"),
    (np.datetime64("2024-03-01"), "2024-03-01"),
    (np.array(["2024-03-01T09:30", "NaT"], "M8[ns]"), ["2024-03-01T09:30:00", None]),
    ((timedelta(minutes=1), np.timedelta64(2 * 10**9, "ns")), [60.0, 2.0]),
    (PurePosixPath("docs/a.pdf"), "docs/a.pdf"),
    (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
    ((np.int64(3), np.float32(0.1), np.float64(0.5), np.True_, np.str_("a"), np.array(2)), [3, 0.1, 0.5, True, "a", 2]),
    ((Decimal("9.99"), Decimal("12345678901234567")), [9.99, 12345678901234567]),
    ((None, float("nan"), np.float32("nan"), pd.NA, pd.NaT), [None] * 5),
    ({"b", "a"}, ["a", "b"]),
    (HTTPStatus.OK, 200),
    ({np.int64(1): ((0, 1), (2, 3))}, {"1": [[0, 1], [2, 3]]}),
]


def test_each_value_is_stored_in_its_plain_form_and_the_callers_metadata_is_untouched(empty):
    metadata = {str(n): given for n, (given, _) in enumerate(FORMS)}
    [found] = empty.get_by_ids(empty.add_texts(["rice"], [metadata]))
    for n, (_, expected) in enumerate(FORMS):
        assert json.dumps(found.metadata[str(n)]) == json.dumps(expected)
    assert metadata["0"] == date(2024, 3, 1)


def test_a_filter_takes_the_values_that_were_stored(empty):
    days = [{"day": date(2024, 3, n), "source": PurePosixPath(f"{n}.txt"), "p": np.float32(n / 10)} for n in (1, 2, 3)]
    empty.add_texts(["rice"] * 3, days, ids=np.arange(1, 4))
    for filter, expected in [
        ({"day": {"$gt": date(2024, 3, 1)}}, {"2", "3"}),
        ({"source": (PurePosixPath("1.txt"), "3.txt")}, {"1", "3"}),
        ({"p": 0.1}, {"1"}),
    ]:
        assert {found.id for found in empty.similarity_search("rice", filter=filter)} == expected
    empty.delete(filter={"day": date(2024, 3, 2)})
    assert [document.id for document in empty.collection] == ["1", "3"]


def test_times_in_different_zones_are_filtered_as_moments(empty):
    times = [datetime.fromisoformat("2024-03-01T09:00+09:00"), pd.Timestamp("2024-03-01T01:00-05:00")]
    empty.add_texts(["rice"] * 2, [{"sent": time} for time in times], ids=["earlier", "later"])
    between = datetime.fromisoformat("2024-03-01T04:00+01:00")
    assert [found.id for found in empty.similarity_search("rice", filter={"sent": {"$gt": between}})] == ["later"]


def test_what_has_no_plain_form_is_refused_before_anything_is_stored(empty):
    endless = {}
    endless["self"] = endless
    for value, message in [(b"\x00", "holds a bytes"), (float("inf"), "holds inf"), (endless, "nested more than")]:
        with pytest.raises(InputError, match=f"Document 1: .*{message}"):
            empty.add_texts(["rice", "sea"], [{}, {"value": value}], batch_size=1)
    assert len(empty.collection) == 0
