import gc
import itertools
import shutil
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from fixtures.waiting import eventually

from wordkin.folder import reading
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


def served_id(client):
    return client.get("/v1/vector?word=sea").raise_for_status().headers["x-model-id"]


@pytest.mark.usefixtures("no_rests")
@pytest.mark.parametrize("damage", [flip_a_byte, lambda path: path.unlink()])
@pytest.mark.parametrize("name", ["vectors.npy", "manifest.json"])
def test_a_damaged_replacement_is_logged_once_and_served_when_mended(connect, publish, tmp_path, caplog, damage, name):
    old = publish(tmp_path / "old", WORDS, np.eye(3))
    new = publish(tmp_path / "new", WORDS, np.eye(3, 4))
    path = new.stored.path(name) if name in new.stored else tmp_path / "new" / name
    whole = path.read_bytes()
    damage(path)
    with connect([point(tmp_path / "current", "old")]) as client:
        point(tmp_path / "current", "new")
        eventually(lambda: "The old model goes on serving" in caplog.text)
        time.sleep(0.1)  # Long enough for it to look several more times.
        assert (served_id(client), caplog.text.count("The old model goes on serving")) == (old.id, 1)
        path.write_bytes(whole)
        eventually(lambda: served_id(client) == new.id)


def point(link, target):
    link.with_name("next").symlink_to(target)
    return link.with_name("next").replace(link)


@pytest.mark.usefixtures("no_rests")
def test_a_rollback_and_a_moved_link_are_followed_and_a_removed_folder_is_outlived(connect, cli, publish, tmp_path):
    first = publish(tmp_path / "a", WORDS, np.eye(3))
    publish(tmp_path / "a", WORDS, np.eye(3, 4))
    other = publish(tmp_path / "b", WORDS, np.eye(3, 5))
    with connect([point(tmp_path / "current", "a")]) as client:
        assert cli("rollback", tmp_path / "a").status == 0
        eventually(lambda: served_id(client) == first.id)
        point(tmp_path / "current", "b")
        eventually(lambda: served_id(client) == other.id)
        (tmp_path / "b").rename(tmp_path / "gone")
        shutil.rmtree(tmp_path / "gone")
        eventually(lambda: 'outcome="refused"' in client.get("/metrics").text)
        assert served_id(client) == other.id
        assert len(client.get("/v1/neighbors?word=sea").json()["neighbors"]) == 2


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
