import base64
import contextlib
import time
from email.utils import formatdate

import httpx2
import numpy as np
import pytest
from fixtures.oracles import unit
from fixtures.teachers import embeddings_answer, embeddings_server, mock_server, opened

from wordkin.errors import InputError, TrainingError, WordkinError


def by_length(texts):
    return unit(np.array([[len(text), 10] for text in texts], np.float32))


def honest(request):
    return embeddings_answer(3 * by_length(request.json["input"]))


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    monkeypatch.setattr(time, "sleep", (pauses := []).append)
    return pauses


@contextlib.contextmanager
def served(*first_answers, then=honest, address=lambda url: f"{url}/v1"):
    """A teacher, and the requests that its server has seen."""
    requests, waiting = [], list(first_answers)

    def answer(request):
        requests.append(request)
        return waiting.pop(0) if waiting else then(request)

    with mock_server(answer) as url, opened(address(url), "small") as teacher:
        yield teacher, requests


@pytest.mark.parametrize("path", ["", "/v1", "/v1/", "/v1/embeddings"])
def test_the_base_url_or_the_whole_one_will_do(path):
    with embeddings_server(by_length) as url, opened(url.removesuffix("/v1") + path, "small") as teacher:
        assert teacher.embed(["a", "bcd"]) == pytest.approx(by_length(["a", "bcd"]))
        assert (teacher.name, teacher.splitter) == ("small", None)


def test_batches_are_bounded_by_count_and_by_characters():
    texts = ["x" * (1 + n % 7) for n in range(300)] + ["y" * 7_000] * 20
    with served() as (teacher, requests):
        assert teacher.embed(texts) == pytest.approx(by_length(texts), abs=1e-6)
    assert max(len(request.json["input"]) for request in requests) == 128
    assert max(len("".join(request.json["input"])) for request in requests) <= 50_000


def test_empty_and_broken_texts_are_made_fit_to_send():
    with served() as (teacher, requests):
        teacher.embed(["", "a\ud800"])
    assert requests[0].json == {"model": "small", "input": [".", "a?"]}


def test_base64_answers_are_put_in_the_order_of_their_index():
    data = [{"index": at, "embedding": base64.b64encode(np.eye(2, dtype="<f4")[at]).decode()} for at in (1, 0)]
    with served((200, {"data": data}, {})) as (teacher, _):
        assert teacher.embed(["a", "b"]).tolist() == [[1, 0], [0, 1]]


def test_passing_failures_are_waited_out(pauses):
    asked = ["7", "86400", formatdate(0, usegmt=True), "soon"]
    with served((503, {}, {}), (None, b"", {}), *[(429, {}, {"Retry-After": a}) for a in asked]) as (teacher, _):
        assert teacher.embed(["a"]) == pytest.approx(by_length(["a"]))
    assert pauses == [0.5, 1, 7, 60, 0, 16]


def test_retries_come_to_an_end():
    with served(then=lambda _: (500, b"broken", {})) as (teacher, requests):
        with pytest.raises(TrainingError, match="HTTP 500: broken"):
            teacher.embed(["a"])
        assert len(requests) == 8


def test_a_server_that_never_answered_is_soon_given_up(pauses):
    with served(then=lambda _: (None, b"", {})) as (teacher, _), pytest.raises(TrainingError, match="does not answer"):
        teacher.embed(["a"])
    assert sum(pauses) < 2


@pytest.mark.parametrize(
    "refusal",
    [(413, b"", {}), (500, b"input is too large", {}), (400, {"error": "Batch size exceeds the maximum"}, {})],
)
def test_a_batch_that_is_too_large_is_halved_for_good(refusal):
    texts = ["x" * (1 + n) for n in range(100)]
    with served(then=lambda request: refusal if len(request.json["input"]) > 32 else honest(request)) as (
        teacher,
        seen,
    ):
        assert teacher.embed(texts) == pytest.approx(by_length(texts), abs=1e-6)
    assert [len(request.json["input"]) for request in seen] == [100, 50, 25, 25, 25, 25]


def test_a_text_that_is_too_long_is_cut():
    def answer(request):
        return (413, b"", {}) if max(map(len, request.json["input"])) > 600 else honest(request)

    with served(then=answer) as (teacher, _):
        assert teacher.embed(["a", "x" * 2_000]) == pytest.approx(by_length(["a", "x" * 500]), abs=1e-6)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, {}, {}), "Set WORDKIN_TEACHER_KEY"),
        ((404, b"no such model", {}), "no such model.*serves 'small'"),
        ((200, b"<html>", {}), "not embeddings.*<html>"),
        ((200, {"data": [{"index": 0, "embedding": [1]}] * 2}, {}), "not embeddings"),
        ((200, {"data": [{"embedding": [1]}, {"embedding": [1, 2]}]}, {}), "not embeddings"),
        (embeddings_answer([[1, 2]]), "1 vectors for 2 texts"),
        (embeddings_answer([[1, 2], [1, np.nan]]), "finite"),
        (embeddings_answer([[[1, 2]], [[1, 2]]]), "pools"),
    ],
)
def test_a_wrong_answer_is_explained_and_not_retried(answer, message):
    with served(answer) as (teacher, _), pytest.raises(WordkinError, match=message):
        teacher.embed(["a", "b"])


def test_the_width_may_not_change():
    with served(embeddings_answer([[1, 2, 3]])) as (teacher, _):
        teacher.embed(["a"])
        with pytest.raises(TrainingError, match="3 numbers, then of 2"):
            teacher.embed(["a"])


def test_text_follows_neither_a_redirect_nor_a_proxy(monkeypatch):
    leaked = []
    with mock_server(lambda request: leaked.append(request) or honest(request)) as other:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, other)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        with served((307, b"", {"Location": f"{other}/v2"})) as (teacher, _), pytest.raises(InputError, match="/v2"):
            teacher.embed(["private"])
    assert not leaked


def test_openai_s_key_goes_to_openai_alone(monkeypatch):
    sent = []

    def send(client, request, **options):
        sent.append(request.headers.get("Authorization"))
        return httpx2.Response(200, json=embeddings_answer([[1, 2]])[1])

    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    monkeypatch.setattr(httpx2.Client, "send", send)
    for url in ("https://api.openai.com/v1", "http://api.openai.com/v1", "https://localhost/v1"):
        with opened(url, "small") as teacher:
            teacher.embed(["a"])
    assert sent == ["Bearer theirs", None, None]


def test_the_key_is_sent(monkeypatch):
    monkeypatch.setenv("WORDKIN_TEACHER_KEY", "secret\n")
    with served() as (teacher, requests):
        teacher.embed(["a"])
    assert requests[0].headers["Authorization"] == "Bearer secret"


@pytest.mark.parametrize(
    ("query", "key", "sent"), [("?api-version=1", "key", "key"), ("?api-version=1", "a.jw.t", None), ("", "key", None)]
)
def test_azure_gets_a_key_in_its_own_header(monkeypatch, query, key, sent):
    monkeypatch.setenv("WORDKIN_TEACHER_KEY", key)
    with served(address=lambda url: f"{url}/openai/deployments/mine{query}") as (teacher, requests):
        teacher.embed(["a"])
    assert requests[0].headers["api-key"] == sent


def test_a_served_e5_gets_its_prefix(remote):
    with opened(remote.url, "intfloat/e5-small-v2") as teacher:
        teacher.embed(["a", "b"])
    assert remote.asked == ["query: b"]


@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_errors_hold_no_secret(monkeypatch, status):
    def address(url):
        return url.replace("//", "//me:secret-word@") + "/v1?key=secret-query"

    def echo(request):
        return status, f"secret-key {request.path}".encode(), {}

    monkeypatch.setenv("WORDKIN_TEACHER_KEY", "secret-key")
    with served(then=echo, address=address) as (teacher, requests), pytest.raises(WordkinError) as caught:
        teacher.embed(["a"])
    assert requests[0].path == "/v1/embeddings?key=secret-query"
    assert "secret" not in str(caught.value)


def test_the_name_is_never_a_path_and_the_id_follows_the_model():
    with (
        embeddings_server(by_length) as url,
        opened(url, "/home/me/small.gguf") as one,
        opened(url, "owner/small") as other,
    ):
        assert (one.name, other.name) == ("small.gguf", "owner/small")
        assert one.id != other.id


@pytest.mark.parametrize(
    ("url", "model", "message"),
    [
        ("http://localhost", None, "--teacher-model"),
        ("ftp://localhost", "m", "look like"),
        ("http://", "m", "look like"),
    ],
)
def test_a_url_that_cannot_be_used_is_refused(url, model, message):
    with pytest.raises(InputError, match=message), opened(url, model):
        pass


def test_a_proxy_that_cannot_be_used_is_named_before_anything_is_sent(monkeypatch):
    monkeypatch.setenv("https_proxy", "unheard://localhost")
    with pytest.raises(InputError, match="HTTPS_PROXY"), opened("https://teacher.invalid/v1", "small"):
        pass
