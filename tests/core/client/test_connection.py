import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import wordkin
from wordkin import InputError, ServerError
from wordkin.client import connection

NO_COLLECTIONS = 200, {}, '{"collections": []}'


def refusal(status, code, **headers):
    body = json.dumps({"error": {"code": code, "message": f"It is {code}.", "param": None}})
    return status, {name.replace("_", "-"): value for name, value in headers.items()}, body


@contextlib.contextmanager
def answering(*answers):
    """A server that gives these answers in turn, and then the last again. It notes each path that is asked for."""
    paths = []

    class Scripted(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answers[min(len(paths), len(answers) - 1)]
            paths.append(self.path)
            self.send_response_only(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", paths
        finally:
            server.shutdown()


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(connection, "time", SimpleNamespace(sleep=(pauses := []).append))
    return pauses


def test_a_busy_server_is_asked_again_when_it_says(pauses):
    busy = refusal(503, "overloaded", Retry_After="1"), (429, {"Retry-After": "7"}, "Slow down")
    with answering(*busy, NO_COLLECTIONS) as (url, _), wordkin.connect(url) as server:
        assert (server.collections(), pauses) == ([], [1, 7])


@pytest.mark.parametrize(
    ("answer", "kind", "tries"),
    [
        (refusal(503, "overloaded", Retry_After="1"), ServerError, 20),
        (refusal(503, "overloaded", Retry_After="3600"), ServerError, 1),
        (refusal(503, "store_timeout"), wordkin.StoreError, 1),
        (refusal(500, "internal_error", Retry_After="1"), ServerError, 1),
        (refusal(507, "store_full"), wordkin.StoreError, 1),
    ],
)
def test_nothing_else_is_tried_again_and_patience_ends(pauses, answer, kind, tries):
    with answering(answer) as (url, paths), wordkin.connect(url) as server, pytest.raises(kind, match=r"^It is "):
        server.collections()
    assert (len(paths), len(pauses)) == (tries, tries - 1)


@pytest.mark.parametrize(
    "answer",
    [
        (200, {}, "<html>Welcome</html>"),
        (200, {}, "[]"),
        (200, {}, '{"object": "list", "data": [{"id": "gpt", "object": "model"}]}'),
        (200, {}, '{"object": "list", "data": []}'),
        (404, {}, '{"detail": "Not Found"}'),
        (400, {}, '{"error": "no"}'),
        (301, {"Location": "/elsewhere"}, ""),
        refusal(404, "no_such_route"),
    ],
)
def test_an_answer_that_is_not_wordkins_blames_the_url(answer):
    with answering(answer) as (url, paths), wordkin.connect(url) as server:
        with pytest.raises(ServerError, match=f"{url} answered {answer[0]}.*Check the URL"):
            server.model()
        assert len(paths) == 1


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "/#/search"])
def test_a_path_prefix_is_kept(ending):
    with answering(NO_COLLECTIONS) as (url, paths), wordkin.connect(f"{url}/team/words{ending}") as server:
        assert (server.collections(), paths) == ([], ["/team/words/v1/collections"])


def test_a_stopped_server_is_named_without_its_password():
    with answering() as (url, _):
        pass
    with wordkin.connect(url.replace("//", "//ann:s3cret@")) as server, pytest.raises(ServerError) as raised:
        server.model()
    assert f"No answer from {url} " in str(raised.value)
    assert "s3cret" not in f"{raised.value} {server!r}"


def test_the_key_is_the_argument_or_else_the_variable(serving, monkeypatch):
    with serving(api_key="right", read_only_keys=["reader"]) as served:
        for key in (None, "wrong"):
            with wordkin.connect(served.url, key) as server, pytest.raises(ServerError, match="needs its key"):
                server.model()
        monkeypatch.setenv("WORDKIN_API_KEY", "reader")
        with wordkin.connect(served.url) as reader, wordkin.connect(served.url, "right\n") as writer:
            assert "sea" in reader.model()
            with pytest.raises(ServerError, match="can only read"):
                reader.create("notes")
            assert len(writer.create("notes")) == 0


def test_a_closed_server_opens_again_as_a_store_does():
    with answering(NO_COLLECTIONS) as (url, paths), wordkin.connect(url) as server:
        server.collections()
        server.close()
        assert (server.collections(), len(paths)) == ([], 2)


@pytest.mark.parametrize("url", ["", "ftp://127.0.0.1", "http://", "http://127.0.0.1:port"])
def test_a_bad_url_is_refused_at_once(url):
    with pytest.raises(InputError, match="looks like http://"):
        wordkin.connect(url)
