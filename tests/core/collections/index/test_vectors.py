import numpy as np
import pytest

from wordkin.collections.whitening import Whitening, moments_of

WORDS = [f"w{n}" for n in range(500)]
TEXTS = list(map(" ".join, np.random.default_rng(0).choice(WORDS, (2_500, 5))))


@pytest.fixture(autouse=True)
def _in_several_segments_of_several_blocks(monkeypatch):
    monkeypatch.setattr("wordkin.collections.index.vectors._NUMBERS", 30_000)
    monkeypatch.setattr("wordkin.collections.index.vectors._BLOCK_ROWS", 400)


@pytest.fixture(scope="module")
def models(publish, tmp_path_factory):
    """Of an even and an odd width, since a byte holds the codes of two dimensions."""
    folder, chance = tmp_path_factory.mktemp("models"), np.random.default_rng(1)
    return {dim: publish(folder / str(dim), WORDS, chance.normal(0.3, 1, (len(WORDS), dim))) for dim in (30, 33)}


@pytest.fixture
def large(request, store, models):
    return store.create("large", models[getattr(request, "param", 33)])


def add(collection, texts, first=0):
    """Gives the texts by their numbers, which are their ids too."""
    added = dict(enumerate(texts, first))
    collection.upsert({"id": n, "text": text, "metadata": {"n": n}} for n, text in added.items())
    return added


def assert_exact(collection, texts, queries, least=0):
    """The ten hits are as near as the ten nearest, to within what the index can tell apart."""
    embedded = collection.model.embed(list(texts.values())).vectors
    whitening = Whitening.of(moments_of(embedded))
    directions = whitening.directions(embedded)
    for query, direction in zip(queries, whitening.directions(collection.model.embed(queries).vectors), strict=True):
        cosines = {n: cosine for n, cosine in zip(texts, directions @ direction, strict=True) if n >= least}
        nearest = sorted(cosines.values(), reverse=True)[:10]
        hits = collection.search(query, mode="centroid", filter={"n": {"$gte": least}} if least else None)
        assert [cosines[int(hit.id)] for hit in hits] == pytest.approx(nearest, abs=2e-3)


@pytest.mark.parametrize("large", [30, 33], indirect=True)
def test_the_index_finds_what_exact_search_finds(large):
    texts = add(large, TEXTS)
    # The second filter lets through too many to compare them all, and the third few.
    for least in (0, 1_200, 2_400):
        assert_exact(large, texts, ["w1", "w2 w30", "w400 w7 w9"], least)


def test_removing_all_the_nearest_still_leaves_a_full_answer(large, found):
    texts = add(large, TEXTS)
    nearest = found(large, "w1", mode="centroid", k=600, matches=False)
    large.delete(nearest)
    assert_exact(large, {n: texts[n] for n in texts.keys() - map(int, nearest)}, ["w1"])


def test_the_index_still_serves_when_the_collection_has_turned_to_other_subjects(large, found):
    texts = add(large, TEXTS[:1_800])
    found(large, "w1", mode="centroid")
    texts |= add(large, [f"w1 w2 w{n % 7} w{n % 11} w{n % 500}" for n in range(4_000)], len(texts))
    assert_exact(large, texts, ["w100", "w200 w30", "w400 w70 w90"])


def test_an_index_begun_on_documents_with_no_known_word_serves_later_ones(large, found):
    texts = add(large, ["zzz"] * 2_000)
    assert found(large, "w1", mode="centroid") == []
    texts |= add(large, TEXTS[:1_000], len(texts))
    assert_exact(large, texts, ["w1"])
