import queue

import pytest
from fixtures.waiting import eventually

import wordkin
from wordkin import WordkinError
from wordkin.layout.word_map import WordMap


@pytest.mark.usefixtures("no_rests")
def test_a_collection_that_cannot_be_re_embedded_holds_up_no_other(serving, model, retrained, monkeypatch, caplog):
    def step(collection, step=wordkin.Collection.step):
        if collection.name == "a":
            raise MemoryError
        return step(collection)

    monkeypatch.setattr(wordkin.Collection, "step", step)
    with serving(access_log=False) as served:
        for name in "ab":
            served.server.create(name).upsert(["sea"])
        served.serve(retrained)
        eventually(lambda: [info.status for info in served.server.collections()] == ["embedding", "ready"])
    assert [record.getMessage() for record in caplog.records] == ["Re-embedding 'a' failed. "]


@pytest.mark.parametrize("fails", [False, True])
def test_pca_answers_while_one_tsne_is_made_beside_the_requests(connect, monkeypatch, tmp_path, fails):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    go, started = queue.SimpleQueue(), []

    def by_tsne(layout):
        started.append(layout)
        if go.get(timeout=60):
            raise WordkinError("out of memory")
        return WordMap(**vars(layout) | {"method": "tsne"})

    monkeypatch.setattr(WordMap, "by_tsne", by_tsne)
    with connect(map_words=20) as client:
        assert started == []
        for found in (client.get("/v1/map").json() for _ in range(3)):
            assert (found["method"], found["pending"], len(found["points"])) == ("pca", True, 20)
        go.put(fails)
        eventually(lambda: not client.get("/v1/map").json()["pending"])
        found = client.get("/v1/map?word=sea&word=nope").json()
    assert (found["method"], len(started)) == ("pca" if fails else "tsne", 1)
    assert [point["word"] for point in found["points"]] == ["sea"]


def test_a_restarted_server_gives_the_cached_layout_from_its_first_answer(connect, model):
    kept = WordMap.of(model, 4).by_tsne()
    with connect(map_words=4) as client:
        found = client.get("/v1/map").json()
    assert (found["method"], found["pending"], found["points"]) == ("tsne", False, list(map(vars, kept.points())))
