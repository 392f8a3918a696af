import io
import logging
import sys
import time
import warnings

from wordkin.support.progress import Progress
from wordkin_trainer.progress import shown_progress

LOG = logging.getLogger("wordkin_trainer.somewhere")


def run(wanted=True):
    with shown_progress(wanted, lambda text: text.replace("--language", "`language`")) as report:
        report(Progress("Reading", 20))
        LOG.info("Add --language for %s.", "\x1b[2Ja.txt")
        report(Progress("Training", 5, 10, (1, 2), 3.0))


def test_plain_lines_and_remarks_go_to_standard_error(capsys):
    run()
    out, err = capsys.readouterr()
    assert out == ""
    assert err.splitlines() == [
        r"Add `language` for \x1b[2Ja.txt.",
        "Reading: 20 words",
        "Training: epoch 1/2, loss 3.000",
    ]


def test_a_terminal_gets_bars(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run()
    assert capsys.readouterr().err.endswith(f"\rTraining |{'█' * 16}| epoch 1/2, loss 3.000\n")


def test_a_notebook_gets_bars_on_standard_output(capsys, monkeypatch):
    cell = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})()
    with monkeypatch.context() as patch, warnings.catch_warnings():
        patch.setattr(sys, "stdout", cell)
        run()
    assert "\rTraining |" in cell.getvalue()
    assert "Add `language`" in cell.getvalue()
    assert capsys.readouterr() == ("", "")


def test_without_progress_remarks_go_to_logging_as_before_any_run(capsys, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("wordkin_trainer"), "handlers", [])
    caplog.set_level(logging.INFO, "wordkin_trainer")
    run()
    assert capsys.readouterr().err
    assert not caplog.messages
    run(wanted=False)
    assert (capsys.readouterr(), len(caplog.messages)) == (("", ""), 1)


def test_the_time_left_ignores_the_wait_for_the_first_job(capsys, monkeypatch):
    clock = [0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    with shown_progress() as report:
        for clock[0], words, loss in [(0, 0, None), (100, 10, 4.0), (101, 1_010, 3.0)]:
            report(Progress("Training", words, 61_010, (1, 2), loss))
    assert capsys.readouterr().err.splitlines() == [
        "Training: epoch 1/2, loss 4.000",
        "Training: epoch 1/2, 1,000 words/s, loss 3.000, 0:01:00 left",
    ]


def test_one_of_a_thing_is_in_the_singular(capsys):
    with shown_progress() as report:
        report(Progress("Reading", 1, unit="files"))
    assert capsys.readouterr().err == "Reading: 1 file\n"
