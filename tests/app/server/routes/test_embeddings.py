from dataclasses import asdict

import numpy as np
import openai
import pytest
from langchain_openai import OpenAIEmbeddings

TEXTS = ["Sushi and rice", "qwerty", "", "the sea"]


@pytest.fixture(scope="module")
def address(running, model_folder):
    with running("serve", model_folder, WORDKIN_API_KEY="secret") as client:
        yield {"base_url": str(client.base_url.join("/v1")), "api_key": "secret"}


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
