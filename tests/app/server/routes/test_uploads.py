import logging

import pytest

import wordkin
from wordkin.collections.adding import uploads

CLEAN = "Review,Stars,Day\nThe soup was cold and late,1,2020-01-02\nA lake of rice and bread,5,2020-01-03\n"
ROUTE, COLUMNS = "/v1/collections/reviews", ["Stars", "Day"]


@pytest.fixture
def client(connect):
    with connect(access_log=False) as client:
        yield client


@pytest.mark.parametrize(
    "csv", [CLEAN, "\ufeffExport\r\n\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"), CLEAN.replace(",", "\t")]
)
def test_rows_become_the_documents_that_adding_the_file_gives(client, csv, model, tmp_path):
    (file := tmp_path / "reviews.csv").write_text(CLEAN)
    with wordkin.open_store(tmp_path / "other.db") as store:
        store.create("reviews", model).add(file, metadata=COLUMNS)
        expected = list(map(repr, store.collection("reviews")))
    preview = client.post("/v1/csv/preview", json={"csv": csv}).json()
    assert (preview["columns"], preview["text_column"]) == (["Review", *COLUMNS], ["Review"])
    assert preview["rows"][1] == ["A lake of rice and bread", "5", "2020-01-03"]
    for _ in range(2):
        assert client.post(f"{ROUTE}/csv", json={"csv": csv, "metadata": COLUMNS}).json()["documents"] == 2
    assert [repr(wordkin.Document(**one)) for one in client.get(f"{ROUTE}/documents").json()["documents"]] == expected


def test_remarks_go_to_the_sender_and_not_to_the_log(client, caplog):
    caplog.set_level(logging.INFO, "wordkin")
    csv = "Title\n\ntext,stars,stars,id\nsea,1,,7\nlake,2,,8\npond,secret,,9\n,4,,\n"
    preview = client.post("/v1/csv/preview", json={"csv": csv}).json()
    assert preview["columns"] == ["text", "2", "3", "id"]
    assert preview["remarks"] == ["The header of the file is row 3. What is above it is left out."]
    remarks = client.post(f"{ROUTE}/csv", json={"csv": csv, "metadata": ["2"]}).json()["remarks"]
    assert remarks[1] == "Ids come from the content."
    assert remarks[2:] == ["1 cells of '2' stay text, such as 'secret'.", "1 rows have no text, and were left out."]
    assert [record for record in caplog.records if record.name.startswith("wordkin.")] == []


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"csv": "\n\n"}, 400, "no rows"),
        ({"csv": "t\0e\0x\0t\0"}, 400, "not text"),
        ({"csv": CLEAN + "one,two,three,four\n"}, 400, "line 4"),
        ({"csv": CLEAN, "text_column": ["Body"]}, 400, "no column 'Body'"),
        ({"csv": "text,stars\n,1\n,2\n"}, 400, "No row has any text"),
        ({"csv": "text\n" + "sea\n" * 2_001}, 413, "over 2,000 rows"),
        ({"csv": "text\n" + "sea " * 250_001}, 413, "over 1,000,000 characters"),
        ({"csv": "text" + ",a" * 30_000 + "\n" + "sea,1\n" * 1_000}, 400, "30,001 cells"),
    ],
)
def test_a_bad_file_is_told_why_and_leaves_no_collection(client, monkeypatch, body, status, cause):
    monkeypatch.setattr(uploads, "MOST_ROWS", 2_000)
    response = client.post(f"{ROUTE}/csv", json=body)
    assert (response.status_code, cause in response.json()["error"]["message"]) == (status, True), response.text
    assert client.get("/v1/collections").json() == {"collections": []}
