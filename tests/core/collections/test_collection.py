import pytest

import wordkin
from wordkin import Document, InputError, UnknownCollectionError, UnknownDocumentError

MODES = ["hybrid", "keyword", "centroid"]


def test_a_document_comes_back_as_it_was_given(empty):
    document = Document(
        "a/../ü %", 'nul \0 "quote" \\ 😀\r\n', {"z": [1, 2.5, None], "a": {"b": True}, "big": 2**62 + 1}
    )
    empty.upsert([document])
    assert empty.get(document.id) == document
    assert list(empty) == [document]


@pytest.mark.parametrize("mode", MODES)
def test_a_replaced_document_is_found_by_its_new_text_and_metadata_alone(filled, found, mode):
    filled.upsert([{"id": "x", "text": "king crown", "metadata": {"v": 1}}])
    assert found(filled, "king crown", mode=mode, k=1) == ["x"]
    filled.upsert([{"id": "x", "text": "village farm", "metadata": {"v": 2}}])
    assert found(filled, "village farm", mode=mode, filter={"v": 2}) == ["x"]
    assert found(filled, "village farm", mode=mode, filter={"v": 1}) == []
    assert found(filled, "crown", mode="keyword") == []
    assert len(filled) == 301


@pytest.mark.parametrize("mode", MODES)
def test_scores_depend_on_what_is_stored_and_not_on_how_it_got_there(store, model, filled, documents, mode):
    filled.search("sea", mode=mode)
    filled.upsert([{"id": "d1", "text": "king"}, {"id": "extra", "text": "sea sea queen"}])
    filled.delete(filter={"n": {"$gte": 100}})
    filled.delete(["extra", "never-there"])
    filled.upsert([documents[1]])
    fresh = store.create("fresh", model)
    fresh.upsert(documents[:100])
    first, second = ({h.id: h.score for h in c.search("sea rust", mode=mode, k=100).results} for c in (filled, fresh))
    assert first == pytest.approx(second, abs=1e-4)


def test_without_an_id_equal_content_is_one_document(empty):
    ids = empty.upsert(["sea", {"text": "sea"}, {"text": "sea", "metadata": {"who": 2}}, {"id": 7, "text": "sea"}])
    assert ids[0] == ids[1] != ids[2]
    assert ids[3] == "7"
    assert empty.upsert(["sea"]) == ids[:1]
    assert len(empty) == 3


BAD_DOCUMENTS = [
    ({"id": "", "text": "x"}, "An id is"),
    ({"id": "a\nb", "text": "x"}, "An id is"),
    ({"id": 1.5, "text": "x"}, "An id is"),
    ({"id": "good", "text": "another"}, "comes twice"),
    ({"id": "b"}, "text must be a string"),
    ({"text": "\ud83d"}, "surrogate"),
    ({"text": "x", "title": "y"}, "under metadata"),
    ({"text": "x", "metadata": [1]}, "must be an object"),
    ({"text": "x", "metadata": {"a": float("nan")}}, "Send null"),
    ({"text": "x", "metadata": {"a": 2**64}}, "64 bits"),
    ({"text": "x", "metadata": {"\ud83d": 1}}, "surrogate"),
    ({"text": "x", "metadata": {"k" * 501: 1}}, "key of over"),
    ({"text": "x", "metadata": {"a": "x" * 70_000}}, "65,536 bytes"),
    ({"text": "x", "metadata": {"a": eval("[" * 20 + "]" * 20)}}, "nested"),
]


def test_one_bad_document_is_named_and_stores_none_of_its_batch(empty):
    for bad, cause in BAD_DOCUMENTS:
        with pytest.raises(InputError, match=f"Document 1: .*{cause}"):
            empty.upsert([{"id": "good", "text": "sea"}, bad])
    assert len(empty) == 0


def test_pages_hold_each_document_once_despite_writes_between_them(filled, documents):
    seen, after = [], ""
    while after is not None:
        page = filled.page(after, 60)
        filled.upsert(page.documents[:5])
        seen, after = seen + [document.id for document in page.documents], page.next
    assert seen == sorted(document["id"] for document in documents)


def test_the_longest_ids_and_words_are_told_apart_and_paged_in_order(store, publish, tmp_path, found):
    ids = ["😀" * 999 + last for last in "cab"]
    notes = store.create("notes", publish(tmp_path / "ids", ["x", "y"], [[1, 0], [0, 1]], kind="whitespace"))
    notes.upsert({"id": id, "text": id} for id in ids)
    assert [held.id for held in notes.page(ids[1], 1).documents] == [ids[2]]
    assert found(notes, ids[0], mode="keyword") == ids[:1]


def test_many_are_fetched_in_the_order_asked_for(filled):
    assert [document.id for document in filled.get_many(["d9", "nope", "d10"])] == ["d9", "d10"]
    with pytest.raises(UnknownDocumentError, match="nope"):
        filled.get("nope")


def test_a_vague_delete_removes_nothing(filled):
    for arguments in ({}, {"filter": {}}, {"ids": ["d1"], "filter": {"n": 1}}):
        with pytest.raises(InputError, match="either ids"):
            filled.delete(**arguments)
    assert len(filled) == 300


@pytest.mark.parametrize("mode", MODES)
def test_an_emptied_collection_answers_and_fills_again(filled, found, mode):
    assert filled.delete(filter={"n": {"$exists": True}}) == 300
    assert found(filled, "sea", mode=mode) == []
    filled.upsert([{"id": "one", "text": "sea"}])
    assert found(filled, "sea", mode=mode) == ["one"]


def test_a_dropped_collection_leaves_nothing_to_its_namesake(store, model, filled, found):
    found(filled, "sea")
    assert store.drop("notes") == 300
    with pytest.raises(UnknownCollectionError):
        filled.search("sea")
    store.create("notes", model).upsert([{"id": "new", "text": "lake"}])
    assert found(filled, "sea") == ["new"]


@pytest.mark.parametrize("mode", MODES)
def test_a_write_through_one_handle_is_seen_by_the_next_search_through_another(place, model, filled, found, mode):
    with wordkin.open_store(place) as other:
        theirs = other.collection("notes", model)
        found(theirs, "queen", mode=mode)
        filled.upsert([{"id": "q", "text": "queen"}])
        assert found(theirs, "queen", mode=mode, k=1) == ["q"]
        filled.delete("q")
        assert "q" not in found(theirs, "queen", mode=mode)


@pytest.mark.parametrize("name", ["", "..", "a/b", "a b", "x" * 101, "a\n"])
def test_a_name_must_be_fit_for_a_path(store, model, name):
    with pytest.raises(InputError, match="name"):
        store.create(name, model)


def test_new_documents_take_the_place_of_a_filter_in_one_step(filled, documents):
    filled.upsert([documents[0], {"id": "new", "text": "sea", "metadata": {"topic": 0}}], replace={"topic": 0})
    assert [document.id for document in filled.page(filter={"topic": 0}).documents] == ["d0", "new"]
    assert len(filled) == 202


def test_pages_under_a_filter_follow_each_other(filled, documents):
    first = filled.page(limit=60, filter={"topic": 1})
    second = filled.page(first.next, 60, filter={"topic": 1})
    assert [one.id for one in first.documents + second.documents] == sorted(one["id"] for one in documents[1::3])
    assert second.next is None
