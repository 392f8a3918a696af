import gzip
import io
import sys

import pytest
from fixtures.teachers import tiny_teacher

import wordkin

SAME_AS_THE_TINY_MODEL = ["--dim", 24, "--threads", 1]


def test_trains_with_plain_progress_lines_when_not_on_a_terminal(cli, text_file, tmp_path, model):
    run = cli("train", text_file, "--out", tmp_path, *SAME_AS_THE_TINY_MODEL)
    assert (run.status, wordkin.load(tmp_path).id) == (0, model.id)
    assert all(part in run.err for part in ("words/s", "loss", "left"))
    assert "\x1b" not in run.err
    assert f"wordkin serve {tmp_path}" in run.out


def test_shows_bars_on_a_terminal(cli, text_file, tmp_path, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = cli("train", text_file, "--out", tmp_path).err
    assert all(part in shown for part in ("█", "Training", "words/s"))


def test_a_pipe_trains_for_every_epoch(cli, text, tmp_path, model, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(gzip.compress(text.encode())))))
    assert cli("train", "-", "--out", tmp_path, *SAME_AS_THE_TINY_MODEL).status == 0
    assert wordkin.load(tmp_path).id == model.id


def test_every_option_reaches_the_manifest(cli, text_file, tmp_path):
    training = {"algorithm": "cbow", "dim": 5, "window": 2, "epochs": 3, "negative": 4, "sample": 0.0, "lr": 0.01}
    training |= {"min_count": 2, "max_words": 30, "served": "input", "threads": 2, "seed": 0, "encoding": "cp1252"}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in training.items()]
    flags += ["--paragraphs", "--tokenizer=whitespace", "--case=lower", "--language=de", "--work-dir", tmp_path]
    assert cli("train", text_file, "--out", tmp_path / "model", *flags).status == 0
    manifest = wordkin.load(tmp_path / "model").manifest
    assert manifest.training.items() >= (training | {"paragraphs": True}).items()
    assert manifest.tokenizer.model_dump() == {"kind": "whitespace", "case": "lower", "language": "de", "rules": 2}


def test_a_dry_run_shows_tokens_and_counts_and_writes_nothing(cli, tmp_path):
    (tmp_path / "text").write_text("Hello, World! Mail a@b.org\n" * 5)
    run = cli("train", tmp_path / "text", "--out", tmp_path / "model", "--dry-run")
    assert "hello | world | mail\n" in run.out
    assert "hello (5)" in run.out
    assert not (tmp_path / "model").exists()


def test_if_changed_trains_once(cli, text_file, tmp_path):
    runs = [cli("train", text_file, "--out", tmp_path, "--epochs=1", "--if-changed").out for _ in range(2)]
    assert ["up to date" in out for out in runs] == [False, True]


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--dim=0", "--dim must be greater than or equal to 1, not 0."),
        ("--lr=nan", "--lr must be a finite number"),
        ("--language=German", "--language must be a language code"),
        ("--encoding=klingon", "--encoding must be a text encoding"),
        ("--work-dir=nowhere", "no folder nowhere"),
        ("--lr=100", "learning rate 100 is too high"),
    ],
)
def test_a_bad_option_is_one_clear_line(cli, text_file, tmp_path, flag, message):
    run = cli("train", text_file, "--out", tmp_path / "model", flag)
    assert run.status == 1
    assert message in run.err.splitlines()[-1]
    assert not (tmp_path / "model").exists()


def test_a_table_gives_the_model_that_its_text_gives(cli, text, tmp_path, model):
    rows = (f'{number};"{line.replace(" ", chr(10), 1)}"\r\n' for number, line in enumerate(text.splitlines()))
    (tmp_path / "export.csv").write_text("My export\r\n\r\nNo.;Remark\r\n" + "".join(rows), "utf-8-sig", newline="")
    run = cli("train", tmp_path / "export.csv", "--out", tmp_path / "model", *SAME_AS_THE_TINY_MODEL)
    assert "Reading column 'Remark'" in run.err
    assert wordkin.load(tmp_path / "model").id == model.id


@pytest.mark.parametrize(
    ("flags", "small", "is_suggested"),
    [
        ([], 2_000_000, True),
        ([], 19_500, False),
        (["--tokenizer=whitespace"], 2_000_000, False),
        (["--from={model}"], 2_000_000, False),
        (["--teacher={teacher}"], 2_000_000, False),
    ],
    ids=str,
)
def test_a_teacher_is_suggested_for_a_small_text_of_words_that_has_no_other_help(
    cli, text_file, model_folder, tmp_path, monkeypatch, flags, small, is_suggested
):
    monkeypatch.setattr("wordkin_app.cli.train._SMALL_TEXT", small)
    flags = [flag.format(model=model_folder, teacher=tiny_teacher(tmp_path / "tiny", ["sea"])) for flag in flags]
    run = cli("train", text_file, "--out", tmp_path / "model", "--dim=24", "--epochs=1", *flags)
    assert (run.status, "Xenova/all-MiniLM-L6-v2" in run.err) == (0, is_suggested)


def test_time_format_settles_the_order_of_events(cli, tmp_path):
    rows = (f"{user},{item},{day}/2024\n" for user in range(5) for item, day in [("a", "01/02"), ("b", "02/01")])
    (tmp_path / "events.csv").write_text("user,item,time\n" + "".join(rows))
    flags = tmp_path / "events.csv", "--user-column=user", "--item-column=item", "--time-column=time", "--dry-run"
    orders = [cli("train", *flags, f"--time-format={form}").out[:5] for form in ("month-first", "day-first")]
    assert orders == ["a | b", "b | a"]
