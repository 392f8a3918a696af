import pytest
from fastapi.testclient import TestClient

from wordkin_app.server.app import create_app
from wordkin_app.server.settings import ServerSettings


@pytest.fixture(scope="session")
def connect(model_folder, tmp_path_factory):
    def connect(models=(model_folder,), **options):
        options.setdefault("store", str(tmp_path_factory.mktemp("store") / "store.db"))
        return TestClient(create_app(ServerSettings(models=list(models), **options)), base_url="http://localhost")

    return connect


@pytest.fixture(scope="session")
def client(connect):
    with connect() as client:
        yield client
