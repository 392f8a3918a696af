import contextlib

import pytest

import wordkin

ALSO_ON_A_SERVER = {
    "test_sync",
    "test_collection",
    "test_duplicates",
    "test_fields",
    "test_filters",
    "test_mending",
    "test_options",
    "test_rows",
    "test_splitting",
    "test_themes",
}
"""These modules use the public API alone, but for the tests below."""
NOT_ON_A_SERVER = {
    # An allowance holds within one thread.
    "test_the_answer_is_charged_to_the_allowance_and_the_texts_compared_are_not",
}


def pytest_generate_tests(metafunc):
    """Whatever takes a store from here is a test of the contract, and runs on each kind."""
    if "store_kind" in metafunc.fixturenames:
        on_a_server = metafunc.definition.path.stem in ALSO_ON_A_SERVER
        on_a_server &= metafunc.function.__name__ not in NOT_ON_A_SERVER
        metafunc.parametrize("store_kind", ["sqlite", "postgres", "server"][: 2 + on_a_server], scope="module")


@pytest.fixture(scope="module")
def new_place(request, store_kind, tmp_path_factory):
    if store_kind == "postgres":
        return request.getfixturevalue("postgres").new_database
    if store_kind == "server":
        served = request.getfixturevalue("served_here")
        return lambda: served
    return lambda: tmp_path_factory.mktemp("store") / "store.db"


@pytest.fixture(scope="session")
def opening():
    """Open the store at a place. A server is first handed each new collection's model, and is left as it was found."""

    @contextlib.contextmanager
    def on_a_server(served):
        with wordkin.connect(served.url) as server:
            create, before = server.create, {one.name for one in server.collections()}
            server.create = lambda name, model, **options: create(name, served.serve(model), **options)
            yield server
            for name in {one.name for one in server.collections()} - before:
                server.drop(name)

    return lambda place: on_a_server(place) if hasattr(place, "url") else wordkin.open_store(place)


@pytest.fixture
def place(new_place):
    return new_place()


@pytest.fixture
def store(opening, place):
    with opening(place) as store:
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
