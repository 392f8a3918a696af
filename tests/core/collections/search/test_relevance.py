import pytest

from wordkin import InputError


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
def test_min_relevance_is_from_0_to_1(filled, least):
    with pytest.raises(InputError, match="from 0 to 1"):
        filled.search("sea", min_relevance=least)


def test_an_answer_is_relevant_in_a_collection_of_one(empty):
    empty.upsert(["The harbour of Lima was rebuilt in 1747 after an earthquake."])
    assert empty.search("When was Lima's harbour rebuilt by the viceroy?").results[0].relevance > 0.5
