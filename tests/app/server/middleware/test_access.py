import itertools
import string

import pytest

import wordkin
from wordkin import InputError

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
