import dataclasses
import threading

import numpy as np
import pytest

from wordkin import StoreError
from wordkin.collections import writing
from wordkin.encoders.files import ENCODER


@pytest.fixture(autouse=True)
def _small_steps(monkeypatch):
    monkeypatch.setattr(writing, "STEP_DOCUMENTS", 40)


def scores(collection):
    result = collection.search("sea rust", mode="centroid", k=1_000)
    assert result.mode == "centroid"
    return {hit.id: hit.score for hit in result.results}


def as_if_fresh(store, collection):
    fresh = store.create("fresh", collection.model)
    fresh.upsert(collection)
    return pytest.approx(scores(fresh), abs=1e-4)


def test_until_every_vector_is_new_keywords_answer_and_say_so(store, filled, retrained, found):
    new = store.collection("notes", retrained, wait=False)
    new.step()
    new.upsert([{"id": "late", "text": "queen"}])
    result = new.search("queen", mode="centroid")
    assert (result.mode, [hit.id for hit in result.results]) == ("keyword", ["late"])
    assert "40 of 301" in result.notice
    assert (new.info().status, new.info().embedded) == ("embedding", 40)
    with pytest.raises(StoreError, match="Themes need vectors"):
        new.themes()
    new.catch_up()
    assert new.info().status == "ready"
    assert scores(new) == as_if_fresh(store, new)


def test_by_default_python_waits_for_the_new_vectors(store, filled, retrained):
    new = store.collection("notes", retrained)
    assert scores(new) == as_if_fresh(store, new)


def test_no_write_is_lost_while_two_trainings_write_and_re_embed(store, filled, retrained, documents):
    new = store.collection("notes", retrained, wait=False)

    def write(collection, start):
        for n in range(start, 120, 2):
            collection.upsert([{"id": f"d{n}", "text": documents[n + 1]["text"]}, {"id": f"new{n}", "text": "sea"}])
            collection.delete([f"d{299 - n}"])

    work = [(write, (filled, 0)), (write, (new, 1)), (new.catch_up, ()), (new.catch_up, ())]
    threads = [threading.Thread(target=task, args=arguments) for task, arguments in work]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(filled) == 300
    for collection in (filled, new):
        collection.catch_up()
        assert scores(collection) == as_if_fresh(store, collection)
        store.drop("fresh")


def test_a_document_replaced_in_the_middle_of_a_step_gets_the_vector_of_its_new_text(
    store, filled, retrained, monkeypatch
):
    embed = retrained.require(ENCODER).embed

    def interrupted(texts):
        monkeypatch.undo()
        filled.upsert([{"id": "d0", "text": "queen"}])
        return embed(texts)

    monkeypatch.setattr(retrained.require(ENCODER), "embed", interrupted)
    new = store.collection("notes", retrained)
    assert scores(new) == as_if_fresh(store, new)


def test_the_training_before_is_kept_for_a_rollback_and_older_ones_are_not(store, filled, retrained, publish, tmp_path):
    new = store.collection("notes", retrained)
    new.catch_up()
    assert filled.info().status == "ready"
    store.collection("notes", publish(tmp_path / "third", ["sea", "rust"], np.eye(2))).catch_up()
    assert (filled.info().embedded, new.info().embedded) == (0, 300)


def test_a_new_language_stems_anew_and_keywords_never_have_a_gap(store, filled, publish, tmp_path, found):
    german = store.create("notes", publish(tmp_path / "de", ["haus", "see"], np.eye(2), language="de"), wait=False)
    german.upsert([{"id": "haus", "text": "Haus"}])
    assert found(german, "Häusern", mode="keyword") == []
    while german.info().status != "ready":
        assert found(german, "Haus", mode="keyword") == ["haus"]
        german.step()
    assert found(german, "Häusern", mode="keyword") == ["haus"]


def test_with_no_model_documents_are_still_written_and_found_by_keyword(store, filled, found):
    bare = store.collection("notes", {})
    bare.upsert([{"id": "q", "text": "queen"}])
    result = bare.search("queen")
    assert ([hit.id for hit in result.results], result.mode) == (["q"], "keyword")
    assert "'tiny' is not loaded" in result.notice
    assert dataclasses.astuple(bare.info()) == ("notes", "tiny", 301, "no_model", 0)
    assert found(filled, "queen", mode="centroid", k=1) == ["q"]


def test_only_what_has_changed_is_embedded_again(filled, model, documents, monkeypatch):
    embed, embedded = model.require(ENCODER).embed, []
    monkeypatch.setattr(model.require(ENCODER), "embed", lambda texts: embedded.extend(texts) or embed(texts))
    retyped = documents[1] | {"metadata": {"topic": True, "n": 1}}
    filled.upsert([documents[0], retyped, documents[2] | {"text": "queen"}])
    assert embedded == [retyped["text"], "queen"]


def test_an_unchanged_document_that_another_writer_removes_meanwhile_is_stored(filled, model, documents, monkeypatch):
    embed = model.require(ENCODER).embed

    def interrupted(texts):
        monkeypatch.undo()
        filled.delete("d0")
        return embed(texts)

    monkeypatch.setattr(model.require(ENCODER), "embed", interrupted)
    filled.upsert(documents[:2])
    assert len(filled) == 300
