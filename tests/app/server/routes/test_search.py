import pytest

NOTES = "/v1/collections/notes"


@pytest.fixture
def client(connect, documents):
    with connect(max_answer_characters=10_000) as client:
        client.put(NOTES).raise_for_status()
        blanks = [{"id": f"blank{n}", "text": "", "metadata": {"n": -1}} for n in range(3)]
        client.post(f"{NOTES}/documents", json={"documents": documents + blanks}).raise_for_status()
        yield client


def test_pages_follow_from_the_token_of_the_themes(client):
    themes = client.post(f"{NOTES}/themes", json={"k": 2, "filter": {"n": {"$lt": 90}}, "assignments": True}).json()
    paged = {}
    for theme in (0, 1, None):
        page = {"next": None}
        while "documents" not in page or page["next"]:
            body = {"token": themes["token"], "theme": theme, "after": page["next"]}
            page = client.post(f"{NOTES}/themes/documents", json=body).json()
            paged |= {document["id"]: theme for document in page["documents"]}
    assert paged == themes["assignments"]
    assert (page["total"], page["changed"]) == (3, False)


def test_a_page_too_large_and_a_token_of_a_deleted_collection_are_refused(client):
    body = {"token": client.post(f"{NOTES}/themes", json={"k": 1}).json()["token"], "theme": 0}
    assert client.post(f"{NOTES}/themes/documents", json=body | {"limit": 300}).status_code == 413
    client.delete(NOTES)
    client.put(NOTES)
    refused = client.post(f"{NOTES}/themes/documents", json=body)
    assert (refused.status_code, refused.json()["error"]["param"]) == (400, "token")


def test_duplicates_come_with_counts_and_within_the_limit_of_an_answer(client):
    assert client.post(f"{NOTES}/duplicates", json={"filter": {"n": {"$lt": 3}}}).json() == {
        "groups": [{"ids": ["blank0", "blank1", "blank2"], "similarity": 1, "excerpt": ""}],
        "total": 1,
        "documents": 6,
        "redundant": 2,
    }
    copies = [{"id": f"{n:0900}", "text": "Fine"} for n in range(12)]
    client.post(f"{NOTES}/documents", json={"documents": copies})
    assert client.post(f"{NOTES}/duplicates").status_code == 413
    assert client.post(f"{NOTES}/duplicates", json={"threshold": 90}).json()["error"]["param"] == "threshold"
