import contextlib
import http.client
import json
import socket
import threading

import pytest
import uvicorn

from wordkin_app.server import worker

ANSWER = b"x" * 2**25
HEAD = b"GET / HTTP/1.1\r\nHost: localhost\r\n"


@contextlib.contextmanager
def connected(keep_alive, looks_before_answering=0):
    """A client's socket, and an event for the server's letting go of it."""
    lost, looks = threading.Event(), []

    class Observed(worker.WatchedConnection):
        def _look(self):
            looks.append(self)
            super()._look()
            if len(looks) == looks_before_answering:
                self.cycle.message_event.set()

        def connection_lost(self, exc):
            super().connection_lost(exc)
            lost.set()

    async def app(scope, receive, send):
        while len(looks) < looks_before_answering and not lost.is_set():
            await receive()
        body = ANSWER if scope["method"] == "GET" else b""
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"%d" % len(body))]})
        await send({"type": "http.response.body", "body": body})

    options = {"lifespan": "off", "ws": "none", "log_config": None, "timeout_graceful_shutdown": 1}
    server = uvicorn.Server(uvicorn.Config(app, http=Observed, timeout_keep_alive=keep_alive, **options))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            with socket.create_connection(listener.getsockname(), timeout=30) as client:
                yield client, lost
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(worker, "_LOOK_SECONDS", 0.02)
    monkeypatch.setattr(worker, "SILENCE_SECONDS", 0.1)


@pytest.mark.parametrize("sent", [b"", HEAD])
def test_a_client_that_sends_no_whole_head_is_dropped(sent):
    with connected(keep_alive=0.1) as (client, lost):
        client.sendall(sent)
        assert lost.wait(30)


def test_half_a_second_request_does_not_keep_a_connection():
    with connected(keep_alive=0.4) as (client, lost):
        client.sendall(b"PUT / HTTP/1.1\r\n\r\n")
        assert client.recv(1_000).startswith(b"HTTP/1.1 200")
        client.sendall(HEAD)
        assert lost.wait(30)


@pytest.mark.parametrize("header", [b"", b"Connection: close\r\n"])
def test_a_client_that_stops_reading_is_dropped(header):
    with connected(keep_alive=600) as (client, lost):
        client.sendall(HEAD + header + b"\r\n")
        assert lost.wait(30)


def test_a_slow_answer_is_not_held_against_the_client():
    with connected(keep_alive=0.4, looks_before_answering=30) as (client, _):
        client.sendall(b"PUT / HTTP/1.1\r\n\r\n")
        assert client.recv(1_000).startswith(b"HTTP/1.1 200")


@pytest.mark.parametrize("head", [b"GET /%s HTTP/1.1" % (b"x" * 65_535), b"hello"], ids=["long", "no HTTP"])
def test_a_request_that_cannot_be_parsed_is_refused_in_the_envelope(head):
    with connected(keep_alive=600) as (client, _), http.client.HTTPResponse(client) as response:
        client.sendall(head + b"\r\n\r\n")
        response.begin()
        assert (response.status, response.headers["content-type"]) == (400, "application/json")
        assert "65,535 bytes" in json.load(response)["error"]["message"]
