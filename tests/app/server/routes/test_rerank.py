import cohere
import httpx
import pytest

QUERY = "river and lake"
TEXTS = ["sushi with rice", "the sea and a pond", "", "rust compiler", "creek bread"]


@pytest.fixture(scope="module")
def address(serving, model_folder, plain_model):
    with (
        serving(model_folder, plain_model.stored.folder, read_only_keys=["reads"], access_log=False) as served,
        httpx.Client(trust_env=False) as connections,
    ):
        yield {"base_url": served.url, "api_key": "reads", "httpx_client": connections}


def rerank(client, **body):
    return client.post("/v1/rerank", json={"query": QUERY, "documents": TEXTS} | body)


@pytest.mark.parametrize("kind", [cohere.Client, cohere.ClientV2])
def test_coheres_clients_get_document_similarity_from_0_to_1(address, model, kind):
    expected = model.document_similarity(QUERY, TEXTS).results
    assert expected[0].score > 0 > expected[-1].score
    answer = kind(**address).rerank(model="rerank-v3.5", query=QUERY, documents=TEXTS)
    assert [one.index for one in answer.results] == [one.index for one in expected]
    assert [one.relevance_score for one in answer.results] == [max(one.score, 0) for one in expected]
    assert answer.meta.tokens.input_tokens == len(" ".join([QUERY, *TEXTS]).split())


def test_objects_are_ranked_by_the_named_keys_and_come_back_whole(address):
    documents = [{"title": "bread", "text": "the sea"}, {"title": "the sea", "text": "bread"}]
    asked = {"query": "sea", "documents": documents, "top_n": 1, "return_documents": True, "max_chunks_per_doc": 3}
    for options, best in [({}, 0), ({"rank_fields": ["title"]}, 1)]:
        [found] = cohere.Client(**address).rerank(**asked, **options).results
        assert (found.index, found.document.dict()) == (best, documents[best])


def test_coheres_client_understands_a_wrong_key_and_a_mistyped_model(address):
    with pytest.raises(cohere.UnauthorizedError):
        cohere.ClientV2(**address | {"api_key": "wrong"}).rerank(model="tiny", query=QUERY, documents=TEXTS)
    with pytest.raises(cohere.NotFoundError, match="tiny, plain"):
        cohere.ClientV2(**address).rerank(model="plane", query=QUERY, documents=TEXTS)


def test_a_query_of_unknown_words_leaves_the_order_as_it_was(address):
    answer = cohere.ClientV2(**address).rerank(model="plain", query="qwerty", documents=TEXTS, top_n=3)
    assert [(one.index, one.relevance_score) for one in answer.results] == [(0, 0), (1, 0), (2, 0)]
    assert "knows none" in answer.meta.warnings[0]


def test_jinas_clients_get_the_documents_unless_they_decline(client, model):
    response = rerank(client, model="jina-reranker-v2-base-multilingual", top_n=1, truncation=True)
    answer = response.json()
    assert [(one["index"], one["document"]) for one in answer["results"]] == [(1, {"text": TEXTS[1]})]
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
