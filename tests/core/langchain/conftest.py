import itertools
import random

import pytest

import wordkin
from wordkin.langchain import WordkinEmbeddings, WordkinVectorStore

_names = (f"notes-{n}" for n in itertools.count())


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def foo_folder(tmp_path_factory):
    """A model that knows the words of LangChain's suites, which take it that every text has a meaning."""
    from wordkin_trainer import train

    chance, words = random.Random(0), ["foo", "bar", "baz", "new", *(f"word{n}" for n in range(20))]
    file = tmp_path_factory.mktemp("models") / "text.txt"
    file.write_text("".join(" ".join(chance.choices(words, k=8)) + "\n" for _ in range(300)))
    train(file, file.with_name("foo"), progress=False, dim=24, threads=1)
    return file.with_name("foo")


@pytest.fixture(scope="module")
def url(serving, model_folder, foo_folder):
    with serving(model_folder, foo_folder, api_key="secret", access_log=False) as served:
        yield served.url


@pytest.fixture(scope="module")
def server(url):
    with wordkin.connect(url, "secret") as server:
        yield server


@pytest.fixture
def name():
    return next(_names)


@pytest.fixture(params=["local", "remote"])
def place(request, tmp_path):
    """Whatever takes this runs on a store file and on a server."""
    if request.param == "local":
        return {"store": tmp_path / "store.db"}
    return {"store": request.getfixturevalue("url"), "key": "secret"}


@pytest.fixture
def empty(name, model, place):
    with WordkinVectorStore(name, WordkinEmbeddings(model), **place) as store:
        yield store


@pytest.fixture
def filled(empty, documents):
    empty.collection.upsert(documents)
    return empty
