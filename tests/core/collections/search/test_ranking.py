import numpy as np
import pytest

from wordkin import InputError
from wordkin.collections.search import ranking
from wordkin.collections.whitening import Whitening, moments_of

TERMS = {
    "the and": 1,
    "a sea": 1,
    "the seas and the sea": 1,
    "sea rice": 2,
    "sea lake rice soup": 4,
    "sea lake pond bay rice soup": 4,
}
"""How many terms each query counts as having."""


@pytest.mark.parametrize("is_pretrained", [False, True])
def test_hybrid_leans_on_vectors_as_far_as_the_model_and_the_query_deserve(
    store, model, taught, documents, is_pretrained, monkeypatch
):
    # No query then counts as reworded.
    monkeypatch.setattr(ranking, "COVERAGES", (-2, -1))
    model_trust = 1 if is_pretrained else (model.manifest.corpus.tokens / 100_000) ** 0.5
    collection = store.create("notes", taught if is_pretrained else model)
    ids = collection.upsert(documents[:30])
    vectors = collection.model.embed(document["text"] for document in documents[:30]).vectors
    directions = Whitening.of(moments_of(vectors)).directions(vectors)

    def scores(query, mode):
        hits = {hit.id: hit.score for hit in collection.search(query, mode=mode, k=30).results}
        return np.array([hits.get(id, 0) for id in ids])

    for query, terms in TERMS.items():
        trust = model_trust * (terms / 4) ** 0.5
        query_share = trust * (ranking.PRETRAINED_QUERY_SHARE if is_pretrained else ranking.QUERY_SHARE)
        feedback_share = trust * ranking.FEEDBACK_SHARE
        keywords = scores(query, "keyword")
        expected = (1 - query_share - feedback_share) * keywords / (keywords.max() or 1)
        expected += query_share * scores(query, "centroid")
        first = np.argsort(-expected, kind="stable")[: ranking.FEEDBACK_DOCUMENTS]
        expected += feedback_share * directions @ np.average(directions[first], 0, expected[first].clip(1e-6) ** 8)
        assert scores(query, "hybrid") == pytest.approx(expected, abs=2e-3), query


@pytest.mark.parametrize("query", ["sea", "lake pond rice soup"])
def test_alpha_runs_from_keywords_to_meaning_with_no_jump_at_either_end(filled, query):
    def scores(**options):
        return {hit.id: hit.score for hit in filled.search(query, k=300, matches=False, **options)}

    by_keyword, by_meaning = scores(mode="keyword"), scores(mode="centroid")
    assert (scores(alpha=0), scores(alpha=1)) == (by_keyword, by_meaning)
    assert scores(alpha=1 - 1e-6) == pytest.approx(by_meaning, abs=1e-4)
    assert [by_keyword.get(id, 0) for id in scores(alpha=1e-9)][:30] == pytest.approx(list(by_keyword.values())[:30])


def test_a_taught_model_counts_for_more_where_keywords_find_little_of_the_query(store, taught, documents):
    (collection := store.create("notes", taught)).upsert(documents[:30])

    def distance_from_meaning(query):
        hybrid, centroid = (collection.search(query, k=30, mode=mode).results for mode in ("hybrid", "centroid"))
        cosines = {hit.id: hit.score for hit in centroid}
        return np.mean([abs(hit.score - cosines[hit.id]) for hit in hybrid])

    assert distance_from_meaning("sea king queen throne") < 0.04 < distance_from_meaning("sea lake pond bay")


@pytest.mark.parametrize("code", ["E4521", "XR-2040", "max_retries", "880123"])
def test_a_document_that_holds_a_code_scores_no_less_than_by_keywords(store, taught, documents, code):
    (collection := store.create("notes", taught)).upsert([*documents, {"id": "coded", "text": f"rice soup {code}"}])
    best = collection.search(f"sea {code}").results[0]
    assert (best.id, best.score) == ("coded", pytest.approx(1))


@pytest.fixture
def notes(store, varied_model, documents):
    (collection := store.create("notes", varied_model)).upsert([*documents, {"id": "a", "text": "a refund for soup"}])
    return collection


def test_a_document_has_one_relevance_whichever_mode_finds_it(notes):
    modes = ("keyword", "hybrid", "centroid")
    keyword, *others = ({hit.id: hit.relevance for hit in notes.search("lake", mode=m, k=400).results} for m in modes)
    for other in others:
        assert {id: other[id] for id in keyword} == pytest.approx(keyword, abs=1e-5)
        assert all(0 <= value <= 1 for value in other.values())


def test_an_answer_passes_one_half_and_the_best_hit_for_a_stray_query_does_not(notes):
    def best(query):
        return notes.search(query).results[0].relevance

    assert min(best("refund"), best("ocean stream")) > 0.5
    assert best("refund") > best("refund amazon") > 0.2 > best("chocolate soup recipe for a giraffe")


@pytest.mark.parametrize("mode", ["keyword", "hybrid", "centroid"])
def test_min_relevance_applies_before_the_cut(notes, found, mode):
    hits = notes.search("lake pond", mode=mode, k=400).results
    least = sorted(hit.relevance for hit in hits)[-20] - 1e-4
    expected = [hit.id for hit in hits if hit.relevance >= least]
    assert found(notes, "lake pond", mode=mode, min_relevance=least, k=400) == expected
    assert found(notes, "lake pond", mode=mode, min_relevance=least, k=5, offset=5) == expected[5:10]
    assert found(notes, "chocolate soup recipe for a giraffe", mode=mode, min_relevance=0.5) == []


@pytest.mark.parametrize("least", [-0.1, 50, float("nan")])
def test_min_relevance_is_from_0_to_1(empty, least):
    with pytest.raises(InputError, match="from 0 to 1"):
        empty.search("sea", min_relevance=least)


def test_an_answer_is_relevant_in_a_collection_of_one(empty):
    empty.upsert(["The harbour of Lima was rebuilt in 1747 after an earthquake."])
    assert empty.search("When was Lima's harbour rebuilt by the viceroy?").results[0].relevance > 0.5
