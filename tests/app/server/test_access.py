import pytest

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


def test_health_and_the_docs_need_no_key(connect):
    with connect(api_key="secret") as client:
        for path in ("/", "/health", "/docs", "/openapi.json", "/docs-assets/swagger-ui.css"):
            assert client.get(path).status_code == 200
        assert client.get("/v1/models").status_code == 401


@pytest.mark.parametrize("key", [None, " "])
@pytest.mark.parametrize("host", ["0.0.0.0", "::", ""])
def test_listening_beyond_loopback_needs_a_key_or_consent(connect, host, key):
    with pytest.raises(InputError, match=r"WORDKIN_API_KEY.*--no-auth"):
        connect(host=host, api_key=key)
    with connect(host=host, no_auth=True) as client:
        assert client.get(URL).status_code == 200
