import contextlib

import pytest

import wordkin

ALSO_ON_A_SERVER = {
    "test_sync",
    "test_collection",
    "test_duplicates",
    "test_fields",
    "test_filters",
    "test_options",
    "test_rows",
    "test_splitting",
    "test_themes",
    "test_typos",
}
"""These modules use the public API alone, but for the tests below."""
NOT_ON_A_SERVER = {
    # An allowance holds within one thread.
    "test_the_answer_is_charged_to_the_allowance_and_the_texts_compared_are_not",
}
ONLY_IN_SQLITE = {"test_analyzer", "test_highlights"}
"""No database takes part in what these modules test."""


def pytest_generate_tests(metafunc):
    """Whatever takes a store from here is a test of the contract, and runs on each kind."""
    if "store_kind" in metafunc.fixturenames:
        module = metafunc.definition.path.stem
        kinds = ["sqlite"] if module in ONLY_IN_SQLITE else ["sqlite", "postgres"]
        if module in ALSO_ON_A_SERVER and metafunc.function.__name__ not in NOT_ON_A_SERVER:
            kinds.append("server")
        metafunc.parametrize("store_kind", kinds, scope="module")


@pytest.fixture(scope="module")
def new_place(request, store_kind, tmp_path_factory):
    """Make a place for a store, which lasts for the module or for another `request`. A server has only the one."""

    def new_place(request=request):
        if store_kind == "postgres":
            return request.getfixturevalue("postgres").lend(request)
        if store_kind == "server":
            return request.getfixturevalue("served_here")
        return tmp_path_factory.mktemp("store") / "store.db"

    return new_place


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


@pytest.fixture(scope="module")
def shared_place(new_place):
    return new_place()


@pytest.fixture(scope="module")
def shared_store(opening, shared_place):
    with opening(shared_place) as store:
        yield store


@pytest.fixture
def place(shared_place):
    """A module's tests share one store, since a new one takes longer than most of them. Override this for new ones."""
    return shared_place


@pytest.fixture
def store(request, place):
    if "shared_place" not in request.fixturenames:
        with wordkin.open_store(place) as store:
            yield store
        return
    store = request.getfixturevalue("shared_store")
    before = {one.name for one in store.collections()}
    yield store
    for name in {one.name for one in store.collections()} - before:
        store.drop(name)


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
