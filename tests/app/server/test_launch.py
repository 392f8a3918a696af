import errno
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
import numpy as np
import pytest
from fixtures.waiting import eventually
from prometheus_client.parser import text_string_to_metric_families

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has neither these signals nor such copies")


NOTES = "/v1/collections/notes"


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    return tmp_path_factory.mktemp("output")


@pytest.fixture(scope="module")
def two_workers(running, model_folder, output):
    """Each request has a connection of its own, which either worker may take."""
    folder = shutil.copytree(model_folder, output / "tiny")
    flags = "--workers", 2, "--keep-alive-seconds", 1
    environment = {"WORDKIN_API_KEY": "private-key", "WORDKIN_PORT": "tcp://127.0.0.1:80"}
    with (
        (output / "out").open("w") as out,
        (output / "log").open("w") as log,
        running("serve", folder, *flags, stdout=out, stderr=log, **environment) as client,
    ):
        client.headers.update({"authorization": "Bearer private-key", "connection": "close"})
        yield client


def test_the_key_comes_from_the_environment(two_workers):
    assert two_workers.get("/v1/neighbors?word=sea", headers={"authorization": ""}).status_code == 401
    assert {two_workers.get("/v1/neighbors?word=sea").status_code for _ in range(20)} == {200}


def test_the_store_is_named_at_start(two_workers, output):
    assert f"{output / 'tiny'}.collections.db" in (output / "out").read_text()


def test_a_flag_reaches_the_worker_and_a_silent_connection_is_closed(two_workers):
    with socket.create_connection((two_workers.base_url.host, two_workers.base_url.port), timeout=30) as silent:
        assert silent.recv(1) == b""


def test_every_worker_sees_a_write_at_once(two_workers):
    two_workers.put("/v1/collections/growing")
    for count in range(1, 30):
        two_workers.post("/v1/collections/growing/documents", json={"documents": [{"id": count, "text": "sea"}]})
        found = two_workers.post("/v1/collections/growing/search", json={"query": "sea", "mode": "centroid", "k": 50})
        assert len(found.json()["results"]) == count


def samples(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(s.name, *map(s.labels.get, sorted(s.labels))): s.value for family in families for s in family.samples}


def test_metrics_add_up_over_workers_and_go_by_route(two_workers, model):
    two_workers.put(NOTES)
    two_workers.post(f"{NOTES}/documents", json={"documents": [{"text": "sea"}]})
    for n in range(60):
        two_workers.delete(f"{NOTES}/documents/{n}")
        two_workers.delete(f"/nowhere/{n}")
    eventually(lambda: samples(two_workers)["wordkin_request_seconds_count", "DELETE", "none"] == 60)
    for found in (samples(two_workers) for _ in range(6)):
        route = "/v1/collections/{name}/documents/{id}"
        assert found["wordkin_requests_total", "DELETE", route, "404"] == 60
        assert found["wordkin_request_seconds_count", "DELETE", route] == 60
        assert found["wordkin_requests_total", "DELETE", "none", "404"] == 60
        assert found["wordkin_documents", "notes"] == found["wordkin_model_info", "tiny", model.id] == 1


def test_the_log_is_json_with_request_ids_and_holds_no_key_and_no_text(two_workers, output):
    def logged():
        whole_lines = (output / "log").read_text().split("\n")[:-1]
        return {line.get("request_id"): line for line in map(json.loads, whole_lines)}

    responses = [
        two_workers.get("/v1/vector?word=private-word", headers={"authorization": "Bearer private-guess"}),
        two_workers.get("/private-path"),
        two_workers.get("/v1/collections/private-name/documents/private-id"),
        two_workers.post("/v1/embeddings", json={"input": "private-text", "model": "private-model"}),
        two_workers.get("/v1/vector?word=sea", headers={"x-request-id": "trace-1"}),
    ]
    ids = [response.headers["x-request-id"] for response in responses]
    eventually(lambda: logged().keys() >= set(ids))
    assert "private" not in (output / "log").read_text()
    assert [logged()[id]["status"] for id in ids] == [401, 404, 404, 404, 200]
    assert (len(set(ids)), logged()["trace-1"]["route"]) == (5, "/v1/vector")


def test_the_parent_does_without_fastapi_and_serving_never_loads_the_compiler():
    code = "import sys, wordkin_app.cli.serve, wordkin_app.server.launch, wordkin_app.server.catalog;"
    code += "print('fastapi' in sys.modules); import wordkin_app.server.app;"
    code += "print({'numba', 'llvmlite', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "set()"]


def refuses(client):
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((client.base_url.host, client.base_url.port)) == errno.ECONNREFUSED


def test_a_copy_over_the_served_files_is_outlived_and_explained(running, publish, tmp_path, capfd):
    words = [f"w{row}" for row in range(2_000)]
    model = publish(tmp_path / "served", words, np.random.default_rng(0).normal(size=(2_000, 8)))
    shutil.copytree(tmp_path / "served", tmp_path / "source")
    with running("serve", tmp_path / "served", "--no-reload") as client:
        before = client.get("/v1/vector?word=w1999").json()
        os.truncate(model.stored.path("vectors.npy"), 0)
        with pytest.raises(httpx2.TransportError):
            client.get("/v1/vector?word=w1999")
        waiting = client.get("/v1/vector?word=w1999")
        assert (waiting.json()["error"]["code"], waiting.headers["retry-after"]) == ("model_unavailable", "1")
        assert [client.get(path).status_code for path in ("/health", "/ready", "/metrics")] == [200, 503, 200]
        shutil.copytree(tmp_path / "source", tmp_path / "served", dirs_exist_ok=True)
        eventually(lambda: client.get("/ready").is_success)
        assert client.get("/v1/vector?word=w1999").json() == before
    log = " ".join(json.loads(line)["message"] for line in capfd.readouterr().err.splitlines())
    assert "SIGBUS" in log
    assert "overwritten in place" in log
    assert "vectors.npy has 0 bytes" in log


def test_workers_end_with_a_killed_parent(running, model_folder):
    with running("serve", model_folder, "--workers", 2) as client:
        counts = Path(client.workers[0].environ()["PROMETHEUS_MULTIPROC_DIR"])
        client.process.kill()
        eventually(lambda: refuses(client) and not counts.exists())


@pytest.mark.parametrize(("workers", "stop"), [(2, signal.SIGTERM), (1, signal.SIGINT)])
def test_stopping_closes_the_port_and_finishes_the_request_in_flight(running, model_folder, workers, stop):
    body = b'{"input": "sea"}'
    head = b"POST /v1/embeddings HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with (
        running("serve", model_folder, "--workers", workers) as client,
        socket.create_connection((client.base_url.host, client.base_url.port), timeout=30) as slow,
        slow.makefile("rb") as answer,
    ):
        slow.sendall(head + b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body))
        assert answer.readline().startswith(b"HTTP/1.1 100")
        client.process.send_signal(stop)
        eventually(lambda: refuses(client))
        slow.sendall(body)
        assert b'"total_tokens":1' in answer.read()
        assert client.process.wait(30) == 0
