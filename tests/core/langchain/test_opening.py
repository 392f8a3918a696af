import gc
import shutil
import tempfile

import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding

import wordkin
from wordkin import InputError
from wordkin.langchain import WordkinEmbeddings, WordkinVectorStore


def texts_in(collection):
    return sorted(document.text for document in collection)


def test_stores_with_no_name_are_apart_and_leave_nothing_behind(model, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    first, second = (WordkinVectorStore.from_texts([text], WordkinEmbeddings(model)) for text in ("rice", "sea"))
    assert (texts_in(first.collection), len([*tmp_path.iterdir()])) == (["rice"], 2)
    first.close()
    collection = second.collection
    del second
    gc.collect()
    assert texts_in(collection) == ["sea"]
    del collection
    assert not [*tmp_path.iterdir()]


def test_a_named_collection_is_kept_where_the_models_server_will_look(model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "mine")
    for text in ("rice", "sea"):
        WordkinVectorStore.from_documents([Document(text)], WordkinEmbeddings(folder), collection="notes").close()
    with wordkin.open_store(tmp_path / "mine.collections.db") as store:
        assert texts_in(store.collection("notes")) == ["rice", "sea"]


@pytest.mark.anyio
async def test_a_served_model_keeps_its_collection_on_its_server(server, name):
    embedding = WordkinEmbeddings(server.model("foo"))
    (await WordkinVectorStore.afrom_documents([Document("bar", id="b")], embedding, collection=name)).close()
    assert (server.collection(name).get("b").text, server.collection(name).info().model) == ("bar", "foo")


def test_on_a_server_a_collection_keeps_its_model_or_takes_the_first(server, url, name):
    server.create(name, "foo")
    for collection, expected in ((name, "foo"), (f"new-{name}", "tiny")):
        with WordkinVectorStore(collection, store=url, key="secret") as store:
            assert store.embeddings.model.name == store.collection.info().model == expected


def test_what_was_open_already_is_used_and_left_open(server, name, model, tmp_path):
    with wordkin.open_store(tmp_path / "store.db") as local:
        for store in (local, server):
            WordkinVectorStore.from_texts(["rice"], WordkinEmbeddings(model), collection=name, store=store).close()
            with WordkinVectorStore(collection := store.collection(name, model)) as wrapped:
                wrapped.add_texts(["sea"])
                assert wrapped.embeddings.embed_query("sea") == model.embed("sea").vectors[0].tolist()
            assert texts_in(collection) == ["rice", "sea"]


def test_opening_never_gives_a_collection_another_model(empty, name, foo_folder, place):
    with pytest.raises(InputError, match="has the model 'tiny', not 'foo'"):
        WordkinVectorStore(name, WordkinEmbeddings(foo_folder), **place)
    assert empty.collection.info().model == "tiny"


def test_a_store_file_follows_a_retrained_model(model, retrained, tmp_path):
    place = {"collection": "notes", "store": tmp_path / "store.db"}
    WordkinVectorStore.from_texts(["rice", "sea"], WordkinEmbeddings(model), **place).close()
    with WordkinVectorStore(embedding=WordkinEmbeddings(retrained), **place) as store:
        [(found, score)] = store.similarity_search_with_score("sea", k=1, mode="centroid")
    assert (found.page_content, score) == ("sea", pytest.approx(1))


def test_an_embedding_that_would_not_be_used_is_refused(empty, retrained, server, name):
    with pytest.raises(TypeError, match="cannot use a DeterministicFakeEmbedding"):
        WordkinVectorStore(empty.collection, DeterministicFakeEmbedding(size=24))
    for collection, store in ((empty.collection, None), (f"new-{name}", server)):
        with pytest.raises(InputError, match=f"cannot use tiny@{retrained.id}"):
            WordkinVectorStore(collection, WordkinEmbeddings(retrained), store=store)
    assert f"new-{name}" not in [info.name for info in server.collections()]


def test_arguments_that_do_not_fit_together_name_the_fix(model, server, name, tmp_path):
    local, remote, file = WordkinEmbeddings(model), WordkinEmbeddings(server.model()), tmp_path / "store.db"
    for arguments, message in [
        ({}, "Name the collection"),
        ({"embedding": remote}, "Name the collection"),
        ({"embedding": local, "store": file}, "Name the collection"),
        ({"collection": name}, "Give the model's folder"),
        ({"collection": name, "store": file}, "Give the model's folder"),
        ({"collection": name, "store": file, "embedding": remote}, "Give the model's folder"),
        ({"collection": name, "store": file, "embedding": local, "key": "secret"}, "key goes with a server's URL"),
        ({"collection": server.create(name), "store": file}, "Leave out store"),
    ]:
        with pytest.raises(InputError, match=message):
            WordkinVectorStore(**arguments)
    with pytest.raises(TypeError, match="Give embeddings as embedding="):
        WordkinVectorStore(local)
    assert not file.exists()
