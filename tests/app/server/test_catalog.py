import gc
import itertools
import shutil
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wordkin.folder import reading
from wordkin.folder.writing import rollback
from wordkin_app.server.catalog import Catalog, load_catalog
from wordkin_app.server.metrics import Metrics

WORDS = ["sea", "lake", "rust"]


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

    with running("serve", folder, "--workers", 2, "--no-access-log") as client, ThreadPoolExecutor(3) as pool:
        client.headers["connection"] = "close"
        client.put("/v1/collections/notes")
        askers = [pool.submit(ask, client) for _ in range(3)]
        try:
            for dim in (4, 5):
                trainings.append(model := publish(folder, WORDS, np.eye(3, dim) + 0.1))
                swaps = f'wordkin_reloads_total{{model="model",outcome="served"}} {2 * (dim - 3)}.0'
                deadline = time.monotonic() + 30
                while swaps not in client.get("/metrics").text and time.monotonic() < deadline:
                    time.sleep(0.1)
                assert {client.get("/v1/vector?word=sea").headers["x-model-id"] for _ in range(20)} == {model.id}
        finally:
            stop.set()
        for asker in askers:
            asker.result()
    assert len({response.headers["x-model-id"] for response in seen}) >= 2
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
