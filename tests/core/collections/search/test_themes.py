import pytest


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


def test_with_a_table_for_texts_only_a_document_with_no_word_stands_apart(store, varied_model):
    notes = store.create("notes", varied_model)
    notes.upsert({"id": n, "text": text} for n, text in enumerate(["zzz", "", *["sea"] * 5]))
    result = notes.themes(4)
    assert ([theme.size for theme in result.themes], result.unassigned) == ([5, 1], 1)


@pytest.mark.parametrize("count", range(1, 6))
def test_a_handful_of_documents_are_all_assigned(empty, count):
    empty.upsert(["sea", "rust", "rice", "lake", "java"][:count])
    for k in (None, 2, 50):
        assert sum(theme.size for theme in empty.themes(k).themes) == count
