import numpy as np
import pytest

from wordkin.collections.index import vectors
from wordkin.collections.whitening import Whitening, moments_of


@pytest.fixture(params=[30, 33], ids=["even", "odd"])
def large(request, store, publish, tmp_path, monkeypatch):
    """It has several segments, of several blocks each."""
    monkeypatch.setattr(vectors, "_NUMBERS", 50_000)
    monkeypatch.setattr(vectors, "_BLOCK_ROWS", 700)
    random, words = np.random.default_rng(0), [f"w{n}" for n in range(500)]
    collection = store.create("large", publish(tmp_path / "model", words, random.normal(0.3, 1, (500, request.param))))
    texts = [" ".join(random.choice(words, 5)) for _ in range(4_000)]
    collection.upsert({"id": n, "text": text, "metadata": {"n": n}} for n, text in enumerate(texts))
    return collection


def assert_exact(collection, query, least=0):
    """The ten hits are as near as the ten nearest, to within what the index can tell apart."""
    documents = list(collection)
    embedded = collection.model.embed([query] + [document.text for document in documents]).vectors
    directions = Whitening.of(moments_of(embedded[1:])).directions(embedded)
    pairs = zip(documents, directions[1:] @ directions[0], strict=True)
    cosines = {document.id: cosine for document, cosine in pairs if document.metadata["n"] >= least}
    hits = collection.search(query, mode="centroid", filter={"n": {"$gte": least}} if least else None)
    assert [cosines[hit.id] for hit in hits] == pytest.approx(sorted(cosines.values(), reverse=True)[:10], abs=2e-3)


@pytest.mark.parametrize("least", [0, 2_000, 3_900])
def test_the_index_finds_what_exact_search_finds(large, least):
    for query in ("w1", "w2 w30", "w400 w7 w9"):
        assert_exact(large, query, least)


def test_removing_all_the_nearest_still_leaves_a_full_answer(large, found):
    large.delete(found(large, "w1", mode="centroid", k=600))
    assert_exact(large, "w1")


def test_the_index_still_serves_when_the_collection_has_turned_to_other_subjects(large, found):
    found(large, "w1", mode="centroid")
    texts = (f"w{n % 7} w{n % 11} w{n % 500}" for n in range(9_000))
    large.upsert({"id": f"more{n}", "text": f"w1 w2 {text}", "metadata": {"n": 0}} for n, text in enumerate(texts))
    for query in ("w100", "w200 w30", "w400 w70 w90"):
        assert_exact(large, query)


def test_an_index_begun_on_documents_with_no_known_word_serves_later_ones(store, large, found):
    texts = list(large)[:1_000]
    late = store.create("late", large.model)
    late.upsert({"id": f"zzz{n}", "text": "zzz", "metadata": {"n": -1}} for n in range(2_000))
    assert found(late, "w1", mode="centroid") == []
    late.upsert(texts)
    assert_exact(late, "w1")
