import pytest

from wordkin_app.server.settings import Limits, ServerSettings


def test_binds_to_loopback_by_default():
    assert ServerSettings().url == "http://127.0.0.1:8000"


def test_a_kubernetes_service_link_is_not_a_port(monkeypatch):
    monkeypatch.setenv("WORDKIN_PORT", "tcp://127.0.0.1:80")
    assert ServerSettings().port == 8000


def test_lists_in_the_environment_are_comma_separated(monkeypatch):
    monkeypatch.setenv("WORDKIN_ALLOWED_HOSTS", "[::2], two.test")
    assert ServerSettings().allowed_hosts == ["[::2]", "two.test"]


def test_an_idle_connection_outlasts_a_cloud_balancers_minute():
    assert ServerSettings().keep_alive_seconds > 60


@pytest.fixture(scope="module")
def strict(connect):
    limits = {"max_batch": 2, "max_text_characters": 8, "max_word_characters": 4, "max_k": 12}
    with connect(**limits, max_json_depth=4, max_body_bytes=200) as client:
        client.put("/v1/collections/notes")
        yield client


@pytest.mark.parametrize(
    ("path", "within", "past", "status", "flag"),
    [
        ("/v1/vectors", {"words": ["a"] * 2}, {"words": ["a"] * 3}, 413, "--max-batch"),
        ("/v1/vectors", {"words": ["lake"]}, {"words": ["river"]}, 413, "--max-word-characters"),
        ("/v1/embeddings", {"input": "sea lake"}, {"input": "sea river"}, 413, "--max-text-characters"),
        ("/v1/neighbors", {"positive": ["sea"], "k": 12}, {"positive": ["sea"], "k": 13}, 400, "--max-k"),
        (
            "/v1/embeddings",
            {"input": "[[[[[", "user": [[[]]]},
            {"input": "", "user": [[[[]]]]},
            400,
            "--max-json-depth",
        ),
        ("/v1/embeddings", {"input": "", "user": "x" * 170}, {"input": "", "user": "x" * 200}, 413, "--max-body-bytes"),
        ("/v1/collections/notes/documents", {"documents": [{"text": "a"}]}, {"documents": [1] * 3}, 413, "--max-batch"),
    ],
)
def test_a_limit_is_this_servers_own_and_its_flag_is_named(strict, client, path, within, past, status, flag):
    assert strict.post(path, json=within).status_code == 200
    response = strict.post(path, json=past)
    assert response.status_code == status
    assert flag in response.json()["error"]["message"]
    assert flag not in client.post(path, json=past).text


def test_limits_hold_in_the_query_string(strict):
    assert strict.get("/v1/vector?word=river").status_code == 413
    assert strict.get("/v1/neighbors?word=sea&k=13").status_code == 400
    assert strict.get("/v1/collections/notes/documents?id=a&id=b&id=c").status_code == 413


def test_each_schema_states_its_own_servers_limits(strict, client):
    for server, limits in ((strict, Limits(max_batch=2, max_word_characters=4, max_k=12)), (client, Limits())):
        schema = server.get("/openapi.json").json()
        words = schema["components"]["schemas"]["VectorsRequest"]["properties"]["words"]
        word, k, *_ = (parameter["schema"] for parameter in schema["paths"]["/v1/neighbors"]["get"]["parameters"])
        assert (words["maxItems"], k["maximum"], k["minimum"]) == (limits.max_batch, limits.max_k, 1)
        assert words["items"]["maxLength"] == word["maxLength"] == limits.max_word_characters


@pytest.mark.parametrize(
    ("method", "path", "within", "past"),
    [
        ("GET", "documents", {"params": {"id": ["d1"]}}, {"params": {"id": [f"d{n}" for n in range(50)]}}),
        ("POST", "search", {"json": {"query": "sea", "k": 3}}, {"json": {"query": "sea", "k": 50}}),
        ("POST", "similar", {"json": {"id": "d1", "k": 3}}, {"json": {"id": "d1", "k": 50}}),
        ("POST", "themes", {"json": {"k": 3, "examples": 1}}, {"json": {"k": 3, "examples": 12}}),
    ],
)
def test_an_answer_of_too_many_stored_characters_is_refused(connect, documents, method, path, within, past):
    notes = "/v1/collections/notes"
    with connect(max_answer_characters=1_000) as client:
        client.put(notes)
        client.post(f"{notes}/documents", json={"documents": documents}).raise_for_status()
        refused = client.request(method, f"{notes}/{path}", **past)
        assert (refused.status_code, "--max-answer-characters" in refused.text) == (413, True)
        assert client.request(method, f"{notes}/{path}", **within).status_code == 200
        assert len(client.get(f"{notes}/documents").json()["documents"]) == 100
