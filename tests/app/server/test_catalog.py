import gc
import itertools
import shutil
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from fixtures.waiting import eventually

from wordkin.folder import reading
from wordkin.folder.writing import rollback
from wordkin_app.server.catalog import Catalog, load_catalog
from wordkin_app.server.monitoring import Metrics

WORDS = ["sea", "lake", "rust"]


def wait_for_both_workers(client):
    """One that starts after a retraining loads the new model, and so never swaps. Each must answer alone first."""
    first, second = client.workers
    # This ends the connection that the client holds, which would lead back to a suspended worker.
    client.get("/ready").raise_for_status()
    for other in (first, second):
        other.suspend()
        try:
            eventually(lambda other=other: other.status() == psutil.STATUS_STOPPED)
            client.get("/ready").raise_for_status()
        finally:
            other.resume()


def test_every_worker_swaps_under_load_and_each_answer_is_one_trainings(running, publish, tmp_path):
    folder, stop, seen = tmp_path / "model", threading.Event(), []
    trainings = [publish(folder, WORDS, np.eye(3))]

    def ask(client):
        for n in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            client.post(
                "/v1/collections/notes/documents", json={"documents": [{"id": n % 9, "text": "lake"}]}
            ).raise_for_status()
            client.post("/v1/collections/notes/search", json={"query": "sea"}).raise_for_status()
            seen.append(client.post("/v1/vectors", json={"words": WORDS}).raise_for_status())

    def wait_for_an_answer_of(model):
        eventually(lambda: any(response.headers["x-model-id"] == model.id for response in seen))

    with running("serve", folder, "--workers", 2, "--no-access-log") as client, ThreadPoolExecutor(3) as pool:
        client.headers["connection"] = "close"
        wait_for_both_workers(client)
        client.put("/v1/collections/notes").raise_for_status()
        askers = [pool.submit(ask, client) for _ in range(3)]
        try:
            wait_for_an_answer_of(trainings[0])
            for dim in (4, 5):
                trainings.append(model := publish(folder, WORDS, np.eye(3, dim) + 0.1))
                swaps = f'wordkin_reloads_total{{model="model",outcome="served"}} {2 * (dim - 3)}.0'
                eventually(lambda swaps=swaps: swaps in client.get("/metrics").text)
                wait_for_an_answer_of(model)
                assert {client.get("/v1/vector?word=sea").headers["x-model-id"] for _ in range(20)} == {model.id}
        finally:
            stop.set()
            for asker in askers:
                asker.result()
    for response in seen:
        [expected] = [model.vectors(WORDS) for model in trainings if model.id == response.headers["x-model-id"]]
        np.testing.assert_allclose([entry["vector"] for entry in response.json()["vectors"]], expected, atol=1e-6)


def flip_a_byte(path):
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


@pytest.mark.parametrize("damage", [flip_a_byte, lambda path: path.unlink()])
@pytest.mark.parametrize("name", ["vectors.npy", "manifest.json"])
def test_a_damaged_replacement_is_logged_once_and_served_when_mended(publish, tmp_path, caplog, damage, name):
    old, catalog = publish(tmp_path, WORDS, np.eye(3)), Catalog(load_catalog([tmp_path]), Metrics())
    new = publish(tmp_path, WORDS, np.eye(3, 4))
    path = new.stored.path(name) if name in new.stored else tmp_path / name
    whole = path.read_bytes()
    damage(path)
    for _ in range(3):
        catalog.reload()
    assert [model.id for model in catalog.models.values()] == [old.id]
    assert caplog.text.count("The old model goes on serving") == 1
    path.write_bytes(whole)
    catalog.reload()
    assert [model.id for model in catalog.models.values()] == [new.id]


def test_a_rollback_and_a_moved_link_are_followed_and_a_removed_folder_is_outlived(publish, tmp_path):
    first = publish(tmp_path / "a", WORDS, np.eye(3))
    publish(tmp_path / "a", WORDS, np.eye(3, 4))
    (link := tmp_path / "current").symlink_to("a")
    catalog = Catalog(load_catalog([link]), Metrics())
    rollback(tmp_path / "a")
    catalog.reload()
    assert catalog.models["current"].id == first.id
    link.unlink()
    link.symlink_to("b")
    other = publish(tmp_path / "b", WORDS, np.eye(3, 5))
    catalog.reload()
    shutil.rmtree(tmp_path / "b")
    catalog.reload()
    assert catalog.models["current"].id == other.id
    assert len(catalog.models["current"].neighbors("sea")) == 2


def test_the_old_model_is_freed_at_once(publish, tmp_path):
    publish(tmp_path, WORDS, np.eye(3))
    catalog = Catalog(load_catalog([tmp_path]), Metrics())
    catalog.models[tmp_path.name].neighbors("sea")
    old = weakref.ref(catalog.models[tmp_path.name].vocabulary)
    publish(tmp_path, WORDS, np.eye(3, 4))
    gc.disable()
    try:
        catalog.reload()
        assert old() is None
    finally:
        gc.enable()


def test_a_reload_checksums_each_file_once(publish, tmp_path, monkeypatch):
    publish(tmp_path, WORDS, np.eye(3))
    catalog, read, checksum = Catalog(load_catalog([tmp_path]), Metrics()), [], reading.checksum
    new = publish(tmp_path, WORDS, np.eye(3, 4))
    monkeypatch.setattr(reading, "checksum", lambda path: read.append(path.name) or checksum(path))
    catalog.reload()
    assert sorted(read) == sorted(new.manifest.files)
