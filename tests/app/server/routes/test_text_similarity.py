from dataclasses import asdict


def test_documents_are_ranked_with_their_unknown_tokens(client, model):
    query, documents = "fresh sushi, the soup", ["the lake", "rice and bread", "qwerty"]
    body = {"query": query, "documents": documents, "weighting": "idf"}
    answer = client.post("/v1/documents/similarity", json=body).json()
    assert answer == asdict(model.document_similarity(query, documents, "idf"))
    assert (answer["results"][0]["index"], answer["unknown"]) == (1, ["fresh"])


def test_an_all_unknown_query_is_a_400_that_lists_its_tokens(client):
    response = client.post("/v1/documents/similarity", json={"query": "qwerty", "documents": ["sea"]})
    assert response.status_code == 400
    assert "'qwerty'" in response.json()["error"]["message"]
