import math
from collections import Counter

import numpy as np
import pytest

from wordkin import InputError

K1, B, IDF_POWER = 1.8, 0.75, 1.25
MODES = ["hybrid", "keyword", "centroid"]


@pytest.fixture(params=["plain_model", "varied_model"])
def topical(request, store):
    """A collection whose model knows the topics, by centroids of word vectors or by a table for texts."""
    return store.create("notes", request.getfixturevalue(request.param))


def test_keyword_scores_are_bm25(filled, documents):
    filled.upsert([extra := {"id": "long", "text": "pond pond pond river lake bay creek rice soup"}])
    bags = {document["id"]: Counter(document["text"].split()) for document in [*documents, extra]}
    holding = sum("pond" in bag for bag in bags.values())
    idf = math.log(1 + (len(bags) - holding + 0.5) / (holding + 0.5))
    mean = sum(bag.total() for bag in bags.values()) / len(bags)
    expected = {
        id: idf**IDF_POWER * bag["pond"] / (bag["pond"] + K1 * (1 - B + B * bag.total() / mean))
        for id, bag in bags.items()
        if "pond" in bag
    }
    hits = filled.search("The PONDS", mode="keyword", k=300).results
    assert {hit.id: hit.score for hit in hits} == pytest.approx(expected)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_words_side_by_side_beat_the_same_words_apart(empty, found):
    empty.upsert([{"id": "apart", "text": "york is old and new"}, {"id": "together", "text": "new york is old"}])
    assert found(empty, "new york", mode="keyword") == ["together", "apart"]


def test_meaning_finds_what_shares_no_word_with_the_query(topical, found):
    topical.upsert([{"id": "food", "text": "rice bread"}, {"id": "water", "text": "lake pond"}])
    assert found(topical, "ocean", mode="keyword") == []
    assert found(topical, "ocean", mode="centroid") == found(topical, "ocean") == ["water", "food"]


def test_a_rare_word_that_the_model_lacks_wins_in_hybrid(topical, documents):
    topical.upsert([*documents, {"id": "rare", "text": "zyzzyva"}])
    result = topical.search("zyzzyva sea")
    assert (result.results[0].id, result.mode, result.unknown) == ("rare", "hybrid", ["zyzzyva"])
    alone = topical.search("zyzzyva")
    assert ([hit.id for hit in alone.results], alone.mode, "knows none" in alone.notice) == (["rare"], "keyword", True)


def test_centroids_of_word_vectors_miss_a_word_that_the_model_lacks(store, plain_model, documents, found):
    (notes := store.create("notes", plain_model)).upsert([*documents, {"id": "rare", "text": "zyzzyva"}])
    assert "knows none" in notes.search("zyzzyva", mode="centroid").notice
    assert "rare" not in found(notes, "sea", mode="centroid", k=400)


def test_a_table_for_texts_finds_a_word_that_the_model_lacks(filled):
    filled.upsert([{"id": "rare", "text": "zyzzyva"}])
    result = filled.search("zyzzyvas", mode="centroid")
    assert (result.results[0].id, result.results[0].score, result.notice) == ("rare", pytest.approx(1, abs=1e-3), None)


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("order 4711081542 is late", "4711081542"),
        ("write to Ann.Lee@example.org", "ann.lee@example.org"),
        ("see https://www.example.org/refunds", "refunds"),
        ("c# and f#", "c#"),
        ("to be or not to be", "To be"),
        ("我喜欢自然语言处理", "语言"),
    ],
)
def test_keywords_find_what_people_paste(empty, found, stored, query):
    empty.upsert([{"id": "wanted", "text": stored}, {"id": "other", "text": "c++ is willing"}])
    assert found(empty, query, mode="keyword") == ["wanted"]


def test_a_query_has_no_syntax(filled, found):
    expected = found(filled, "sea", mode="keyword")
    for query in ['"sea', "sea*", "NOT sea", "-sea", "sea AND", "^sea:", "(sea", "sea'; --", "sea\0"]:
        assert found(filled, query, mode="keyword") == expected, query


def test_a_query_with_no_words_finds_nothing_and_a_blank_one_is_refused(filled, found):
    assert found(filled, "?!") == []
    with pytest.raises(InputError, match="empty"):
        filled.search(" ")


def test_german_is_stemmed_as_german(store, publish, tmp_path, found):
    texts = [{"id": "haus", "text": "Das Haus der Kinder"}, {"id": "auto", "text": "Ein schnelles Auto"}]
    for language, expected in (("de", ["haus"]), ("en", []), ("xx", [])):
        model = publish(tmp_path / language, ["haus", "auto"], np.eye(2), language=language)
        collection = store.create(language, model)
        collection.upsert(texts)
        assert found(collection, "Häusern", mode="keyword") == expected
        assert found(collection, "AUTO", mode="keyword") == ["auto"]


@pytest.mark.parametrize("mode", MODES)
def test_the_filter_applies_before_the_cut(filled, found, mode):
    filled.upsert({"id": n, "text": "rice soup bread cheese sea", "metadata": {"far": True}} for n in range(3))
    assert not {"0", "1", "2"} & set(found(filled, "sea", mode=mode, k=3))
    assert found(filled, "sea", mode=mode, k=3, filter={"far": True}) == ["0", "1", "2"]


def test_copies_of_a_document_tie_and_keep_their_order(topical):
    topical.upsert({"id": n, "text": "rice soup sea"} for n in range(23))
    for mode in MODES:
        hits = topical.search("sea", mode=mode, k=23).results
        assert [hit.id for hit in hits] == [str(n) for n in range(23)], mode
        assert len({(hit.score, hit.relevance) for hit in hits}) == 1, mode


def test_similar_documents_share_the_topic_and_leave_the_document_out(topical, documents):
    topical.upsert(documents)
    for mode in MODES:
        hits = topical.similar("d2", mode=mode, k=20).results
        assert [hit.metadata["topic"] for hit in hits] == [2] * 20, mode
        assert "d2" not in [hit.id for hit in hits], mode


@pytest.mark.parametrize("mode", MODES)
def test_pages_neither_overlap_nor_leave_gaps(filled, found, mode):
    whole, paged, offset = filled.search("sea rice", mode=mode, k=1_000), [], 0
    while offset is not None:
        page = filled.search("sea rice", mode=mode, k=37, offset=offset, matches=False)
        paged, offset = paged + [hit.id for hit in page.results], page.next
    assert paged == [hit.id for hit in whole.results]
    assert len(set(paged)) == len(paged) > 70
    assert [hit.score for hit in whole.results] == sorted((hit.score for hit in whole.results), reverse=True)
    similar = [hit.id for hit in filled.similar("d2", mode=mode, k=60).results]
    assert [hit.id for hit in filled.similar("d2", mode=mode, k=10, offset=50).results] == similar[50:]


@pytest.mark.parametrize("mode", MODES)
def test_group_by_gives_the_best_document_of_each_value_and_all_that_have_none(filled, found, mode):
    filled.upsert({"id": id, "text": "sea rice rust"} for id in "ab")
    best = {}
    for hit in filled.search("sea rice rust", mode=mode, k=400).results:
        best.setdefault(hit.metadata.get("topic", hit.id), hit.id)
    assert len(best) == 5
    assert found(filled, "sea rice rust", mode=mode, group_by="topic") == list(best.values())
    assert found(filled, "sea rice rust", mode=mode, group_by="topic", offset=3) == list(best.values())[3:]


def test_raised_figures_and_fractions_are_no_part_of_the_number_before_them(empty, found):
    empty.upsert([{"id": "a", "text": "In 2019³ there were 10⁶ and 1½"}, {"id": "b", "text": "106 and 11"}])
    asked = [found(empty, query, mode="keyword") for query in ("2019", "10⁶", "106", "11")]
    assert asked == [["a"], ["a"], ["b"], ["b"]]
