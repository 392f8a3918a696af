import base64
from dataclasses import asdict

import cohere
import httpx
import numpy as np
import openai
import pytest
from langchain_openai import OpenAIEmbeddings
from llama_index.core import Document, VectorStoreIndex
from llama_index.core.node_parser import TokenTextSplitter
from llama_index.embeddings.openai import OpenAIEmbedding

TEXTS = ["Sushi and rice", "qwerty", "", "the sea"]


@pytest.fixture(scope="module")
def address(serving):
    with serving(api_key="secret", access_log=False) as served:
        yield {"base_url": f"{served.url}/v1", "api_key": "secret"}


@pytest.fixture
def official(address):
    with openai.OpenAI(**address) as client:
        yield client


@pytest.mark.parametrize("options", [{}, {"encoding_format": "float", "dimensions": 24, "user": "someone"}])
def test_the_official_client_gets_unit_vectors_and_zeros_for_a_text_with_no_word(official, model, options):
    answer = official.embeddings.create(model="tiny", input=TEXTS, **options)
    vectors = np.float32([item.embedding for item in answer.data])
    assert np.array_equal(vectors, model.embed(TEXTS).vectors)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1, 0, 1])
    assert (answer.no_known_words, answer.model, answer.usage.total_tokens) == ([2], "tiny", 6)


def test_one_text_or_a_full_batch(official):
    assert len(official.embeddings.create(model="tiny", input="sea").data) == 1
    assert [item.index for item in official.embeddings.create(model="tiny", input=["sea"] * 2_048).data] == [
        *range(2_048)
    ]


def test_the_official_client_lists_models_and_understands_errors(official):
    assert [card.id for card in official.models.list()] == [official.models.retrieve("tiny").id] == ["tiny"]
    with pytest.raises(openai.NotFoundError, match="This server has: tiny"):
        official.embeddings.create(model="text-embedding-3-small", input="sea")
    with pytest.raises(openai.BadRequestError, match="24 dimensions, not 8"):
        official.embeddings.create(model="tiny", input="sea", dimensions=8)
    with pytest.raises(openai.AuthenticationError):
        official.with_options(api_key="wrong").models.list()


@pytest.mark.parametrize("ids", [[1, 2], [[1, 2], [3]]])
def test_token_ids_are_never_read_as_ours(official, ids):
    with pytest.raises(openai.BadRequestError, match="check_embedding_ctx_length=False"):
        official.embeddings.create(model="tiny", input=ids)


def test_lists_of_strings_are_tokens_and_hold_no_ids(client, model):
    texts = [["sea-lake", "rice"], "sea-lake", []]
    answer = client.post("/v1/embeddings", json={"input": texts}).json()
    assert np.array_equal(np.float32([one["embedding"] for one in answer["data"]]), model.embed(texts).vectors)
    assert answer["unknown"] == [["sea-lake"], [], []]
    assert client.post("/v1/embeddings", json={"input": [["sea"], [1, 2]]}).json()["error"]["param"] == "input.1"


def test_langchain_sending_strings(address, model):
    theirs = OpenAIEmbeddings(model="tiny", check_embedding_ctx_length=False, **address)
    with theirs.client._client:
        assert np.allclose(theirs.embed_documents(TEXTS), model.embed(TEXTS).vectors)
        assert np.allclose(theirs.embed_query("the sea"), model.embed("the sea").vectors[0])


def test_documents_are_ranked_with_their_unknown_tokens(client, model):
    query, documents = "fresh sushi, the soup", ["the lake", "rice and bread", "qwerty"]
    body = {"query": query, "documents": documents, "weighting": "idf"}
    answer = client.post("/v1/documents/similarity", json=body).json()
    assert answer == asdict(model.document_similarity(query, documents, "idf"))
    assert (answer["results"][0]["index"], answer["unknown"]) == (1, ["fresh"])


@pytest.fixture(scope="module")
def plain(connect, plain_model):
    with connect([plain_model.stored.folder]) as client:
        yield client


def test_without_a_table_for_texts_an_unknown_text_gets_zeros(plain):
    answer = plain.post("/v1/embeddings", json={"input": TEXTS}).json()
    assert np.linalg.norm([item["embedding"] for item in answer["data"]], axis=1) == pytest.approx([1, 0, 0, 1])
    assert answer["no_known_words"] == [1, 2]


def test_the_learned_weighting_is_a_400_only_without_a_table_for_texts(client, plain):
    body = {"query": "qwerty", "documents": ["sea", "qwerty"], "weighting": "learned"}
    answer, refusal = (served.post("/v1/documents/similarity", json=body) for served in (client, plain))
    assert answer.json()["results"][0] == {"index": 1, "score": pytest.approx(1), "unknown": ["qwerty"]}
    assert (refusal.status_code, "--from MODEL" in refusal.json()["error"]["message"]) == (400, True)


def test_without_a_table_for_texts_an_all_unknown_query_is_a_400_that_lists_its_tokens(plain):
    response = plain.post("/v1/documents/similarity", json={"query": "qwerty", "documents": ["sea"]})
    assert response.status_code == 400
    assert "'qwerty'" in response.json()["error"]["message"]


QUERY = "river and lake"
RANKED = ["sushi with rice", "the sea and a pond", "", "rust compiler", "creek bread"]


@pytest.fixture(scope="module")
def cohere_address(serving, model_folder, plain_model):
    with (
        serving(model_folder, plain_model.stored.folder, read_only_keys=["reads"], access_log=False) as served,
        httpx.Client(trust_env=False) as connections,
    ):
        yield {"base_url": served.url, "api_key": "reads", "httpx_client": connections}


def rerank(client, **body):
    return client.post("/v1/rerank", json={"query": QUERY, "documents": RANKED} | body)


@pytest.mark.parametrize("kind", [cohere.Client, cohere.ClientV2])
def test_coheres_clients_get_document_similarity_from_0_to_1(cohere_address, model, kind):
    expected = model.document_similarity(QUERY, RANKED).results
    assert expected[0].score > 0 > expected[-1].score
    answer = kind(**cohere_address).rerank(model="rerank-v3.5", query=QUERY, documents=RANKED)
    assert [one.index for one in answer.results] == [one.index for one in expected]
    assert [one.relevance_score for one in answer.results] == [max(one.score, 0) for one in expected]
    assert answer.meta.tokens.input_tokens == len(" ".join([QUERY, *RANKED]).split())


def test_objects_are_ranked_by_the_named_keys_and_come_back_whole(cohere_address):
    documents = [{"title": "bread", "text": "the sea"}, {"title": "the sea", "text": "bread"}]
    asked = {"query": "sea", "documents": documents, "top_n": 1, "return_documents": True, "max_chunks_per_doc": 3}
    for options, best in [({}, 0), ({"rank_fields": ["title"]}, 1)]:
        [found] = cohere.Client(**cohere_address).rerank(**asked, **options).results
        assert (found.index, found.document.dict()) == (best, documents[best])


def test_coheres_client_understands_a_wrong_key_and_a_mistyped_model(cohere_address):
    with pytest.raises(cohere.UnauthorizedError):
        cohere.ClientV2(**cohere_address | {"api_key": "wrong"}).rerank(model="tiny", query=QUERY, documents=RANKED)
    with pytest.raises(cohere.NotFoundError, match="tiny, plain"):
        cohere.ClientV2(**cohere_address).rerank(model="plane", query=QUERY, documents=RANKED)


def test_a_query_of_unknown_words_leaves_the_order_as_it_was(cohere_address):
    answer = cohere.ClientV2(**cohere_address).rerank(model="plain", query="qwerty", documents=RANKED, top_n=3)
    assert [(one.index, one.relevance_score) for one in answer.results] == [(0, 0), (1, 0), (2, 0)]
    assert "knows none" in answer.meta.warnings[0]


def test_jinas_clients_get_the_documents_unless_they_decline(client, model):
    response = rerank(client, model="jina-reranker-v2-base-multilingual", top_n=1, truncation=True)
    answer = response.json()
    assert [(one["index"], one["document"]) for one in answer["results"]] == [(1, {"text": RANKED[1]})]
    assert (answer["model"], answer["usage"], response.headers["x-model-id"]) == (
        "tiny",
        {"total_tokens": 15},
        model.id,
    )
    assert rerank(client, return_documents=False).json()["results"][0].keys() == {"index", "relevance_score"}
    assert 'route="/v1/rerank",status="200"' in client.get("/metrics").text


@pytest.mark.parametrize(
    ("body", "count"), [({"top_n": None}, 5), ({"top_n": 0}, 5), ({"top_n": 10**30}, 5), ({"documents": []}, 0)]
)
def test_top_n_is_only_an_upper_limit(client, body, count):
    assert len(rerank(client, **body).json()["results"]) == count


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"top_n": -1}, 400, "top_n"),
        ({"documents": ["sea", {"image": "sea.png"}]}, 400, "Document 1 has no text under text"),
        ({"documents": [7]}, 400, "documents.0: Input should be a valid string"),
        ({"documents": [{"text": "sea", "id": 10**30}]}, 400, "could not be sent back"),
        ({"documents": [{"text": "sea " * 300_000}]}, 413, "--max-text-characters"),
        ({"documents": ["sea"] * 5_000}, 413, "--max-batch"),
        ({"model": "tiny@0123456789abcdef"}, 404, "model_changed"),
    ],
)
def test_bad_input_is_refused_by_cause(client, body, status, cause):
    response = rerank(client, **body)
    assert (response.status_code, cause in response.text) == (status, True)


@pytest.fixture(scope="module")
def embedding(address):
    """LlamaIndex's client. Its wheel holds the tokenizer that it needs, so nothing is fetched."""
    embedding = OpenAIEmbedding(model_name="tiny", api_base=address["base_url"], api_key="secret")
    with embedding._get_client():
        yield embedding


def test_llamaindex_builds_an_index_and_ranks_by_the_models_cosines(embedding, model, monkeypatch):
    # With this, it would look for its tokenizer there, and then download it.
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    documents = [Document(text=text) for text in ("Sushi and rice.", "The lake and the sea.", "Java linker. " * 400)]
    # The default splitter needs NLTK, which does not read data that uv installed as hard links.
    index = VectorStoreIndex.from_documents(documents, embed_model=embedding, transformations=[TokenTextSplitter()])
    found = index.as_retriever(similarity_top_k=10).retrieve("the sea")
    assert len(found) > len(documents), "the long one is split"
    assert found[0].text == "The lake and the sea."
    query, *vectors = model.embed(["the sea", *(one.text for one in found)]).vectors
    assert [one.score for one in found] == pytest.approx(np.array(vectors) @ query, abs=1e-6)


def test_llamaindex_must_be_given_the_model_as_model_name():
    with pytest.raises(ValueError, match="'tiny' is not a valid OpenAIEmbeddingModelType"):
        OpenAIEmbedding(model="tiny", api_key="-")


@pytest.fixture(scope="module")
def both(connect, elmo, model_folder):
    with connect([elmo.stored.folder, model_folder], max_contextual_numbers=500) as client:
        yield client


@pytest.mark.parametrize("layer", ["mean", "all", 0])
def test_texts_and_token_lists_get_pythons_vectors_as_floats_or_base64(both, elmo, layer):
    asked = {"sentences": ["On a date.", ["On", "a", "date", "."], ""], "layer": layer}
    text, tokens, empty = both.post("/v1/contextual", json=asked).json()["results"]
    wanted = elmo.contextual("On a date.", layer)[0].vectors
    assert (text, empty["tokens"]) == (tokens, [])
    assert np.array_equal(np.float32(text["vectors"]), wanted)
    packed = both.post("/v1/contextual", json=asked | {"encoding_format": "base64"}).json()["results"][0]["vectors"]
    assert b"".join(map(base64.b64decode, np.ravel(packed))) == wanted.tobytes()


def test_a_word_is_compared_in_two_sentences(both, elmo):
    found = both.post("/v1/contextual/similarity", json={"word": "date", "a": "a date", "b": ["Date", "it"]}).json()
    assert found == vars(elmo.contextual_similarity("a date", "Date it", "date"))


def test_too_large_an_answer_is_refused_before_any_work(both):
    response = both.post("/v1/contextual", json={"sentences": ["a " * 14], "layer": "all"})
    assert (response.status_code, "504 numbers" in response.text) == (413, True)


def test_a_model_with_no_vocabulary_is_passed_over_or_says_what_it_lacks(both, model):
    assert both.get("/v1/neighbors?word=sea").headers["X-Model-Id"] == model.id
    assert [card["words"] for card in both.get("/v1/models").json()["data"]] == [0, len(model)]
    refused = [
        both.get("/v1/vector?word=sea&model=elmo"),
        both.get("/v1/vocabulary?model=elmo"),
        both.post("/v1/neighbors", json={"vector": [1] * 6, "model": "elmo"}),
        both.post("/v1/embeddings", json={"input": "sea", "model": "elmo"}),
        both.put("/v1/collections/notes?model=elmo"),
    ]
    assert [(one.status_code, "--vocabulary" in one.text) for one in refused] == [(400, True)] * 5
