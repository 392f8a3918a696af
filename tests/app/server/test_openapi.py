import re


def test_the_docs_page_loads_nothing_from_elsewhere(client):
    page = client.get("/docs").text
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert "://" not in page
    assert len(assets) == 3
    assert [client.get(asset).status_code for asset in assets] == [200] * 3


def test_every_route_has_a_summary_and_typed_answers_and_errors(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert len(paths) >= 10
    for operation in (operation for operations in paths.values() for operation in operations.values()):
        assert operation["summary"]
        assert operation["description"]
        assert {"200", "400"} <= operation["responses"].keys()
        assert "422" not in operation["responses"]
        for response in operation["responses"].values():
            assert "text/plain" in response["content"] or "$ref" in response["content"]["application/json"]["schema"]
