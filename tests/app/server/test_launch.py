import errno
import json
import os
import shutil
import signal
import socket
import sys
from pathlib import Path

import httpx2
import numpy as np
import pytest
from fixtures.waiting import eventually

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has neither these signals nor such copies")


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


@pytest.mark.parametrize(("workers", "stop"), [(1, signal.SIGTERM), (2, signal.SIGTERM), (1, signal.SIGINT)])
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
