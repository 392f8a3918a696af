from collections import Counter

import numpy as np
import pytest

import wordkin
from wordkin import InputError


@pytest.fixture(scope="module", params=["plain_model", "varied_model"])
def model(request):
    """Centroids of word vectors, and a table for texts."""
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("k", [None, 3])
def test_themes_are_the_topics(filled, documents, topics, k):
    result = filled.themes(k, assignments=True)
    assert [theme.size for theme in result.themes] == [100] * 3
    for place, theme in enumerate(result.themes):
        [topic] = {held["metadata"]["topic"] for held in documents if result.assignments[held["id"]] == place}
        assert sorted(theme.words) == sorted(topics[topic])
        assert [example.metadata["topic"] for example in theme.examples] == [topic] * 3
    assert filled.themes(k).themes == result.themes


def test_a_filter_chooses_the_documents_and_the_largest_group_comes_first(filled):
    result = filled.themes(2, filter={"$or": [{"topic": 0, "n": {"$lt": 60}}, {"topic": 1}]})
    assert [(theme.size, theme.examples[0].metadata["topic"]) for theme in result.themes] == [(100, 1), (20, 0)]
    assert result.assignments is None
    assert filled.themes(filter={"topic": 9}).themes == []


def test_equal_answers_count_each_and_are_shown_once_and_unknown_ones_stand_apart(store, plain_model):
    empty = store.create("notes", plain_model)
    assert empty.themes().themes == []
    empty.upsert({"id": n, "text": text} for n, text in enumerate(["zzz", "", *["sea"] * 5]))
    result = empty.themes(4, assignments=True)
    [theme] = result.themes
    assert (theme.size, theme.words, len(theme.examples), result.unassigned) == (5, ["sea"], 1, 2)
    assert list(result.assignments.values()) == [None, None, 0, 0, 0, 0, 0]


def test_a_guessed_vector_puts_no_document_in_a_theme(empty):
    empty.upsert({"id": n, "text": text} for n, text in enumerate(["zzq xkq", "", "zzq, Sea!", *["sea"] * 5]))
    result = empty.themes(1)
    assert ([theme.size for theme in result.themes], result.unassigned) == ([6], 2)
    assert [document.id for document in empty.theme_documents(result.token, None)] == ["0", "1"]


def subjects_of(result):
    return {(place, int(id[1:]) % 3) for id, place in result.assignments.items()}


@pytest.mark.parametrize("form", ["{0}.\n\nKind regards: {1}. Ticket {3}.", "@{2} {0}", "{2} {0}", "{1}! {0}"])
def test_what_many_documents_repeat_decides_no_theme(empty, documents, topics, form):
    footers = [" ".join(topic * 3) for topic in topics]
    names = ["king", "woman", "queen"]
    empty.upsert(
        {"id": one["id"], "text": form.format(one["text"], footers[n // 3 % 3], names[n // 9 % 3], n)}
        for n, one in enumerate(documents)
    )
    result = empty.themes(3, assignments=True)
    assert len(subjects_of(result)) == 3
    assert not {"king", "regards"} & {word for theme in result for word in theme.words}
    assert set(paged(empty, result.token, 1)) == {id for id, place in result.assignments.items() if place == 1}


def test_a_form_letter_and_a_subject_that_opens_its_texts_still_count(empty, documents, topics):
    letters = [f"{' '.join(topics[n % 3])}.\nKing {chr(65 + n % 26)}{chr(97 + n // 26)}" for n in range(90)]
    empty.upsert({"id": f"d{n}", "text": text} for n, text in enumerate(letters))
    assert len(subjects_of(empty.themes(3, assignments=True))) == 3
    empty.upsert(
        one | {"text": f"{['pizza', 'ruby', 'fjord'][n % 3]} {one['text']}"} for n, one in enumerate(documents)
    )
    assert {theme.words[0] for theme in empty.themes(3)} == {"pizza", "ruby", "fjord"}


@pytest.mark.parametrize("count", range(1, 6))
def test_a_handful_of_documents_are_all_assigned(empty, count):
    empty.upsert(["sea", "rust", "rice", "lake", "java"][:count])
    for k in (None, 2, 50):
        assert sum(theme.size for theme in empty.themes(k).themes) == count


def paged(collection, token, theme, after=""):
    ids = []
    while after is not None:
        page = collection.theme_documents(token, theme, after=after, limit=30)
        ids, after = ids + [document.id for document in page.documents], page.next
    return ids


def test_another_process_pages_through_the_themes_shown_with_no_clustering(filled, place, model, monkeypatch):
    filled.upsert({"id": f"blank{n}", "text": "", "metadata": {"n": n}} for n in range(40))
    result = filled.themes(5, filter={"n": {"$lt": 250}}, assignments=True)
    monkeypatch.delattr("wordkin.index.centres")
    with wordkin.open_store(place) as again:
        pages = {theme: paged(again.collection("notes", model), result.token, theme) for theme in [*range(5), None]}
    assert {id: theme for theme, ids in pages.items() for id in ids} == result.assignments
    assert [len(ids) for ids in pages.values()] == [*(theme.size for theme in result.themes), result.unassigned]
    assert sum(map(len, pages.values())) == 290
    assert [pages[place][0] for place in range(5)] == [theme.examples[0].id for theme in result.themes]
    assert pages[None] == [f"blank{n}" for n in range(40)]


def test_the_nearest_come_first(filled, model, documents):
    page = filled.theme_documents(filled.themes(3).token, 0, limit=100)
    mean = model.embed([held["text"] for held in documents]).vectors.sum(axis=0) / 301
    offsets = model.embed([held.text for held in page.documents]).vectors - mean
    units = offsets / np.linalg.norm(offsets, axis=1, keepdims=True)
    cosines = units @ units.sum(axis=0) / np.linalg.norm(units.sum(axis=0))
    assert cosines == pytest.approx(np.sort(cosines)[::-1], abs=2e-4)
    assert (page.total, page.next, page.changed) == (100, None, False)


def test_writes_between_pages_are_told_and_make_no_page_repeat_or_skip(filled):
    token = filled.themes(3).token
    whole, first = paged(filled, token, 1), filled.theme_documents(token, 1, limit=10)
    filled.delete([whole[0], whole[50]])
    tagged = {"id": whole[9], "text": first.documents[9].text, "metadata": {"read": True}}
    filled.upsert([tagged, *({"id": f"new{n}", "text": "sea rust rice"} for n in range(200))])
    assert paged(filled, token, 1, first.next) == whole[10:50] + whole[51:]
    page = filled.theme_documents(token, 1)
    assert (page.total, page.changed) == (97, True)


def test_a_token_is_refused_by_another_collection_or_model(store, filled, model, documents, subword_folder):
    token = filled.themes(3).token
    twin = store.create("twin", model)
    twin.upsert(documents)
    for other in (twin, store.collection("notes"), store.create("notes", wordkin.load(subword_folder))):
        with pytest.raises(InputError, match="Ask for the themes again"):
            other.theme_documents(token, 0)


def test_a_bad_token_theme_or_place_is_named(filled):
    token = filled.themes(3).token
    bad = [("token", value) for value in ("", "é", token[:-8], token[4:])]
    for param, value in [*bad, ("theme", 3), ("theme", -1), ("after", "d1"), ("limit", 0)]:
        with pytest.raises(InputError) as raised:
            filled.theme_documents(**{"token": token, "theme": 0, param: value})
        assert raised.value.param == param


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
