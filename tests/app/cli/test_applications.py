import re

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
