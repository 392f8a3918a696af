import json
import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families

from wordkin import Model
from wordkin_app.server.monitoring import JsonLines


def samples(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(s.name, *map(s.labels.get, sorted(s.labels))): s.value for family in families for s in family.samples}


def test_metrics_add_up_over_workers_and_go_by_route(running, model, tmp_path):
    with running("serve", model.stored.folder, "--workers", 2, "--store", tmp_path / "store.db") as client:
        client.headers["connection"] = "close"
        client.put("/v1/collections/notes")
        client.post("/v1/collections/notes/documents", json={"documents": [{"text": "sea"}]})
        for n in range(60):
            client.get(f"/v1/collections/notes/documents/{n}")
            client.get(f"/nowhere/{n}")
        client.get("/health")
        for found in (samples(client) for _ in range(6)):
            route = "/v1/collections/{name}/documents/{id}"
            assert found["wordkin_requests_total", "GET", route, "404"] == 60
            assert found["wordkin_request_seconds_count", "GET", route] == 60
            assert found["wordkin_requests_total", "GET", "none", "404"] == 60
            assert found["wordkin_documents", "notes"] == found["wordkin_model_info", "tiny", model.id] == 1


def test_the_log_is_json_with_request_ids_and_holds_no_key_and_no_text(running, model_folder, capfd):
    with running("serve", model_folder, WORDKIN_API_KEY="private-key") as client:
        client.get("/v1/vector?word=private-word", headers={"authorization": "Bearer private-guess"})
        client.headers["authorization"] = "Bearer private-key"
        client.get("/private-path")
        client.get("/v1/collections/private-name/documents/private-id")
        client.post("/v1/embeddings", json={"input": "private-text", "model": "private-model"})
        given = client.get("/v1/vector?word=sea", headers={"x-request-id": "trace-1"})
    log = capfd.readouterr().err
    assert "private" not in log
    lines = [line for line in map(json.loads, log.splitlines()) if line["message"] == "request"]
    assert [line["status"] for line in lines] == [401, 404, 404, 404, 200]
    assert len({line["request_id"] for line in lines}) == 5
    assert (lines[-1]["request_id"], lines[-1]["route"]) == (given.headers["x-request-id"], "/v1/vector")
    assert lines[-1]["request_id"] == "trace-1"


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
