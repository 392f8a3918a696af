import json
import re
import shutil
from unittest.mock import ANY

import httpx
import httpx2
import numpy as np
import pytest

import wordkin


@pytest.fixture(scope="module")
def folder(tmp_path_factory, model_folder):
    return shutil.copytree(model_folder, tmp_path_factory.mktemp("served") / "tiny")


@pytest.fixture(scope="module")
def server(serving, folder):
    with (
        serving(folder, store=f"{folder}.collections.db", api_key="secret") as served,
        httpx2.Client(base_url=served.url, headers={"authorization": "Bearer secret"}, trust_env=False) as client,
    ):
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
    assert "4,500 new, 0 changed, 0 unchanged, 0 removed. many now holds 4,500" in run.out
    expected = {"id": "4499", "text": "the sea", "metadata": {"stars": 4, "source": "file.csv", "row_of": ANY}}
    assert server.get("/v1/collections/many/documents/4499").json() == expected
    assert cli("backup", folder, "--out", tmp_path / "copy.db").status == 0
    with wordkin.open_store(tmp_path / "copy.db") as copy:
        assert len(copy.collection("many")) == 4_500


def test_equal_answers_each_count_once_however_often_they_are_added(add):
    assert "now holds 3" in add("twice", "text,n\nsea,1\nlake,1\nsea,1\n").out
    run = add("twice", "text,n\nsea,1\nsea,1\nlake,1\nbay,x\n", "--metadata", "n")
    assert "1 new, 3 changed, 0 unchanged, 0 removed. twice now holds 4" in run.out
    run = add("twice", "text,n\nsea,1\n")
    assert (run.status, "no longer holds 3 of the rows" in run.err) == (1, True)
    assert "Kept 3 earlier rows" in add("twice", "text,n\nsea,1\n", "--keep").out
    assert "3 removed. twice now holds 1" in add("twice", "text,n\nsea,1\n", "--prune").out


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


def test_a_stopped_server_is_explained(cli, serving, text_file):
    with serving() as stopped:
        pass
    assert "wordkin serve" in cli("add", "notes", text_file, "--url", stopped.url).err


def test_a_folder_is_kept_in_step_and_the_command_says_what_it_did(add, cli, server, tmp_path):
    (folder := tmp_path / "pages").mkdir()
    (folder / "a.md").write_text("# Sea\n\nThe lake.")
    (folder / "b.txt").write_text("rice\nsoup\n")
    (folder / "package.json").write_text('{"name": "site"}')
    command = "add", "pages", folder, "--url", server.base_url
    run = cli(*command)
    assert "with the model tiny" in run.out
    assert ("Cut a.md into passages" in run.out, "each line of b.txt" in run.out, "package.json" in run.err) == (
        True,
    ) * 3
    (folder / "a.md").unlink()
    run = cli(*command)
    assert ("2 unchanged" in run.out, "and kept: a.md" in run.err, "holds 3" in run.out) == (True,) * 3
    assert "holds 2" in cli(*command, "--prune").out


GERMAN = "Die Kinder gehen heute nicht in die Schule, weil das Wetter sehr schlecht ist und der Bus nicht fährt."


def test_a_new_collection_gets_the_model_that_knows_its_text_or_the_command_asks(
    cli, serving, publish, model_folder, tmp_path
):
    words = list(dict.fromkeys(re.findall(r"\w+", GERMAN.lower())))
    publish(tmp_path / "wide", words, np.eye(len(words)))
    publish(tmp_path / "german", words[:-4], np.eye(len(words) - 4), language="de")
    publish(tmp_path / "twin", ["sea", "lake", "rice"], np.eye(3))
    with serving(*(tmp_path / name for name in ("wide", "german", "twin")), model_folder) as served:

        def add(name, text, *options):
            (tmp_path / "file.txt").write_text(text)
            return cli("add", name, tmp_path / "file.txt", "--url", served.url, *options)

        assert "with the model german" in add("a", f"{GERMAN}\n" * 3).out
        assert "with the model tiny" in add("b", "pond soup\nbay bread\n").out
        assert "twin is for en and knows 100%" in add("c", "sea\nlake\n").err
        assert [info.name for info in served.server.collections()] == ["a", "b"]
        assert "with the model twin" in add("c", "sea\nlake\n", "--model", "twin").out


def test_the_only_model_is_taken_with_a_warning_if_it_is_for_another_language(add):
    run = add("german", "text\n" + f'"{GERMAN}"\n' * 3)
    assert ("with the model tiny" in run.out, "This text is in de; tiny is for en" in run.err) == (True, True)


LONG = "Nothing here. " * 40 + "The lagoon is\r\nshallow \x1b[31m. " + "Nothing there. " * 40


@pytest.fixture(scope="module")
def served(serving, model_folder):
    with serving(model_folder, access_log=False) as served:
        notes = served.server.create("notes")
        notes.upsert([{"id": "soup", "text": "Rice soup", "metadata": {"stars": 5}}, {"id": "long", "text": LONG}])
        notes.upsert([{"id": "guide.md", "text": "# Leave\n\nEveryone has thirty days off."}], split="markdown")
        yield served


@pytest.fixture
def search(cli, served):
    return lambda *arguments: cli("search", *arguments, "--url", served.url)


def test_hits_are_shown_with_their_place_and_snippet(search):
    assert search("notes", "thirty", "days", "-k", 1).out.startswith(" 1. guide.md > Leave  (relevance 0.")
    run = search("notes", "lagono", "--mode", "keyword")
    assert "Searched for: lagoon." in run.err
    shown = " ".join(run.out.split())
    assert ") …Nothing here." in shown
    assert r"The lagoon is shallow \x1b[31m." in shown
    assert shown.endswith("there.…")


def test_json_is_the_server_s_answer(search, served):
    run = search("notes", "ric", "--prefix", "--alpha", 0.2, "--filter", '{"stars": 5}', "--json")
    body = {"query": "ric", "prefix": True, "alpha": 0.2, "filter": {"stars": 5}}
    answer = httpx.post(f"{served.url}/v1/collections/notes/search", json=body, trust_env=False).json()
    assert json.loads(run.out) == answer
    assert [hit["id"] for hit in answer["results"]] == ["soup"]


def test_finding_nothing_is_no_error(search):
    run = search("notes", "lagono", "--no-typos", "--mode", "keyword")
    assert (run.status, run.out, run.err.strip()) == (0, "", "Nothing was found.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["other", "rice"], "No collection is named 'other'"),
        (["notes", " "], "The query is empty"),
        (["notes", "rice", "--filter", "stars=5"], "--filter takes a JSON object"),
        (["notes", "rice", "--alpha", "2"], "alpha must be from 0 to 1"),
    ],
)
def test_bad_input_is_named(search, arguments, message):
    run = search(*arguments)
    assert (run.status, message in run.err) == (1, True)
