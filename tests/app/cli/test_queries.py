import json

import pytest


@pytest.mark.parametrize(
    ("command", "url", "body"),
    [
        ("vector Sea", "/v1/vector?word=Sea", None),
        ("vocabulary s -k 3", "/v1/vocabulary?prefix=s&k=3", None),
        ("neighbors sea -k 3 --top-words 20", "/v1/neighbors?word=sea&k=3&top_words=20", None),
        ("neighbors sea bay --negative c#", "/v1/neighbors", {"positive": ["sea", "bay"], "negative": ["c#"]}),
        ("analogy man king woman --method 3cosmul", "/v1/analogy?a=man&b=king&c=woman&method=3cosmul", None),
        ("similarity sea bay", "/v1/similarity?a=sea&b=bay", None),
        ("odd-one-out sea bay c#", "/v1/odd-one-out", {"words": ["sea", "bay", "c#"]}),
        ("documents sea rice bay", "/v1/documents/similarity", {"query": "sea", "documents": ["rice", "bay"]}),
    ],
)
def test_answers_as_the_service_does(cli, client, model_folder, command, url, body):
    name, *arguments = command.split()
    served = client.post(url, json=body) if body else client.get(url)
    assert json.loads(cli(name, model_folder, *arguments, "--json").out) == served.json()


def test_prints_plain_columns(cli, publish, tmp_path):
    publish(tmp_path, ["a", "[bold]\x1b[2J", "bb"], [[1, 0], [3, 4], [-1, 0]], kind="whitespace")
    assert cli("neighbors", tmp_path, "a").out == "[bold]\\x1b[2J   0.6000\nbb             -1.0000\n"
    assert cli("vector", tmp_path, "a").out == "1.0 0.0\n"


def test_an_unknown_word_fails_with_a_suggestion(cli, model_folder):
    run = cli("neighbors", model_folder, "suhsi")
    assert run == (1, "", "Error: 'suhsi' is not in the model's vocabulary. Did you mean 'sushi'?\n")


@pytest.mark.parametrize(
    "command",
    [
        "info",
        "info --json",
        "vector Sea",
        "vector Sea --json",
        "vocabulary s -k 3",
        "neighbors sea bay --negative c# --exact",
        "neighbors suhsi",
        "analogy man king woman --json",
        "similarity sea bay",
        "odd-one-out sea bay c#",
        "documents sea qwerty bay",
    ],
)
def test_a_url_gives_what_the_folder_does(cli, served_here, model, command):
    name, *arguments = command.split()
    served_here.serve(model)
    assert cli(name, served_here.url, *arguments) == cli(name, model.stored.folder, *arguments)


def test_a_url_is_plotted_as_the_folder_is(cli, served_here, model, tmp_path):
    served_here.serve(model)
    for place, file in ((served_here.url, "a.png"), (model.stored.folder, "b.png")):
        assert cli("plot", place, "--top-words", 9, "--method", "pca", "--out", tmp_path / file).status == 0
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()


def test_a_served_model_is_chosen_by_name_with_the_key(cli, serving, model_folder, publish, tmp_path, monkeypatch):
    publish(tmp_path / "other", ["sea", "sky"], [[3, 4], [1, 0]])
    with serving(model_folder, tmp_path / "other", api_key="secret") as served:
        assert "WORDKIN_API_KEY" in cli("vector", served.url, "sea").err
        monkeypatch.setenv("WORDKIN_API_KEY", "secret")
        assert cli("vector", served.url, "sea", "--model", "other").out == "3.0 4.0\n"
        assert "not a URL" in cli("export", served.url, "--format", "glove", "--out", tmp_path / "out").err
    assert "is no URL" in cli("vector", model_folder, "sea", "--model", "other").err
