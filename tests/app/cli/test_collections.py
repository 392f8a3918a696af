import shutil

import pytest

import wordkin


@pytest.fixture(scope="module")
def folder(tmp_path_factory, model_folder):
    return shutil.copytree(model_folder, tmp_path_factory.mktemp("served") / "tiny")


@pytest.fixture(scope="module")
def server(running, folder):
    with running("serve", folder, WORDKIN_API_KEY="secret") as client:
        client.headers["authorization"] = "Bearer secret"
        yield client


@pytest.fixture
def add(cli, server, tmp_path, monkeypatch):
    monkeypatch.setenv("WORDKIN_API_KEY", "secret")

    def add(name, content, *options):
        (file := tmp_path / "file.csv").write_text(content)
        return cli("add", name, file, "--url", server.base_url, *options)

    return add


def test_a_file_is_added_in_batches_and_backed_up_while_served(add, cli, server, folder, tmp_path):
    rows = "".join(f"{n},the sea,{n % 5},private\n" for n in range(4_500))
    run = add("many", "id,text,stars,note\n" + rows, "--id-column", "id", "--metadata", "stars")
    assert "Stored 4,500 documents in many" in run.out
    expected = {"id": "4499", "text": "the sea", "metadata": {"stars": 4}}
    assert server.get("/v1/collections/many/documents/4499").json() == expected
    assert cli("backup", folder, "--out", tmp_path / "copy.db").status == 0
    with wordkin.open_store(tmp_path / "copy.db") as copy:
        assert len(copy.collection("many")) == 4_500


def test_adding_twice_changes_nothing_and_repeats_are_reported(add):
    for _ in range(2):
        run = add("twice", "text\nsea\nlake\nsea\n")
        assert "now holds 2" in run.out
        assert "1 rows repeat" in run.err


def test_a_fault_late_in_the_file_sends_nothing(add, server):
    rows = "".join(f"{n},sea\n" for n in range(3_000))
    assert "id '5'" in add("faulty", f"id,text\n{rows}5,lake\n", "--id-column", "id").err
    assert server.get("/v1/collections/faulty").status_code == 404


def test_a_document_past_the_limit_is_named(add):
    assert (
        "Document 'big' is too large"
        in add("big", f"id,text\na,sea\nbig,{'sea ' * 300_000}\n", "--id-column", "id").err
    )


def test_a_missing_key_is_explained(add, monkeypatch):
    monkeypatch.delenv("WORDKIN_API_KEY")
    assert "Put it in WORDKIN_API_KEY" in add("notes", "text\nsea\n").err


def test_a_stopped_server_is_explained(cli, running, model_folder, text_file):
    with running("serve", model_folder) as client:
        url = client.base_url
    assert "wordkin serve" in cli("add", "notes", text_file, "--url", url).err


def test_a_backup_is_restored_beside_a_model_unless_the_environment_names_another_store(
    cli, model, tmp_path, monkeypatch
):
    with wordkin.open_store(tmp_path / "monday.db") as store:
        store.create("notes", model).upsert(["sea", "lake"])
    (folder := tmp_path / "words").mkdir()
    assert "Collections: 1. Documents: 2." in cli("restore", tmp_path / "monday.db", "--store", folder).out
    assert (
        "words.collections.db.replaced-" in cli("restore", tmp_path / "monday.db", "--store", folder, "--replace").out
    )
    monkeypatch.setenv("WORDKIN_STORE", str(tmp_path / "monday.db"))
    assert "WORDKIN_STORE names another store" in cli("backup", folder, "--out", tmp_path / "new.db").err
