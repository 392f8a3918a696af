import pytest

import wordkin


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def new_place(request, tmp_path_factory):
    """Whatever takes a store from here is a test of the contract, and runs on both kinds."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database
    return lambda: tmp_path_factory.mktemp("store") / "store.db"


@pytest.fixture
def place(new_place):
    return new_place()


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
