import numpy as np
import pytest

from wordkin.collections.sqlite import vector_index
from wordkin.collections.whitening import Whitening, moments_of
from wordkin.index import growing


@pytest.fixture
def builds(monkeypatch):
    monkeypatch.setattr(growing, "EXACT_UP_TO", 100)
    made = []
    monkeypatch.setattr(vector_index, "GrowingIndex", lambda *given: made.append(given) or growing.GrowingIndex(*given))
    return made


@pytest.fixture
def large(store, publish, tmp_path):
    random, words = np.random.default_rng(0), [f"w{n}" for n in range(500)]
    collection = store.create("large", publish(tmp_path / "model", words, random.normal(0.3, 1, (500, 30))))
    texts = [" ".join(random.choice(words, 5)) for _ in range(4_000)]
    collection.upsert({"id": n, "text": text, "metadata": {"n": n}} for n, text in enumerate(texts))
    return collection


def exactly(collection, query, least=0):
    documents = list(collection)
    vectors = collection.model.embed([query] + [document.text for document in documents]).vectors
    directions = Whitening.of(moments_of(vectors[1:]).tobytes()).directions(vectors)
    ranked = (documents[at] for at in np.argsort(-directions[1:] @ directions[0]))
    return [document.id for document in ranked if document.metadata["n"] >= least][:10]


@pytest.mark.parametrize("least", [0, 2_000, 3_900])
def test_the_index_finds_what_exact_search_finds(builds, large, found, least):
    for query in ("w1", "w2 w30", "w400 w7 w9"):
        only = {"n": {"$gte": least}} if least else None
        assert found(large, query, mode="centroid", filter=only) == exactly(large, query, least)


def test_removing_all_the_nearest_still_leaves_a_full_answer(builds, large, found):
    large.delete(found(large, "w1", mode="centroid", k=600))
    assert found(large, "w1", mode="centroid") == exactly(large, "w1")
    assert len(builds) == 1


def test_one_more_document_builds_nothing_and_a_doubling_builds_once(builds, large, found):
    for n in range(5):
        large.upsert([{"id": f"new{n}", "text": f"w{n}"}])
        assert found(large, f"w{n}", mode="centroid", k=1) == [f"new{n}"]
    assert len(builds) == 1
    large.upsert({"id": f"more{n}", "text": f"w{n % 500}"} for n in range(4_100))
    for _ in range(2):
        found(large, "w1")
    assert len(builds) == 2


def test_an_index_begun_on_documents_with_no_known_word_serves_later_ones(builds, store, large, found):
    texts = list(large)[:1_000]
    late = store.create("late", large.model)
    late.upsert({"id": f"zzz{n}", "text": "zzz", "metadata": {"n": -1}} for n in range(2_000))
    assert found(late, "w1", mode="centroid") == []
    late.upsert(texts)
    assert found(late, "w1", mode="centroid") == exactly(late, "w1")
    assert len(builds) == 1
