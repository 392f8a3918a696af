import shutil
import signal
import subprocess
import sys

import pytest
from fixtures.waiting import eventually

import wordkin
from wordkin import InputError
from wordkin.errors import TrainingError
from wordkin_trainer import train, training
from wordkin_trainer.checkpoints import Checkpoints
from wordkin_trainer.job import Job
from wordkin_trainer.settings import Settings

QUICK = {"dim": 24, "epochs": 4, "threads": 1}


@pytest.fixture(autouse=True)
def _after_every_epoch(monkeypatch):
    monkeypatch.setattr(Checkpoints, "due", True)


@pytest.fixture
def file(text, tmp_path):
    """A short text, with words that are too rare for the vocabulary."""
    lines = [*text.splitlines()[:600], "the naïve maelstrom"]
    (tmp_path / "text.txt").write_text("\n".join(lines), encoding="utf-8")
    return tmp_path / "text.txt"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "model"


def in_the_third_epoch(progress):
    return progress.epoch and progress.epoch[0] == 3


def interrupt(file, out, when=in_the_third_epoch, from_=None, work_dir=None, **options):
    def report(progress):
        if when(progress):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        training.train(Job([file], Settings(**QUICK | options), base=from_, work_dir=work_dir), out, report)


def resume(out):
    return train(None, out, resume=True, threads=1)


@pytest.mark.parametrize(
    "options", [{}, {"algorithm": "fasttext", "phrases": True}, {"algorithm": "glove"}, "from"], ids=str
)
def test_a_resumed_run_is_the_unbroken_run_even_with_its_text_gone(file, model_folder, out, tmp_path, options):
    options = {"from_": model_folder} if options == "from" else options
    unbroken = train(file, tmp_path / "unbroken", **QUICK | options).manifest
    interrupt(file, out, **options)
    file.unlink()
    seen = []
    resumed = training.train(Job([], Settings(threads=1)), out, seen.append, resume=True)
    assert (resumed.model_id, resumed.losses) == (unbroken.model_id, unbroken.losses)
    assert resumed.files["stem-vectors.npy"].sha256 == unbroken.files["stem-vectors.npy"].sha256
    assert {progress.epoch[0] for progress in seen if progress.epoch} == {3, 4}
    assert not list(out.glob("checkpoint*"))
    assert not any(b"maelstrom" in path.read_bytes() for path in out.glob("*/*"))


def test_a_resumed_run_learns_no_table_that_was_not_wanted(file, out, tmp_path):
    interrupt(file, out, served="input")
    resumed = resume(out)
    assert resumed.id == train(file, tmp_path / "unbroken", served="input", **QUICK).id
    assert "stem-vectors.npy" not in resumed.manifest.files


def test_a_run_interrupted_while_it_learns_the_table_is_finished_by_resume(file, out, tmp_path):
    interrupt(file, out, when=lambda progress: progress.unit == "steps" and progress.loss)
    assert resume(out).id == train(file, tmp_path / "unbroken", **QUICK).id


def test_checkpoints_go_under_the_work_dir_and_leave_it_clean(file, out, tmp_path):
    (work := tmp_path / "work").mkdir()
    interrupt(file, out, work_dir=work)
    assert (len(list(work.glob("*/checkpoint-*"))), out.exists()) == (1, False)
    train(file, out, work_dir=work, resume=True, **QUICK)
    assert list(work.iterdir()) == []


def test_other_options_are_refused_and_the_checkpoint_is_kept(file, out):
    interrupt(file, out)
    for texts in (file, None):
        with pytest.raises(InputError, match="other text or options"):
            train(texts, out, resume=True, **QUICK | {"dim": 25})
    assert resume(out).dim == 24


def test_a_checkpoint_cut_short_is_passed_over(file, out):
    interrupt(file, out)
    [whole] = out.glob("checkpoint-*")
    shutil.copytree(whole, out / "checkpoint-0123456789ab", ignore=shutil.ignore_patterns("run.json", "state*"))
    resume(out)
    assert not list(out.glob("checkpoint*"))


def test_a_run_that_fails_after_some_epochs_leaves_no_checkpoint(file, out):
    with pytest.raises(TrainingError, match="never changed"):
        train(file, out, lr=1e-9, **QUICK)
    assert not out.exists()


def test_with_no_checkpoint_resuming_starts_over_or_says_why_not(file, out):
    with pytest.raises(InputError, match="no checkpoint"):
        resume(out)
    assert len(train(file, out, resume=True, **QUICK)) == 38


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_signalled_command_is_finished_by_resume(text_file, tmp_path, topics, cli, monkeypatch, name, status):
    # A shell's background job would pass on that it ignores SIGINT.
    eager = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    eager += "from wordkin_trainer.checkpoints import Checkpoints; Checkpoints.due = True\n"
    eager += "from wordkin_app.cli.main import main; main()"
    command = [sys.executable, "-c", eager, "train", text_file, "--out", tmp_path, "--dim=24", "--epochs=100"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        eventually(lambda: process.poll() is not None or list(tmp_path.glob("checkpoint-*/run.json")))
        process.send_signal(getattr(signal, name))
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status
    monkeypatch.setattr(Checkpoints, "due", False)
    assert "Resuming after epoch" in cli("train", "--resume", "--out", tmp_path).err
    assert wordkin.load(tmp_path).neighbors("sushi", k=1)[0].word in topics[0]
