import json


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
