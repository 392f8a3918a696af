import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin import InputError

VALUES = [0, 1, 1.0, 2.5, -3, "1", "a", "B", "é", "", "' OR 1 --", True, False, None]
METADATA = [{}, *({"a": value} for value in VALUES), *({"a": [value, 7], "b": {"c": value}} for value in VALUES)]
ORDERS = {"$lt": operator.lt, "$lte": operator.le, "$gt": operator.gt, "$gte": operator.ge}

values = st.sampled_from(VALUES)
conditions = st.one_of(
    st.tuples(st.sampled_from(["$eq", "$ne"]), values),
    st.tuples(st.sampled_from(["$in", "$nin"]), st.lists(values, max_size=3)),
    st.tuples(st.sampled_from(list(ORDERS)), st.sampled_from([1, 2.5, "a", ""])),
    st.tuples(st.just("$exists"), st.booleans()),
)
filters = st.recursive(
    st.dictionaries(
        st.sampled_from(["a", "b.c", "z"]), st.lists(conditions, min_size=1, max_size=2).map(dict), min_size=1
    ),
    lambda inner: st.dictionaries(
        st.sampled_from(["$and", "$or"]), st.lists(inner, min_size=1, max_size=2), min_size=1
    ),
    max_leaves=4,
)


def kind(value):
    return float if type(value) is int else type(value)


def holds(held, name, wanted):
    if name == "$exists":
        return bool(held) == wanted
    if name in ORDERS:
        return any(kind(value) is kind(wanted) and ORDERS[name](value, wanted) for value in held)
    options = wanted if name in ("$in", "$nin") else [wanted]
    return any(kind(a) is kind(b) and a == b for a in held for b in options) == (name in ("$eq", "$in"))


def passes(metadata, written):
    a = metadata.get("a", [])
    held = {"a": a if isinstance(a, list) else [a], "b.c": list(metadata.get("b", {}).values()), "z": []}
    return all(
        (all if key == "$and" else any)(passes(metadata, part) for part in wanted)
        if key.startswith("$")
        else all(holds(held[key], *condition) for condition in wanted.items())
        for key, wanted in written.items()
    )


@pytest.fixture(scope="module")
def described(shared_store, model):
    collection = shared_store.create("described", model)
    collection.upsert({"id": n, "text": "sea", "metadata": metadata} for n, metadata in enumerate(METADATA))
    return collection


@given(filters)
def test_a_filter_agrees_with_checking_each_document(described, found, written):
    expected = {str(n) for n, metadata in enumerate(METADATA) if passes(metadata, written)}
    assert set(found(described, "sea", k=100, filter=written, matches=False)) == expected


def test_a_bare_value_means_equal_and_a_bare_list_means_any_of(described, found):
    assert found(described, "sea", filter={"a": "B"}) == found(described, "sea", filter={"a": {"$eq": "B"}}) != []
    assert len(found(described, "sea", filter={"a": ["B", "é"]})) == 4
    assert len(found(described, "sea", k=100, filter={"b": {"$exists": True}})) == len(VALUES)


def test_long_strings_and_large_numbers_compare_exactly(empty, found):
    long, large = "ü\0" * 5_000, 2**53
    empty.upsert({"id": n, "text": "sea", "metadata": {"s": f"{long}{n}", "n": large + n}} for n in range(3))
    for wanted in ({"s": f"{long}1"}, {"s": {"$gt": f"{long}0", "$lt": f"{long}2"}}, {"n": large + 1}):
        assert found(empty, "sea", filter=wanted) == ["1"]
    assert found(empty, "sea", filter={"n": {"$lte": float(large)}}) == ["0"]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ({"a": {"gte": 1}}, r"no operator 'gte'.*\$gte.*'a.gte'"),
        ({"$not": {}}, "keys are"),
        ({"$or": []}, "one or more"),
        ({"$or": [{}]}, "at least one key"),
        ({"a": {}}, "dict"),
        ({"a": {"$in": 1}}, "a list"),
        ({"a": {"$gt": True}}, "number or a string"),
        ({"a": float("inf")}, "inf"),
        ({"a": 2**70}, "64 bits"),
        ({"$or": [{"a": n} for n in range(200)]}, "100 conditions"),
    ],
)
def test_a_bad_filter_names_its_fault(described, written, cause):
    with pytest.raises(InputError, match=cause):
        described.search("sea", filter=written)


BOUNDS = [
    ({"$lte": "2024-03-31"}, "abcde"),
    ({"$gt": "2024-03-31"}, "f"),
    ({"$lt": "2024-03-31"}, "a"),
    ({"$gte": "2024-03-31"}, "bcdef"),
    ({"$lte": "2024-03-31 09:00"}, "abc"),
    ({"$lte": "2024-03-31T14:00"}, "abcd"),
    ({"$gte": "2024-03-31 14:00:00"}, "def"),
    ({"$gt": "2024-03-31T09:00"}, "def"),
]


def test_a_date_as_a_bound_stands_for_its_whole_day(empty):
    times = ["03-30T23:59:59", "03-31", "03-31T09:00:30", "03-31 14:00:00", "03-31T15:00:00Z", "04-01"]
    empty.upsert(
        {"id": id, "text": "sea", "metadata": {"at": f"2024-{at}"}} for id, at in zip("abcdef", times, strict=True)
    )
    for bound, passing in BOUNDS:
        assert "".join(document.id for document in empty.page(filter={"at": bound})) == passing, bound
