"""What only a remote collection does. Those in `collections/` that take a store run on a server too."""

import pytest

from wordkin import InputError


@pytest.fixture(scope="module")
def strict(serving):
    with serving(max_batch=7) as served:
        yield served


def test_documents_go_in_parts_and_keep_their_order(strict, documents):
    notes, ids = strict.server.create("parts"), [document["id"] for document in documents[:40]]
    assert notes.upsert(documents[:40]) == ids
    assert [document.id for document in notes.get_many(reversed(ids))] == ids[::-1]
    assert (notes.delete(ids[5:]), len(notes), notes.get_many([]), notes.upsert([])) == (35, 5, [], [])


def test_a_search_waits_for_the_embeddings_of_a_retrained_model(strict, model, retrained, documents):
    (notes := strict.server.create("notes", strict.serve(model))).upsert(documents[:30])
    strict.serve(retrained)
    assert (notes.search("sea").mode, notes.model.id, notes.info().embedded) == ("hybrid", retrained.id, 30)


def test_a_collection_is_not_opened_with_a_model_that_it_does_not_use(strict, model, plain_model):
    strict.server.create("own", strict.serve(model))
    with pytest.raises(InputError, match="model is 'tiny'"):
        strict.server.collection("own", strict.serve(plain_model))


def test_a_query_is_asked_in_another_language(strict, languages):
    _, german, aligned = map(strict.serve, languages)
    (notes := strict.server.create("german", german)).upsert({"id": n, "text": f"d{n}"} for n in range(200, 205))
    assert notes.search("e203", asked_in=aligned).results[0].id == "203"
