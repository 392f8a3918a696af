import json

import pytest

from wordkin_app.server.responses import ErrorEnvelope
from wordkin_app.server.settings import Limits

JSON = {"content-type": "application/json"}


def refusal(response):
    error = ErrorEnvelope.model_validate(response.json()).error
    return response.status_code, error.code, error.param


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("/v1/vector", (400, "invalid_input", "word")),
        ("/v1/vector?word=", (400, "invalid_input", "word")),
        ("/v1/vector?word=%ff%00", (404, "unknown_word", "word")),
        ("/v1/vector?word=" + "x" * 1_001, (413, "too_large", "word")),
        ("/v1/neighbors?word=sea&k=0", (400, "invalid_input", "k")),
        ("/v1/neighbors?word=sea&k=1001", (400, "invalid_input", "k")),
        ("/v1/neighbors?word=sea&k=NaN", (400, "invalid_input", "k")),
        ("/v1/analogy?a=sea&b=sea&c=sea&method=x", (400, "invalid_input", "method")),
        ("/v1/vectors", (405, "no_such_route", None)),
        ("/v2/nothing", (404, "no_such_route", None)),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_url(client, url, expected):
    assert refusal(client.get(url)) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (b'{"positive": ["sea"]', (400, "invalid_json", None)),
        (b'["sea"]', (400, "invalid_json", None)),
        (b'{"positive": ["\xff"]}', (400, "invalid_json", None)),
        (b"[" * 100_000, (400, "invalid_json", None)),
        (b'{"positive": ["sea"], "top_k": 3}', (400, "invalid_input", "top_k")),
        (b'{"positive": ["sea"], "k": NaN}', (400, "invalid_input", "k")),
        (b'{"positive": ["sea"], "k": 5000}', (400, "invalid_input", "k")),
        (b'{"positive": [NaN]}', (400, "invalid_input", "positive.0")),
        (b'{"positive": ["\\ud800"]}', (400, "invalid_input", "positive.0")),
        (b'{"\\ud800": 1}', (400, "invalid_input", "body")),
        (b'{"vector": [%s]}' % b",".join([b"Infinity"] * 24), (400, "invalid_input", "vector")),
        (json.dumps({"positive": ["sea"] * (Limits().max_batch + 1)}).encode(), (413, "too_large", "positive")),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_body(client, body, expected):
    assert refusal(client.post("/v1/neighbors", content=body, headers=JSON)) == expected


def test_a_huge_top_words_is_just_all_words(client):
    url = "/v1/neighbors?word=sea"
    assert client.get(f"{url}&top_words={10**30}").json() == client.get(url).json()


def test_json_sent_as_a_form_names_the_missing_header(client):
    response = client.post("/v1/vectors", content='{"words": []}', headers={"content-type": "text/plain"})
    assert response.status_code == 400
    assert "Content-Type: application/json" in response.json()["error"]["message"]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit(client, chunked):
    body = b" " * (Limits().max_body_bytes + 1)
    response = client.post("/v1/vectors", content=iter([body]) if chunked else body, headers=JSON)
    assert refusal(response) == (413, "too_large", None)
