import re
import sys

import jsonschema
import platformdirs
import pytest

from wordkin_app.cli import serve

LINCOLN = {"k": 5, "filter": {"president": "Abraham Lincoln"}}


def try_every_example(client):
    schema = client.get("/openapi.json").json()
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            if operation["operationId"] == "delete_collection":
                assert "examples" not in str(operation)
                continue
            parameters = [parameter for parameter in operation.get("parameters", []) if "examples" in parameter]
            query = {parameter["name"]: parameter["examples"]["demo"]["value"] for parameter in parameters}
            body = None
            if "requestBody" in operation:
                [name] = re.findall(r"#/components/schemas/(\w+)", str(operation["requestBody"]))
                [body] = schema["components"]["schemas"][name]["examples"]
            if "token" in (body or {}):
                body["token"] = client.post("/v1/collections/speeches/themes", json=LINCOLN).json()["token"]
            params = {name: value for name, value in query.items() if f"{{{name}}}" not in path}
            yield operation, client.request(method, path.format(**query), params=params, json=body)


@pytest.mark.skipif(sys.platform == "win32", reason="the cache folder cannot be moved there")
def test_the_demo_answers_every_example_as_documented_and_is_trained_once(running, tmp_path):
    # A map of four words starts no t-SNE.
    environment = {"XDG_CACHE_HOME": str(tmp_path), "HOME": str(tmp_path), "WORDKIN_MAP_WORDS": "4"}
    with running("demo", **environment) as client:
        components = client.get("/openapi.json").json()["components"]
        before = client.get("/v1/collections/speeches").json()
        for operation, response in try_every_example(client):
            if "No served model can answer" in operation["summary"]:
                needed = re.match(r"Needs a model made by (`.*?`)", operation["description"])
                assert (response.status_code, needed[1] in response.text) == (400, True)
                continue
            assert response.status_code == 200, response.text
            if documented := operation["responses"]["200"]["content"].get("application/json"):
                jsonschema.validate(response.json(), documented["schema"] | {"components": components})
        assert client.get("/v1/collections/speeches").json() == before
        assert "sailors" in client.get("/v1/analogy?a=army&b=soldiers&c=navy&k=3").text
        asked = LINCOLN | {"query": "slavery"}
        hits = client.post("/v1/collections/speeches/search", json=asked).json()["results"]
        assert [1861 <= hit["metadata"]["year"] <= 1864 for hit in hits] == [True] * 5
        first = client.get("/v1/models").json()
    with running("demo", **environment) as client:
        assert client.get("/v1/models").json() == first


def test_without_a_cache_the_demo_runs_in_a_temporary_folder(cli, tmp_path, monkeypatch):
    (tmp_path / "cache").write_text("in the way")
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.setattr(serve, "_run_demo", lambda address, folder: folder.mkdir())
    assert cli("demo").status == 0
