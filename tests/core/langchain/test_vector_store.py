import pytest
from langchain_core.documents import Document
from langchain_core.example_selectors import SemanticSimilarityExampleSelector
from langchain_core.indexing import InMemoryRecordManager, index

import wordkin
from wordkin import InputError
from wordkin.langchain import WordkinEmbeddings, WordkinVectorStore

QUERY = "sushi rice river"


def ids_of(found):
    return [one.id for one in found]


@pytest.mark.anyio
async def test_a_retriever_passes_each_option_on(filled):
    usual = filled.as_retriever().invoke(QUERY)
    assert ids_of(usual) == ids_of(filled.collection.search(QUERY, k=4).results)
    for option in [
        {"k": 7},
        {"offset": 2},
        {"mode": "centroid"},
        {"alpha": 0},
        {"filter": {"topic": 2, "n": {"$lt": 100}}},
        {"contains": "lake ocean"},
        {"group_by": "topic"},
        {"min_relevance": 0.99},
    ]:
        hits = filled.collection.search(QUERY, **{"k": 4} | option).results
        expected = [Document(hit.text, id=hit.id, metadata=hit.metadata) for hit in hits]
        retriever = filled.as_retriever(search_kwargs=option)
        assert retriever.invoke(QUERY) == await retriever.ainvoke(QUERY) == expected != usual, option


def test_slips_and_unfinished_words_are_forgiven(filled):
    assert filled.similarity_search("sushi rcie rivre") == filled.similarity_search(QUERY)
    assert filled.similarity_search("rcie", mode="keyword", typos=False) == []
    assert filled.similarity_search("sush", prefix=True, typos=False, mode="keyword")[0].page_content.count("sushi")


def test_the_two_kinds_of_score(filled):
    hits = filled.collection.search(QUERY, k=4).results
    assert [score for _, score in filled.similarity_search_with_score(QUERY)] == [hit.score for hit in hits]
    assert [score for _, score in filled.similarity_search_with_relevance_scores(QUERY)] == [
        hit.relevance for hit in hits
    ]


@pytest.mark.anyio
@pytest.mark.parametrize("search_type", ["similarity_score_threshold", "similarity"])
async def test_a_threshold_applies_before_the_cut_to_k(filled, search_type):
    hits = filled.collection.search(QUERY, k=40).results
    k = next(at for at in range(1, 40) if hits[at].relevance > hits[at - 1].relevance)
    threshold = hits[k].relevance
    retriever = filled.as_retriever(search_type=search_type, search_kwargs={"k": k, "score_threshold": threshold})
    expected = [hit.id for hit in hits if hit.relevance >= threshold][:k]
    assert hits[k].id in expected
    assert ids_of(retriever.invoke(QUERY)) == ids_of(await retriever.ainvoke(QUERY)) == expected


@pytest.mark.anyio
async def test_mmr_passes_over_repeats(empty):
    assert empty.max_marginal_relevance_search("sushi") == []
    texts = ["sushi rice", "sushi rice", "sushi rice", "sushi river lake", "sushi java linker"]
    empty.add_texts(texts, [{"n": n} for n in range(5)])
    retriever = empty.as_retriever(search_type="mmr", search_kwargs={"k": 3, "lambda_mult": 0.2})
    assert sorted(one.page_content for one in await retriever.ainvoke("sushi rice")) == sorted(set(texts))
    assert retriever.invoke("sushi rice", lambda_mult=1) == empty.similarity_search("sushi rice", k=3)
    assert [one.page_content for one in retriever.invoke("sushi rice", fetch_k=1)] == texts[:3]
    assert [one.metadata for one in retriever.invoke("sushi rice", filter={"n": 4})] == [{"n": 4}]


def test_equal_documents_without_ids_are_all_kept(empty):
    documents = [Document("rice"), Document("rice"), Document("rice", id="mine"), Document("")]
    ids = empty.add_documents(documents) + empty.add_documents(documents[:1]) + empty.add_texts(iter(["rice"]))
    assert (ids[2], len(set(ids)), len(empty.collection)) == ("mine", 6, 6)
    assert [one.page_content for one in empty.get_by_ids(ids)] == ["rice", "rice", "rice", "", "rice", "rice"]
    assert empty.add_documents([]) == []


def test_no_text_is_dropped_for_want_of_an_id_or_for_sharing_one(empty):
    for options, message in [
        ({"ids": ["a"]}, "2 texts and 1 ids"),
        ({"metadatas": [{}] * 3}, "2 texts and 3 metadatas"),
        ({"ids": ["a", "a"], "batch_size": 1}, "'a' comes twice"),
    ]:
        with pytest.raises(InputError, match=message):
            empty.add_texts(["rice", "sea"], **options)
    assert len(empty.collection) == 0


def test_deleting_nothing_in_particular_deletes_nothing(filled):
    assert filled.delete([]) is True
    for options in ({}, {"filter": {}}):
        with pytest.raises(InputError, match="Give either ids"):
            filled.delete(**options)
    assert len(filled.collection) == 300


def test_the_indexing_api_keeps_a_collection_in_step(empty):
    def indexed(cleanup, **files):
        documents = [Document(text, metadata={"source": file}) for file, texts in files.items() for text in texts]
        done = index(documents, records, empty, cleanup=cleanup, source_id_key="source", key_encoder="sha256")
        return done["num_added"], done["num_deleted"], sorted(document.text for document in empty.collection)

    records = InMemoryRecordManager("notes")
    assert indexed("incremental", a=["rice", "soup"], b=["sea"]) == (3, 0, ["rice", "sea", "soup"])
    assert indexed("incremental", a=["rice", "bread"]) == (1, 1, ["bread", "rice", "sea"])
    assert indexed("full", b=["sea"]) == (0, 2, ["sea"])


def test_langchain_can_make_the_store_itself(model):
    examples = [{"input": "sushi and rice", "topic": "food"}, {"input": "lake and river", "topic": "water"}]
    selector = SemanticSimilarityExampleSelector.from_examples(
        examples, WordkinEmbeddings(model), WordkinVectorStore, k=1, input_keys=["input"]
    )
    with selector.vectorstore:
        assert selector.select_examples({"input": "a river"}) == [examples[1]]


def test_no_argument_is_ignored(filled):
    for call, error, message in [
        (lambda: filled.similarity_search(QUERY, where={"n": 1}), TypeError, "where"),
        (lambda: filled.add_documents([Document("rice")], namespace="a"), TypeError, "namespace"),
        (lambda: filled.delete(["d1"], namespace="a"), TypeError, "namespace"),
        (lambda: filled.similarity_search(QUERY, filter=lambda document: True), InputError, "filter must be a dict"),
        (lambda: filled.max_marginal_relevance_search(QUERY, lambda_mult=2), InputError, "from 0 to 1, not 2"),
        (lambda: filled.similarity_search_by_vector([0.0] * 24), NotImplementedError, "Search with the text"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_without_its_model_a_collection_answers_by_keyword_and_says_so(model, tmp_path, caplog):
    with wordkin.open_store(tmp_path / "store.db") as store:
        store.create("notes", model).upsert(["rice", "soup"])
        bare = WordkinVectorStore(store.collection("notes"))
        assert [found.page_content for found in bare.as_retriever().invoke("rice")] == ["rice"]
        assert "Answered by keyword alone" in caplog.text
        with pytest.raises(InputError, match="model is not loaded"):
            bare.max_marginal_relevance_search("rice")
