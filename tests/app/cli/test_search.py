import json

import httpx
import pytest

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
