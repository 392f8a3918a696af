import logging
from unittest.mock import ANY

import pytest

import wordkin
from wordkin.collections.ingest import sync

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
        expected = [(one.id, one.text, one.metadata | {"row_of": ANY}) for one in store.collection("reviews")]
    preview = client.post("/v1/csv/preview", json={"csv": csv}).json()
    assert (preview["columns"], preview["text_column"]) == (["Review", *COLUMNS], ["Review"])
    assert preview["rows"][1] == ["A lake of rice and bread", "5", "2020-01-03"]
    for new in (2, 0):
        answer = client.post(f"{ROUTE}/csv", json={"csv": csv, "metadata": COLUMNS, "source": file.name}).json()
        assert (answer["documents"], answer["new"]) == (2, new)
    assert [tuple(one.values()) for one in client.get(f"{ROUTE}/documents").json()["documents"]] == expected


@pytest.mark.parametrize("named", [{}, {"source": "a.csv"}])
def test_an_edited_file_needs_the_same_choice_as_on_the_command_line(client, named):
    def sent(*rows, **options):
        return client.post(f"{ROUTE}/csv", json={"csv": "\n".join(["text", *rows]), **named, **options}).json()

    sent("sea", "lake")
    error = sent("sea", "pond")["error"]
    assert (error["param"], "Give `prune`" in error["message"]) == ("prune", True)
    assert (sent("sea", "pond", keep=True)["new"], sent("sea", "bay", prune=True)["removed"]) == (1, 2)
    assert client.post(f"{ROUTE}/csv", json={"csv": "text\nrice"}).json()["new"] == 1
    assert sorted(file["documents"] for file in client.get(f"{ROUTE}/files").json()["files"]) == [1, 2]


def test_an_id_column_and_the_files_conventions_can_be_given(client):
    body = {"csv": "id;text;n;on\n7;sea;1.200;01/02/2024", "id_column": "id", "metadata": ["n", "on"]}
    for param, choice in {"decimal": "comma", "time_format": "day-first"}.items():
        assert client.post(f"{ROUTE}/csv", json=body).json()["error"]["param"] == param
        body[param] = choice
    assert client.post(f"{ROUTE}/csv", json=body).json()["new"] == 1
    assert client.get(f"{ROUTE}/documents/7").json()["metadata"] == {"n": 1200, "on": "2024-02-01", "row_of": ANY}
    assert client.post(f"{ROUTE}/csv", json=body | {"time_format": "soon"}).json()["error"]["param"] == "time_format"


def test_remarks_go_to_the_sender_and_not_to_the_log(client, caplog):
    caplog.set_level(logging.INFO, "wordkin")
    csv = "Title\n\ntext,stars,stars,id\nsea,1,,7\nlake,2,,8\npond,secret,,9\n,4,,\n"
    preview = client.post("/v1/csv/preview", json={"csv": csv}).json()
    assert preview["columns"] == ["text", "2", "3", "id"]
    assert preview["remarks"] == ["The header of the file is row 3. What is above it is left out."]
    remarks = client.post(f"{ROUTE}/csv", json={"csv": csv, "metadata": ["2"]}).json()["remarks"]
    assert remarks[1] == "Ids come from the content."
    assert remarks[2:] == [
        "'2' keeps 1 of its cells as text, such as 'secret'.",
        "1 rows have no text, and were left out.",
    ]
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
    monkeypatch.setattr(sync, "MOST_ROWS", 2_000)
    response = client.post(f"{ROUTE}/csv", json=body)
    assert (response.status_code, cause in response.json()["error"]["message"]) == (status, True), response.text
    assert client.get("/v1/collections").json() == {"collections": []}
