import contextlib
import itertools
import logging
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import ANY

import httpx2
import psutil
import pytest
from fixtures.waiting import eventually

import wordkin

NOTES = "/v1/collections/notes"


@pytest.fixture
def served(request):
    return request.getfixturevalue(getattr(request, "param", "model"))


@pytest.fixture
def client(connect, served, documents):
    with connect([served.stored.folder]) as client:
        client.put(NOTES).raise_for_status()
        client.post(f"{NOTES}/documents", json={"documents": documents}).raise_for_status()
        yield client


def test_creating_again_keeps_the_documents_and_deleting_does_not(client):
    info = {"name": "notes", "model": "tiny", "documents": 300, "status": "ready", "embedded": 300}
    assert client.put(NOTES, json={}).json() == client.get(NOTES).json() == info
    assert client.get("/v1/collections").json() == {"collections": [info]}
    assert client.delete(NOTES).json() == {"deleted": 300}
    assert client.get(NOTES).json()["error"]["code"] == "collection_not_found"
    assert client.post(f"{NOTES}/documents", json={"documents": []}).status_code == 404


def test_an_id_may_hold_what_a_path_cannot(client):
    sent = [{"id": id, "text": "sea", "metadata": {}} for id in ("https://a.example/b?c#d", "..")]
    assert client.post(f"{NOTES}/documents", json={"documents": sent}).json() == {"ids": [d["id"] for d in sent]}
    path = f"{NOTES}/documents/https%3A%2F%2Fa.example%2Fb%3Fc%23d"
    assert client.get(path).json() == sent[0]
    assert client.get(f"{NOTES}/documents", params={"id": ".."}).json() == {"documents": sent[1:], "next": None}
    assert client.delete(path).json() == client.post(f"{NOTES}/delete", json={"ids": [".."]}).json() == {"deleted": 1}
    assert client.delete(path).json()["error"]["code"] == "document_not_found"


def test_pages_follow_each_other(client):
    first = client.get(f"{NOTES}/documents?limit=200").json()
    second = client.get(f"{NOTES}/documents", params={"limit": 200, "after": first["next"]}).json()
    assert (len(first["documents"]), len(second["documents"]), second["next"]) == (200, 100, None)


@pytest.mark.parametrize(
    "bad", ['{"text": "x", "metadata": {"a": NaN}}', '{"text": "\\ud83d"}', '{"id": true, "text": ""}']
)
def test_a_bad_document_is_a_400_that_stores_nothing(client, bad):
    body = f'{{"documents": [{{"text": "fine"}}, {bad}]}}'
    response = client.post(f"{NOTES}/documents", content=body, headers={"content-type": "application/json"})
    assert response.status_code == 400
    assert response.json()["error"]["param"].startswith("documents.1.")
    assert client.get(NOTES).json()["documents"] == 300


@pytest.mark.parametrize("served", ["plain_model", "varied_model"], indirect=True)
def test_search_similar_and_themes_answer_with_the_training_in_a_header(client, served):
    response = client.post(f"{NOTES}/search", json={"query": "ocean", "k": 2, "filter": {"n": {"$lt": 9}}})
    assert [hit["metadata"]["topic"] for hit in response.json()["results"]] == [2, 2]
    assert response.headers["x-model-id"] == served.id
    assert client.post(f"{NOTES}/similar", json={"id": "d1", "k": 1}).json()["results"][0]["metadata"]["topic"] == 1
    assert [theme["size"] for theme in client.post(f"{NOTES}/themes").json()["themes"]] == [100] * 3


def test_a_collection_answers_only_with_its_own_model(connect, model_folder, subword_folder):
    with connect([model_folder, subword_folder]) as client:
        client.put(NOTES, json={"model": "subwords"})
        assert client.put(NOTES).json()["model"] == "subwords"
        for model, status in (("subwords", 200), ("tiny", 400), ("subwords@0", 404)):
            assert client.post(f"{NOTES}/search", json={"query": "sea", "model": model}).status_code == status


@pytest.mark.usefixtures("no_rests")
def test_a_server_with_a_retrained_model_re_embeds_unasked(connect, model, retrained, tmp_path):
    """There are more documents than one step embeds."""
    with wordkin.open_store(place := tmp_path / "store.db") as store:
        store.create("notes", model).upsert({"id": n, "text": "sea"} for n in range(4_500))
    with connect([retrained.stored.folder], store=str(place)) as client:
        eventually(lambda: client.get(NOTES).json()["status"] == "ready")
        assert client.post(f"{NOTES}/search", json={"query": "sea"}).json()["mode"] == "hybrid"


def add(client, name, count=20, text="sea"):
    sent = [{"id": f"{name}-{n}", "text": f"{text} {name}"} for n in range(count)]
    return client.post(f"{NOTES}/documents", json={"documents": sent})


def assert_sound(place):
    with contextlib.closing(sqlite3.connect(place)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_killed_server_has_lost_no_acknowledged_write_and_kept_no_half_batch(running, model, tmp_path):
    acknowledged, place = [], tmp_path / "store.db"
    with running("serve", model.stored.folder, "--store", place) as client, ThreadPoolExecutor(4) as pool:
        client.put(NOTES)

        def write(writer):
            with contextlib.suppress(httpx2.TransportError):
                for batch in itertools.count():
                    add(client, name := f"w{writer}b{batch}").raise_for_status()
                    acknowledged.append(name)
                    if len(acknowledged) >= 60:
                        client.process.kill()
                        with contextlib.suppress(psutil.NoSuchProcess):
                            client.workers[0].kill()

        list(pool.map(write, range(4)))
    with wordkin.open_store(place) as store:
        collection = store.collection("notes", model)
        assert len(acknowledged) >= 60
        assert len(collection) % 20 == 0
        assert collection.info().status == "ready"
        for name in acknowledged:
            assert len(collection.search(name, mode="keyword", k=30).results) == 20
    assert_sound(place)


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process's file size")
def test_a_full_disk_is_a_clear_error_and_corrupts_nothing(running, model_folder, tmp_path):
    import resource

    with running("serve", model_folder, "--store", place := tmp_path / "store.db") as client:
        client.put(NOTES)
        add(client, "before")
        resource.prlimit(client.workers[0].pid, resource.RLIMIT_FSIZE, (500_000, resource.RLIM_INFINITY))
        response = add(client, "during", 2_000, "sea " * 100)
        assert response.status_code == 507
        assert "is full" in response.json()["error"]["message"]
        assert place.name not in response.text
        assert len(client.post(f"{NOTES}/search", json={"query": "sea", "k": 50}).json()["results"]) == 20
        resource.prlimit(client.workers[0].pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert add(client, "after").status_code == 200
        assert client.get(NOTES).json()["documents"] == 40
    assert_sound(place)


def test_a_long_text_is_split_and_found_once_with_its_offsets(client):
    text = "# Queen\n\n" + "The queen would not abdicate. " * 100
    ids = client.post(f"{NOTES}/documents", json={"documents": [{"id": "q", "text": text}], "split": True}).json()[
        "ids"
    ]
    listed = client.get(f"{NOTES}/documents", params={"filter": '{"source": "q"}'}).json()["documents"]
    assert [document["id"] for document in listed] == ids != ["q#1"]
    asked = {"query": "abdicate", "contains": "would not", "group_by": "source", "min_relevance": 0.5}
    [hit] = client.post(f"{NOTES}/search", json=asked).json()["results"]
    assert {hit["text"][span["start"] : span["end"]] for span in hit["matches"][0]["spans"]} == {"abdicate"}
    assert client.post(f"{NOTES}/search", json=asked | {"offset": 1}).json()["results"] == []
    client.post(f"{NOTES}/documents", json={"documents": [], "replace": {"source": "q"}}).raise_for_status()
    assert client.get(NOTES).json()["documents"] == 300


@pytest.mark.parametrize("query", ["filter={", "filter=[1]", "filter={}&id=d1"])
def test_a_bad_filter_in_the_address_is_a_400(client, query):
    assert client.get(f"{NOTES}/documents?{query}").json()["error"]["param"] == "filter"


CLEAN = "Review,Stars,Day\nThe soup was cold and late,1,2020-01-02\nA lake of rice and bread,5,2020-01-03\n"
ROUTE, COLUMNS = "/v1/collections/reviews", ["Stars", "Day"]


@pytest.fixture
def empty(connect):
    with connect(access_log=False) as client:
        yield client


@pytest.mark.parametrize(
    "csv", [CLEAN, "\ufeffExport\r\n\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"), CLEAN.replace(",", "\t")]
)
def test_rows_become_the_documents_that_adding_the_file_gives(empty, csv, model, tmp_path):
    (file := tmp_path / "reviews.csv").write_text(CLEAN)
    with wordkin.open_store(tmp_path / "other.db") as store:
        store.create("reviews", model).add(file, metadata=COLUMNS)
        expected = [(one.id, one.text, one.metadata | {"row_of": ANY}) for one in store.collection("reviews")]
    preview = empty.post("/v1/csv/preview", json={"csv": csv}).json()
    assert (preview["columns"], preview["text_column"]) == (["Review", *COLUMNS], ["Review"])
    assert preview["rows"][1] == ["A lake of rice and bread", "5", "2020-01-03"]
    for new in (2, 0):
        answer = empty.post(f"{ROUTE}/csv", json={"csv": csv, "metadata": COLUMNS, "source": file.name}).json()
        assert (answer["documents"], answer["new"]) == (2, new)
    assert [tuple(one.values()) for one in empty.get(f"{ROUTE}/documents").json()["documents"]] == expected


@pytest.mark.parametrize("named", [{}, {"source": "a.csv"}])
def test_an_edited_file_needs_the_same_choice_as_on_the_command_line(empty, named):
    def sent(*rows, **options):
        return empty.post(f"{ROUTE}/csv", json={"csv": "\n".join(["text", *rows]), **named, **options}).json()

    sent("sea", "lake")
    error = sent("sea", "pond")["error"]
    assert (error["param"], "Give `prune`" in error["message"]) == ("prune", True)
    assert (sent("sea", "pond", keep=True)["new"], sent("sea", "bay", prune=True)["removed"]) == (1, 2)
    assert empty.post(f"{ROUTE}/csv", json={"csv": "text\nrice"}).json()["new"] == 1
    assert sorted(file["documents"] for file in empty.get(f"{ROUTE}/files").json()["files"]) == [1, 2]


def test_an_id_column_and_the_files_conventions_can_be_given(empty):
    body = {"csv": "id;text;n;on\n7;sea;1.200;01/02/2024", "id_column": "id", "metadata": ["n", "on"]}
    for param, choice in {"decimal": "comma", "time_format": "day-first"}.items():
        assert empty.post(f"{ROUTE}/csv", json=body).json()["error"]["param"] == param
        body[param] = choice
    assert empty.post(f"{ROUTE}/csv", json=body).json()["new"] == 1
    assert empty.get(f"{ROUTE}/documents/7").json()["metadata"] == {"n": 1200, "on": "2024-02-01", "row_of": ANY}
    assert empty.post(f"{ROUTE}/csv", json=body | {"time_format": "soon"}).json()["error"]["param"] == "time_format"


def test_remarks_go_to_the_sender_and_not_to_the_log(empty, caplog):
    caplog.set_level(logging.INFO, "wordkin")
    csv = "Title\n\ntext,stars,stars,id\nsea,1,,7\nlake,2,,8\npond,secret,,9\n,4,,\n"
    preview = empty.post("/v1/csv/preview", json={"csv": csv}).json()
    assert preview["columns"] == ["text", "2", "3", "id"]
    assert preview["remarks"] == ["The header of the file is row 3. What is above it is left out."]
    remarks = empty.post(f"{ROUTE}/csv", json={"csv": csv, "metadata": ["2"]}).json()["remarks"]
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
        ({"csv": "text\n" + "sea\n" * 100_001}, 413, "over 100,000 rows"),
        ({"csv": "text\n" + "sea " * 250_001}, 413, "over 1,000,000 characters"),
        ({"csv": "text" + ",a" * 30_000 + "\n" + "sea,1\n" * 1_000}, 400, "30,001 cells"),
    ],
)
def test_a_bad_file_is_told_why_and_leaves_no_collection(empty, body, status, cause):
    response = empty.post(f"{ROUTE}/csv", json=body)
    assert (response.status_code, cause in response.json()["error"]["message"]) == (status, True), response.text
    assert empty.get("/v1/collections").json() == {"collections": []}
