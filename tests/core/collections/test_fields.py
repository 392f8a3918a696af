from dataclasses import astuple


def test_each_key_has_its_commonest_values_and_numbers_and_dates_their_range(empty):
    assert empty.fields() == []
    all_metadata = [
        {"stars": 4.5, "day": "2021-03-01T10:00", "by": {"names": ["Ann", "Bo"]}, "flag": 1},
        {"stars": "n/a", "day": "2020-12-31", "by": {"names": ["Bo"]}, "flag": True, "story": "long " * 100},
        {"stars": 2, "day": None, "flag": True},
    ]
    empty.upsert({"id": n, "text": "sea", "metadata": metadata} for n, metadata in enumerate(all_metadata))
    assert repr(list(map(astuple, empty.fields()))) == repr(
        [
            ("by.names", "other", ["Bo", "Ann"], None, None),
            ("day", "date", ["2021-03-01T10:00", "2020-12-31", None], "2020-12-31", "2021-03-01T10:00"),
            ("flag", "other", [True, 1], None, None),
            ("stars", "number", [4.5, "n/a", 2], 2, 4.5),
            ("story", "other", [], None, None),
        ]
    )


def test_a_large_collection_is_sampled_from_end_to_end(filled, monkeypatch):
    monkeypatch.setattr("wordkin.collections.fields.SAMPLE", 7)
    n, topic = filled.fields()
    assert (n.least, n.most, len(n.values), topic.key) == (0, 299, 7, "topic")


def test_values_are_found_by_a_part_however_rare(empty):
    names = ["Zoë Clinton", *(f"name {n // 2}" for n in range(300))]
    empty.upsert({"id": n, "text": "sea", "metadata": {"by": name, "n": n}} for n, name in enumerate(names))
    assert "Zoë Clinton" not in empty.fields()[0].values
    assert [(field.key, field.values) for field in empty.fields(contains="ZOE c")] == [("by", ["Zoë Clinton"])]
