import asyncio
import itertools
import json
import logging
import string

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordkin
from wordkin import InputError, Model
from wordkin_app.server import middleware
from wordkin_app.server.middleware import Shortcuts
from wordkin_app.server.monitoring import JsonLines

URL = "/v1/vector?word=sea"


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("LOCALHOST", 200),
        ("127.0.0.1:1", 200),
        ("[::1]:8000", 200),
        ("listed.test:80", 200),
        ("rebound.test", 400),
        ("localhost.rebound.test", 400),
    ],
)
def test_with_no_key_only_listed_names_are_answered(connect, host, status):
    with connect(allowed_hosts=["listed.test"]) as client:
        assert client.get(URL, headers={"host": host}).status_code == status


def test_with_no_key_a_token_is_ignored(client):
    assert client.get(URL, headers={"authorization": "Bearer anything"}).status_code == 200


@pytest.mark.parametrize(
    ("header", "status"),
    [(b"Bearer secret", 200), (b"bearer secret", 200), (b"", 401), (b"Bearer secre", 401), (b"Bearer \xc3\xa9", 401)],
)
def test_a_key_is_required_under_any_name(connect, header, status):
    with connect(api_key="secret", no_auth=True) as client:
        assert client.get(URL, headers={b"authorization": header, b"host": b"any.test"}).status_code == status


@pytest.mark.parametrize(
    "key", ["secrét", "secr中t", "secr\net", "secr\tet", "secr\x7fet", "secr\xa0et", "secr\udce9t"]
)
@pytest.mark.parametrize("variable", ["WORDKIN_API_KEY", "WORDKIN_READ_WRITE_KEYS", "WORDKIN_READ_ONLY_KEYS"])
def test_a_key_that_cannot_be_sent_stops_the_start_and_is_not_shown(cli, tmp_path, monkeypatch, variable, key):
    monkeypatch.setenv(variable, key)
    run = cli("serve", tmp_path)
    assert run.status != 0
    assert all(part in " ".join(run.err.split()) for part in (variable, "at character 5", "only ASCII"))
    assert "secr" not in run.out + run.err


def test_any_printable_ascii_makes_a_key(serving):
    key = "a " + string.punctuation
    with serving(api_key=f" {key}\n") as served, wordkin.connect(served.url, key) as server:
        assert server.collections() == []
    with pytest.raises(InputError, match="only ASCII"):
        wordkin.connect(served.url, "secrét")


def test_health_and_the_docs_need_no_key(connect):
    with connect(api_key="secret") as client:
        for path in ("/", "/health", "/ready", "/docs", "/openapi.json", "/docs-assets/swagger-ui.css"):
            assert client.get(path).status_code == 200
        assert client.get("/v1/models").status_code == 401


@pytest.mark.parametrize("key", [None, " "])
@pytest.mark.parametrize("host", ["0.0.0.0", "::", ""])
def test_listening_beyond_loopback_needs_a_key_or_consent(connect, host, key):
    with pytest.raises(InputError, match=r"WORDKIN_API_KEY.*--no-auth"):
        connect(host=host, api_key=key)
    with connect(host=host, no_auth=True) as client:
        assert client.get(URL).status_code == 200


WRITES = [
    ("PUT", "/v1/collections/notes", None),
    ("POST", "/v1/collections/notes/documents", {"documents": [{"id": "a", "text": "sea"}]}),
    ("DELETE", "/v1/collections/notes/documents/a", None),
    ("POST", "/v1/collections/notes/delete", {"ids": ["a"]}),
    ("DELETE", "/v1/collections/notes", None),
]


def test_a_read_only_key_reads_and_changes_nothing(connect):
    with connect(api_key="first", read_write_keys="second,both", read_only_keys=["reader", "both"]) as client:

        def status(key, method, path, body=None):
            return client.request(method, path, json=body, headers={"authorization": f"Bearer {key}"}).status_code

        for write, writer in zip(WRITES, itertools.cycle(["first", "second"])):
            assert [status(key, *write) for key in ("reader", "both", "", writer)] == [403, 403, 401, 200]
            if write is WRITES[1]:
                assert status("reader", "POST", "/v1/collections/notes/search", {"query": "sea"}) == 200
        assert [status(key, "GET", "/metrics") for key in ("reader", "")] == [200, 401]


def test_read_only_keys_alone_protect_the_server(connect):
    with connect(host="0.0.0.0", read_only_keys="reader, ") as client:
        assert client.get(URL, headers={"authorization": "Bearer "}).status_code == 401


def test_probes_may_come_by_address_and_nothing_else_may(client):
    for path, host, status in [("/ready", "192.0.2.7:80", 200), (URL, "192.0.2.7", 400), ("/ready", "a.test", 400)]:
        assert client.get(path, headers={"host": host}).status_code == status


@pytest.mark.parametrize(
    ("site", "destination", "status"),
    [
        ("cross-site", "script", 403),
        ("same-site", "empty", 403),
        ("cross-site", "document", 200),
        ("same-origin", "empty", 200),
    ],
)
def test_with_no_key_another_sites_page_gets_no_answer_unless_its_link_is_followed(client, site, destination, status):
    assert client.get(URL, headers={"sec-fetch-site": site, "sec-fetch-dest": destination}).status_code == status


@pytest.mark.parametrize("content_type", [None, "text/plain", "text/plain; application/json", "multipart/form-data"])
def test_a_body_that_a_page_could_send_unasked_is_refused(client, content_type):
    headers = {"content-type": content_type} if content_type else {}
    response = client.post("/v1/collections/notes/delete", content='{"ids": ["a"]}', headers=headers)
    assert response.json()["error"]["code"] == "invalid_json"


def test_cors_is_off_until_an_origin_is_listed(client, connect):
    def allowed(client, origin):
        page = {"origin": origin, "sec-fetch-site": "cross-site"}
        preflight = client.options(URL, headers=page | {"access-control-request-method": "POST"})
        answers = preflight, client.get(URL, headers=page | {"authorization": "Bearer secret"})
        return [answer.is_success and answer.headers.get("access-control-allow-origin") == origin for answer in answers]

    assert allowed(client, "https://app.test") == [False, False]
    for key in (None, "secret"):
        with connect(cors_origins=["https://App.test/"], api_key=key) as listed:
            assert allowed(listed, "https://app.test") == [True, True]
            assert allowed(listed, "https://other.test") == [False, False]


JSON = {"content-type": "application/json"}
texts = st.text('\\"[]{},é', max_size=5)
values = st.recursive(
    texts | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=20
)


def depth(value):
    parts = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth, parts), default=0) if isinstance(value, list | dict) else 0


@given(values)
def test_depth_is_found_without_parsing(value):
    assert middleware.json_shape(json.dumps(value, ensure_ascii=False).encode())[0] == depth(value)


def test_millions_of_empty_objects_are_refused_unparsed(client):
    response = client.post("/v1/vectors", content=b'{"words": [%s{}]}' % (b"{}," * 2_000_000), headers=JSON)
    assert response.status_code == 413
    assert "JSON values" in response.text


def test_stalled_uploads_are_bounded_and_then_cut_off(connect, monkeypatch):
    monkeypatch.setattr(middleware, "SILENCE_SECONDS", 0.15)

    async def stalling():
        yield b" " * 20_000
        await asyncio.sleep(60)

    async def upload_many(app):
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://localhost") as client:
            uploads = (client.post("/v1/vectors", content=stalling(), headers=JSON) for _ in range(11))
            return sorted(response.status_code for response in await asyncio.gather(*uploads))

    with connect(max_body_bytes=20_000) as client:
        for _ in range(2):
            assert client.portal.call(upload_many, client.app) == [408] * 8 + [503] * 3


@pytest.mark.parametrize("offered", ['a"b', "x" * 200, ""])
def test_an_unfit_request_id_is_replaced(client, offered):
    assert len(client.get("/health", headers={"x-request-id": offered}).headers["x-request-id"]) == 16


def test_a_failure_is_a_500_in_the_envelope_and_is_logged_without_the_request(client, monkeypatch, caplog):
    monkeypatch.setattr(Model, "look_up", lambda _, word: int(word))
    response = client.get("/v1/vector?word=private")
    assert (response.status_code, response.json()["error"]["code"]) == (500, "internal_error")
    [line] = [JsonLines().format(record) for record in caplog.records if record.levelno == logging.ERROR]
    assert "private" not in line.replace(__file__, "")
    assert json.loads(line)["error"] == "ValueError"
    assert json.loads(line)["request_id"] == response.headers["x-request-id"]


ASKED = [
    "vector?word=sea",
    "vector?word=sea&word=River&encoding_format=base64&other=1",
    "vector?word=",
    "vector?word=s%C3%A9a+%FF",
    "vector?word=sea&model=other",
    "vector?word=sea&model=",
    "neighbors?word=sea&k=3&exact=yes",
    "neighbors?word=sea&k=3.0&top_words=20",
    "neighbors?word=sea&k=",
    "neighbors?word=sea&k=100000",
    "neighbors?word=sea&top_words=0",
    "analogy?a=sea&b=lake&c=rice&method=3cosmul",
    "analogy?a=sea&b=lake&c=rize",
    "similarity?a=sea&b=" + "x" * 1_001,
    "vocabulary?prefix=s&offset=1",
]


def answers(client):
    responses = [client.get(f"/v1/{path}", headers={"X-Request-Id": "1"}) for path in ASKED]
    counts = [line for line in client.get("/metrics").text.splitlines() if line.startswith("wordkin_requests_total")]
    return [(response.status_code, response.headers, response.content) for response in responses], counts


def test_answers_errors_and_counts_are_those_of_the_long_way(connect):
    with connect() as client:
        short = answers(client)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Shortcuts, "__call__", lambda self, *request: self.app(*request))
        with connect() as client:
            assert answers(client) == short
    assert {status for status, _, _ in short[0]} == {200, 400, 404, 413}
