import pytest

import wordkin


@pytest.fixture
def place(tmp_path):
    return tmp_path / "store.db"


@pytest.fixture
def store(place):
    with wordkin.open_store(place) as store:
        yield store


@pytest.fixture
def empty(store, model):
    return store.create("notes", model)


@pytest.fixture
def filled(empty, documents):
    empty.upsert(documents)
    return empty


@pytest.fixture(scope="session")
def found():
    return lambda collection, query, **options: [hit.id for hit in collection.search(query, **options).results]
