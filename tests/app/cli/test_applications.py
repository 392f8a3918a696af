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
