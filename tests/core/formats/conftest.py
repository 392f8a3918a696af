import pytest

import wordkin


@pytest.fixture(scope="session")
def fasttext_file(tmp_path_factory, text_file):
    """A model with subwords, written by fastText itself."""
    path = tmp_path_factory.mktemp("fasttext") / "model.bin"
    settings = {"dim": 12, "bucket": 2_000, "minn": 2, "maxn": 5, "t": 0.01, "epoch": 1, "thread": 11, "verbose": 0}
    pytest.importorskip("fasttext").train_unsupervised(str(text_file), **settings).save_model(str(path))
    return path


@pytest.fixture
def command(cli):
    """Run a command. If it fails, it exits with what it said. What it last said is in `command.said`."""

    def command(*arguments):
        status, _, command.said = cli(*arguments)
        if status:
            raise SystemExit(command.said)

    return command


@pytest.fixture
def import_file(command, tmp_path):
    """Run `wordkin import` into the folder `tmp_path / "imported"`, and load that."""

    def import_file(file, *flags):
        command("import", file, "--out", tmp_path / "imported", *flags)
        return wordkin.load(tmp_path / "imported")

    return import_file


@pytest.fixture
def export(command):
    """Run `wordkin export`, and give back the path that it was told to write."""

    def export(model, format, out, *flags):
        command("export", model.stored.folder, "--format", format, "--out", out, *flags)
        return out

    return export
