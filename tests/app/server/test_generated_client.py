"""A client that openapi-python-client makes from the schema that the server gives."""

import importlib
import pkgutil
import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def url(serving, model_folder, elmo, translator):
    with serving(model_folder, elmo.stored.folder, translator.stored.folder, api_key="secret") as served:
        yield served.url


@pytest.fixture(scope="module")
def generated(client, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    (folder / "openapi.json").write_bytes(client.get("/openapi.json").content)
    # Formatting the code would only take time.
    (folder / "config.yml").write_text("post_hooks: []")
    options = "--path openapi.json --config config.yml --meta none --output-path service --fail-on-warning"
    subprocess.run(
        [sys.executable, "-m", "openapi_python_client", "generate", *options.split()], cwd=folder, check=True
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        package = importlib.import_module("service")
        for module in pkgutil.walk_packages(package.__path__, "service."):
            importlib.import_module(module.name)
    return package


@pytest.fixture
def caller(generated, url):
    with generated.AuthenticatedClient(url, "secret", verify_ssl=False, httpx_args={"trust_env": False}) as caller:
        yield caller


def test_it_has_every_route(generated, client):
    paths = client.get("/openapi.json").json()["paths"]
    routes = {operation["operationId"] for operations in paths.values() for operation in operations.values()}
    modules = pkgutil.walk_packages(generated.api.__path__, "service.api.")
    assert {module.name.rpartition(".")[2] for module in modules if not module.ispkg} == routes


@pytest.mark.parametrize(("split", "texts"), [(False, "<p>a lake</p>"), (True, "a lake"), ("html", "a lake")])
def test_it_stores_and_searches(generated, caller, split, texts):
    api, models, name = generated.api, generated.models, f"split-{split}"
    if isinstance(split, str):
        split = models.UpsertRequestSplitType1(split)
    documents = [models.NewDocument(id="wet", text="<p>a lake</p>"), models.NewDocument(id=2, text="bread")]
    api.collections.create_collection.sync(name, client=caller)
    api.collections.upsert_documents.sync(name, client=caller, body=models.UpsertRequest(documents, split=split))
    found = api.search.search.sync(name, client=caller, body=models.SearchRequest(query="lake", k=1))
    assert [hit.text for hit in found.results] == [texts]


def test_it_reads_both_kinds_of_network_and_an_error(generated, caller, elmo):
    _, contextual, translating = generated.api.service.models.sync(client=caller).data
    assert contextual.elmo.architecture.projection == elmo.manifest.elmo["architecture"]["projection"]
    assert translating.translator.architecture.encoder_layers > 0
    assert generated.api.collections.collection.sync("absent", client=caller).error.code == "collection_not_found"
