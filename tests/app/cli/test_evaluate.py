import json
import shutil

import pandas as pd
import pytest
from fixtures.waiting import eventually

import wordkin


def test_reports_accuracy_and_coverage(cli, model_folder, tmp_path):
    (tmp_path / "questions").write_text(": family\nMan King Woman Queen\nboy prince girl princess\n")
    (tmp_path / "pairs").write_text("sea lake 9\nsea java 1\n")
    command = ["evaluate", model_folder, "--analogies", tmp_path / "questions", "--similarity", tmp_path / "pairs"]
    rows = [line.split() for line in cli(*command).out.splitlines()]
    assert ["family", "1.000", "1", "50%"] in rows
    assert ["pairs", "1.000", "1.000", "2", "100%"] in rows
    assert json.loads(cli(*command, "--json").out)["analogies"]["total"]["accuracy"] == 1


def test_asks_for_a_test_set(cli, model_folder):
    assert "--analogies" in cli("evaluate", model_folder).err


@pytest.fixture
def examples(tmp_path, monkeypatch, varied_model, pages, jargon):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(varied_model.stored.folder, "model")
    for name, rows in (("pages", pages), ("given", jargon[:72]), ("new", jargon[72:])):
        pd.DataFrame(rows).to_csv(f"{name}.csv", index=False)


def test_from_a_bad_answer_to_a_measured_improvement(cli, examples):
    scoring = "evaluate", "model", "--queries", "new.csv", "--documents", "pages.csv"
    before = cli(*scoring).out
    assert before.startswith("24 questions, 40 documents\n")
    assert "the first hit is wrong for 2" in before
    run = cli("tune", "given.csv", "--documents", "pages.csv", "--model", "model", "--out", "model")
    [held_out] = (line.split()[2:] for line in run.out.splitlines() if line.startswith("Held out"))
    assert (held_out[0], float(held_out[2]) > float(held_out[1]) + 0.5) == ("72", True)
    assert "wordkin rollback model" in run.out
    after = " ".join(cli(*scoring, "--against", "previous").out.split())
    assert ("keyword 0.000 +0.000 the same" in after, after.count("better (p < 0.001)")) == (True, 2)
    assert "tuned on 72 examples" in cli("info", "model").out


def test_a_served_collection_is_scored_tuned_on_and_reloaded(cli, examples, serving, pages, no_rests):
    def hybrid(*arguments):
        return json.loads(cli("evaluate", *arguments, "--queries", "new.csv", "--json").out)["scores"][-1]["ndcg"]

    def is_ready():
        return server.model().id == wordkin.load("model").id and server.collection("manual").info().status == "ready"

    with serving("model", reload=True, access_log=False) as served:
        server, url = served.server, served.url
        server.create("manual").upsert(pages)
        assert hybrid(url, "--collection", "manual") == hybrid("model", "--documents", "pages.csv") < 0.4
        run = cli("tune", "given.csv", "--collection", "manual", "--url", url, "--model", "model", "--out", "model")
        assert run.status == 0, run.err
        eventually(is_ready)
        assert hybrid(url, "--collection", "manual") > 0.9


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate model --documents pages.csv", "need --queries"),
        ("evaluate model --queries new.csv --similarity new.csv", "Give either --queries"),
        ("evaluate http://127.0.0.1:1 --queries new.csv", "with --collection"),
        ("evaluate model --queries new.csv --documents pages.csv --collection manual", "Give either --documents"),
        ("evaluate model --queries absent.csv --documents pages.csv", "absent.csv"),
        ("evaluate model --queries new.csv --documents pages.csv --answer-column nope", "nope"),
        ("tune given.csv --documents new.csv --text-column query --model model --out out", "--id-column"),
    ],
)
def test_bad_input_is_named(cli, examples, command, message):
    run = cli(*command.split())
    assert (run.status, run.out, message in " ".join(run.err.split())) == (1, "", True)
