from concurrent.futures import ThreadPoolExecutor

import pytest

import wordkin


def answers(store, model):
    notes = store.collection("notes", model, wait=False)
    hits = notes.search("sea rust", k=400).results
    return notes.info(), list(notes), pytest.approx({hit.id: hit.score for hit in hits[:30]}, abs=1e-4)


def test_a_copy_there_and_back_answers_alike_with_no_model_at_hand(
    store, filled, place, model, retrained, tmp_path, cli
):
    store.collection("notes", retrained).catch_up()
    filled.upsert([{"id": "d4", "text": "sea \0 queen", "metadata": {"z": 1, "a": [2]}}])
    filled.delete(["d7"])
    assert "299 documents" in cli("copy", place, tmp_path / "copy.db").out
    info, documents, scores = answers(store, model)
    store.drop("notes")
    assert cli("copy", tmp_path / "copy.db", place, "--collection", "notes").status == 0
    assert answers(store, model) == (info, documents, scores.expected)
    assert store.collection("notes", retrained).info().embedded == 298


def test_a_collection_in_the_target_is_kept_unless_it_is_to_be_replaced(filled, place, model, tmp_path, cli):
    with wordkin.open_store(tmp_path / "other.db") as other:
        other.create("notes", model).upsert(["queen"])
    assert "--replace" in cli("copy", tmp_path / "other.db", place).err
    assert "same store" in cli("copy", place, place, "--replace").err
    assert len(filled) == 300
    assert cli("copy", tmp_path / "other.db", place, "--replace").status == 0
    assert [hit.text for hit in filled.search("queen sea").results] == ["queen"]


def test_many_that_start_together_make_one_store_and_one_collection(request, new_place, model):
    place = new_place(request)

    def start(number):
        with wordkin.open_store(place) as store:
            store.create("notes", model).upsert([{"id": number, "text": "sea"}])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(start, range(8)))
    with wordkin.open_store(place) as store:
        [info] = store.collections({"tiny": model})
        assert (info.name, info.documents, info.status) == ("notes", 8, "ready")
        assert len(store.collection("notes")) == 8
