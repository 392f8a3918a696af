import re

import numpy as np

import wordkin


def test_each_command_prints_its_held_out_score_and_makes_a_model(
    cli, model_folder, classifier, tagger, languages, tmp_path
):
    source, target, _ = (model.stored.folder for model in languages)
    commands = {
        "accuracy 1.000": (
            "train-classifier",
            classifier.stored.folder.with_name("examples.csv"),
            "--model",
            model_folder,
        ),
        "F1 on unseen names": ("train-tagger", tagger.stored.folder.with_name("names.conll"), "--model", model_folder),
        "precision at 1 1.000": ("align", source, target, "--dictionary", source.with_name("pairs.tsv")),
    }
    for score, command in commands.items():
        run = cli(*command, "--out", tmp_path)
        assert (run.status, score in run.out) == (0, True)
        assert "Held out" in cli("info", tmp_path, "--verify").out


def test_each_label_is_scored_and_info_keeps_the_scores(cli, model_folder, tmp_path):
    rows = "".join(f"sea {n},wet\nrice {n},dry|food\n" for n in range(10))
    (file := tmp_path / "a.csv").write_text(f"text,label\n{rows}sea 10,dry\n")
    run = cli("train-classifier", file, "--model", model_folder, "--out", tmp_path / "out", "--label-separator", "|")
    lines = [" ".join(line.split()) for line in run.out.splitlines()]
    assert {"food 1.000 1.000 1.000 10", "dry 1.000 0.909 0.952 11", "dry taken for wet 1"} <= set(lines)
    assert cli("info", tmp_path / "out", "--labels").out.startswith(run.out.partition("Held out")[0])
    assert "any of 3 labels: dry, food, wet" in cli("info", tmp_path / "out").out
    assert "no scores by label" in cli("info", model_folder, "--labels").err


def test_of_very_many_labels_only_the_weakest_are_printed(cli, publish, tmp_path):
    """Each label has a word of its own, but for the one whose texts are another's."""
    publish(tmp_path / "base", [f"w{n}" for n in range(100)], np.eye(100))
    rows = "".join(f"w{n} {again},label{n}\n" for n in range(100) for again in range(5))
    (file := tmp_path / "a.csv").write_text(f"text,label\n{rows}w0 9,odd\n")
    run = cli("train-classifier", file, "--model", tmp_path / "base", "--out", tmp_path / "out")
    shown = [line.split()[0] for line in run.out.partition("\n\n")[0].splitlines()]
    assert (shown[:2], len(shown[2:]), shown[-1]) == (["The", "Label"], 20, "odd")
    assert cli("info", tmp_path / "out", "--labels").out.partition("\n\n")[0].count("\nlabel") == 100


def test_half_of_the_event_options_is_refused(cli, text_file, tmp_path):
    assert (
        "both --user-column and --item-column" in cli("train", text_file, "--item-column", "a", "--out", tmp_path).err
    )


def test_training_on_events_prints_a_hit_rate_on_items_that_it_did_not_see(cli, tmp_path):
    """Half the listeners end on a song of their album, and half on one that nobody else played."""
    plays = [
        f"u{user},{song}\n"
        for user in range(600)
        for song in [
            *(f"a{user % 30}s{(user // 60 + n) % 5}" for n in range(4 - user // 300)),
            *[f"own{user}"] * (user // 300),
        ]
    ]
    (file := tmp_path / "plays.csv").write_text("who,song\n" + "".join(plays))
    options = "--user-column", "who", "--item-column", "song", "--min-count", 1, "--dim", 24, "--threads", 1
    run = cli("train", file, "--out", tmp_path / "songs", *options)
    assert 0.45 <= float(re.search(r"hit rate at 10 ([\d.]+),", run.out)[1]) <= 0.5
    assert "own599" in wordkin.load(tmp_path / "songs")
