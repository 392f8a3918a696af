import numpy as np
import pytest

from wordkin.collections.search import ranking
from wordkin.collections.whitening import Whitening, moments_of


@pytest.mark.parametrize(
    ("query", "terms"),
    [
        ("the and", 1),
        ("a sea", 1),
        ("the seas and the sea", 1),
        ("sea rice", 2),
        ("sea lake rice soup", 4),
        ("sea lake pond bay rice soup", 4),
    ],
)
@pytest.mark.parametrize("is_pretrained", [False, True])
def test_hybrid_leans_on_vectors_as_far_as_the_model_and_the_query_deserve(
    store, model, taught, documents, query, terms, is_pretrained
):
    trust = (1 if is_pretrained else (model.manifest.corpus.tokens / 100_000) ** 0.5) * (terms / 4) ** 0.5
    query_share = trust * (ranking.PRETRAINED_QUERY_SHARE if is_pretrained else ranking.QUERY_SHARE)
    feedback_share, model, documents = (
        trust * ranking.FEEDBACK_SHARE,
        taught if is_pretrained else model,
        documents[:30],
    )
    (collection := store.create("notes", model)).upsert(documents)

    def scores(mode):
        hits = {hit.id: hit.score for hit in collection.search(query, mode=mode, k=30).results}
        return np.array([hits.get(document["id"], 0) for document in documents])

    vectors, keywords = model.embed(document["text"] for document in documents).vectors, scores("keyword")
    directions = Whitening.of(moments_of(vectors)).directions(vectors)
    expected = (1 - query_share - feedback_share) * keywords / (keywords.max() or 1) + query_share * scores("centroid")
    first = np.argsort(-expected, kind="stable")[: ranking.FEEDBACK_DOCUMENTS]
    expected += feedback_share * directions @ np.average(directions[first], 0, expected[first].clip(1e-6) ** 8)
    assert scores("hybrid") == pytest.approx(expected, abs=2e-3)
