import asyncio
import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import numpy as np
import pytest

from wordkin import Model, index
from wordkin.words.queries import Term, nearest, neighbor_query
from wordkin.words.vocabulary import Vocabulary
from wordkin_app.server.queues import LARGEST_BATCH, THREADS, Batches, open_queues
from wordkin_app.server.settings import Limits

LARGE = {"input": ["sea " * 10_000]}
SMALL = {"input": ["sea"]}


@contextlib.contextmanager
def stuck(client, monkeypatch, body, count):
    """Send `count` requests whose work lasts as long as the block does."""
    release, embed = threading.Event(), Model.embed
    monkeypatch.setattr(Model, "embed", lambda *given: release.wait(30) and embed(*given))
    with ThreadPoolExecutor(count) as pool:
        try:
            yield [pool.submit(client.post, "/v1/embeddings", json=body) for _ in range(count)]
        finally:
            release.set()


def test_past_the_queue_heavy_requests_are_turned_away_and_cheap_ones_go_on(connect, monkeypatch):
    with connect(max_waiting=3) as client:
        with stuck(client, monkeypatch, LARGE, THREADS["slow"] + 4) as requests:
            refused = next(as_completed(requests)).result()
            assert (refused.json()["error"]["code"], refused.headers["retry-after"]) == ("overloaded", "1")
            for path in ("/health", "/ready", "/metrics", "/v1/vector?word=sea", "/v1/neighbors?word=sea"):
                assert client.get(path).status_code == 200
            assert client.put("/v1/collections/notes").status_code == 200
            assert client.get("/v1/neighbors?word=sea&exact=true").status_code == 503
        assert sorted(request.result().status_code for request in requests) == [200] * (THREADS["slow"] + 3) + [503]


def test_no_request_waits_for_ever(connect, monkeypatch):
    with connect(max_wait_seconds=0.05) as client:
        with stuck(client, monkeypatch, LARGE, THREADS["slow"] + 1) as requests:
            assert next(as_completed(requests)).result().status_code == 503
        assert client.post("/v1/embeddings", json=LARGE).status_code == 200


def test_a_server_that_turns_queries_away_is_alive_and_not_ready(connect, monkeypatch):
    with connect(max_waiting=0) as client:
        with stuck(client, monkeypatch, SMALL, THREADS["quick"] + 1) as requests:
            next(as_completed(requests))
            assert [client.get(path).status_code for path in ("/health", "/ready")] == [200, 503]
        assert client.get("/ready").status_code == 200


@pytest.mark.parametrize("path", ["vector?word=x", "neighbors?word=x", "similarity?a=sea&b=x", "analogy?a=x&b=x&c=x"])
def test_spellings_are_suggested_off_the_event_loop(client, monkeypatch, path):
    def close_spellings(vocabulary, word):
        with pytest.raises(RuntimeError, match="no running event loop"):
            asyncio.get_running_loop()
        return ["sea"]

    monkeypatch.setattr(Vocabulary, "close_spellings", close_spellings)
    assert client.get(f"/v1/{path}").json()["error"]["suggestions"] == ["sea"]


def test_a_flood_of_misspellings_is_answered_without_suggestions(connect, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(Vocabulary, "close_spellings", lambda *_: release.wait(30) and ["sea"])
    with connect(max_waiting=0) as client, ThreadPoolExecutor(2) as pool:
        first = next(as_completed([pool.submit(client.get, "/v1/vector?word=x") for _ in range(2)])).result()
        release.set()
    assert (first.status_code, first.json()["error"]["suggestions"]) == (404, [])


def test_questions_asked_together_share_passes_and_get_the_answers_they_would_alone(
    publish, model, tmp_path, monkeypatch
):
    monkeypatch.setattr(index, "EXACT_UP_TO", 0)
    words = [f"w{n}" for n in range(5_000)]
    large = publish(tmp_path, words, np.random.default_rng(0).normal(size=(5_000, 20)))
    asked = [(large, word, 3 + n % 2) for n, word in enumerate(words[:60])] + [(model, "sea", 3)]
    alone = [chosen.neighbors(word, k=k) for chosen, word, k in asked]
    passes = []
    monkeypatch.setattr(
        "wordkin_app.server.queues.nearest", lambda *given: passes.append(len(given[1])) or nearest(*given)
    )

    async def together():
        with open_queues(Limits()) as queues:
            batches = Batches(queues["nearest"])
            return await asyncio.gather(
                *(batches.answer(m, neighbor_query(m.lexicon, k, [Term(word, 1)])) for m, word, k in asked)
            )

    assert asyncio.run(together()) == alone
    assert (sum(passes), max(passes)) == (61, LARGEST_BATCH)
