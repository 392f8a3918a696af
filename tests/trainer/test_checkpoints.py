import shutil
import signal
import subprocess
import sys
import time

import pytest

import wordkin
from wordkin import InputError
from wordkin.errors import TrainingError
from wordkin_trainer import checkpoints
from wordkin_trainer.job import Job
from wordkin_trainer.settings import Settings
from wordkin_trainer.static import epochs
from wordkin_trainer.training import train

ONE_THREAD = Settings(threads=1)


@pytest.fixture(autouse=True)
def _after_every_epoch(monkeypatch):
    monkeypatch.setattr(checkpoints, "_SECONDS_TO_FIRST", 0)
    monkeypatch.setattr(checkpoints, "_WORK_PER_SAVING", 0)


def interrupt(job, out):
    def stop_in_the_third_epoch(progress):
        if progress.epoch and progress.epoch[0] == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(job, out, stop_in_the_third_epoch)


@pytest.mark.parametrize(
    "options", [{}, {"algorithm": "fasttext", "phrases": True}, {"algorithm": "glove"}, "from"], ids=str
)
def test_a_resumed_run_is_the_unbroken_run_even_with_its_text_gone(text_file, model_folder, tmp_path, options):
    base, options = (model_folder, {}) if options == "from" else (None, options)
    job = Job([shutil.copy(text_file, tmp_path)], Settings(dim=24, epochs=4, threads=1, **options), base=base)
    unbroken = train(job, tmp_path / "unbroken")
    interrupt(job, tmp_path / "model")
    (tmp_path / text_file.name).unlink()
    seen = []
    resumed = train(Job([], ONE_THREAD), tmp_path / "model", seen.append, resume=True)
    assert (resumed.model_id, resumed.losses) == (unbroken.model_id, unbroken.losses)
    assert resumed.files["stem-vectors.npy"].sha256 == unbroken.files["stem-vectors.npy"].sha256
    assert {progress.epoch[0] for progress in seen if progress.epoch} == {3, 4}
    assert not list((tmp_path / "model").glob("checkpoint*"))


@pytest.mark.parametrize(("served", "has_table"), [("blended", True), ("input", False)])
def test_a_resumed_run_knows_its_rare_words_and_whether_to_learn_them(text, tmp_path, served, has_table):
    (file := tmp_path / "text.txt").write_text(text + "the naïve maelstrom\n", encoding="utf-8")
    job = Job([file], Settings(dim=8, epochs=4, threads=1, served=served))
    unbroken = train(job, tmp_path / "unbroken")
    interrupt(job, tmp_path / "model")
    resumed = train(Job([], ONE_THREAD), tmp_path / "model", resume=True)
    assert (resumed.model_id, "stem-vectors.npy" in resumed.files) == (unbroken.model_id, has_table)
    assert not any(b"maelstrom" in path.read_bytes() for path in (tmp_path / "model").glob("*/*"))


def test_a_run_interrupted_while_it_learns_the_table_is_finished_by_resume(text_file, tmp_path):
    def stop(progress):
        if progress.unit == "steps" and progress.loss:
            raise KeyboardInterrupt

    job = Job([text_file], Settings(dim=8, epochs=4, threads=1))
    with pytest.raises(KeyboardInterrupt):
        train(job, tmp_path / "model", stop)
    resumed = train(Job([], ONE_THREAD), tmp_path / "model", resume=True)
    assert resumed.model_id == train(job, tmp_path / "unbroken").model_id


def test_checkpoints_go_under_the_work_dir_and_leave_it_clean(text_file, tmp_path):
    (work := tmp_path / "work").mkdir()
    job = Job([text_file], Settings(dim=24), work_dir=work)
    interrupt(job, tmp_path / "model")
    assert (len(list(work.glob("*/checkpoint-*"))), (tmp_path / "model").exists()) == (1, False)
    train(job, tmp_path / "model", resume=True)
    assert list(work.iterdir()) == []


def test_other_options_are_refused_and_the_checkpoint_is_kept(text_file, tmp_path):
    interrupt(Job([text_file], Settings(dim=24)), tmp_path)
    for job in (Job([text_file], Settings(dim=25)), Job([], Settings(dim=25))):
        with pytest.raises(InputError, match="other text or options"):
            train(job, tmp_path, resume=True)
    assert train(Job([]), tmp_path, resume=True).dim == 24


def test_a_checkpoint_cut_short_is_passed_over(text_file, tmp_path):
    interrupt(Job([text_file], Settings(dim=24)), tmp_path)
    [whole] = tmp_path.glob("checkpoint-*")
    shutil.copytree(whole, tmp_path / "checkpoint-0123456789ab", ignore=shutil.ignore_patterns("run.json", "state*"))
    train(Job([]), tmp_path, resume=True)
    assert not list(tmp_path.glob("checkpoint*"))


def test_a_diverged_run_leaves_no_checkpoint(text_file, tmp_path, monkeypatch):
    verdicts = iter([False, False, True])
    monkeypatch.setattr(epochs, "_diverged", lambda *_, last: next(verdicts))
    with pytest.raises(TrainingError, match="epoch 3"):
        train(Job([text_file], Settings(dim=24, lr=0.05)), tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_with_no_checkpoint_resuming_starts_over_or_says_why_not(text_file, tmp_path):
    with pytest.raises(InputError, match="no checkpoint"):
        train(Job([]), tmp_path, resume=True)
    assert train(Job([text_file], Settings(dim=24, epochs=2)), tmp_path, resume=True).words == 38


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_signalled_command_is_finished_by_resume(text_file, tmp_path, topics, cli, name, status):
    eager = "from wordkin_trainer import checkpoints; checkpoints._SECONDS_TO_FIRST = 0"
    eager += "; from wordkin_app.cli.main import main; main()"
    command = [sys.executable, "-c", eager, "train", text_file, "--out", tmp_path, "--dim=24", "--epochs=100"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(tmp_path.glob("checkpoint-*/run.json")):
            time.sleep(0.002)
        process.send_signal(getattr(signal, name))
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status
    assert "Resuming after epoch" in cli("train", "--resume", "--out", tmp_path).err
    assert wordkin.load(tmp_path).neighbors("sushi", k=1)[0].word in topics[0]
