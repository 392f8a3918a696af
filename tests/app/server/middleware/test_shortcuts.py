import pytest

from wordkin_app.server.middleware import Shortcuts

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
