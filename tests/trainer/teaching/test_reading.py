import _thread
import io
import os
import shutil
import subprocess
import sys
import time
import zlib

import numpy as np
import pytest
from fixtures.teachers import MockTeacher, embeddings_answer, embeddings_server, mock_server, tiny_teacher

import wordkin
from wordkin.errors import TrainingError
from wordkin_trainer import checkpoints, train
from wordkin_trainer.teaching import training

TWO_BATCHES = 254


@pytest.fixture(scope="module")
def uninterrupted(lines, tmp_path_factory):
    """The model that an uninterrupted run makes, and what it asks."""
    with mock_server(teacher := MockTeacher()) as url:
        model = train(lines, tmp_path_factory.mktemp("whole"), teacher=url, teacher_model="small", threads=1)
    return model, teacher.asked


@pytest.fixture
def whole(uninterrupted):
    model, asked = uninterrupted
    return model.id, asked


@pytest.fixture
def fail_midway(cli, remote, out, monkeypatch):
    def fail_midway(*arguments):
        monkeypatch.setattr(time, "sleep", lambda _: None)
        remote.trouble = lambda asked: len(asked) >= TWO_BATCHES and (503, b"busy", {})
        run = cli("train", *arguments, "--out", out, *remote.flags)
        remote.trouble = lambda asked: None
        assert (run.status, len(remote.asked)) == (1, TWO_BATCHES)
        return run.err

    return fail_midway


def interrupt(*_):
    raise KeyboardInterrupt


def stop_before_fitting(cli, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "fitted", interrupt)
        # With a mock server's thread alive, the command would end the tests' whole process.
        patch.setattr(os, "_exit", sys.exit)
        return cli("train", *arguments)


@pytest.mark.parametrize("alone", [False, True])
def test_a_teacher_that_recovers_is_asked_nothing_twice(cli, corpus, remote, out, whole, fail_midway, alone):
    assert "What it has read is saved." in fail_midway(corpus)
    again = ("--resume", "--threads", 1) if alone else (corpus, *remote.flags)
    assert cli("train", *again, "--out", out).status == 0
    assert (wordkin.load(out).id, remote.asked) == whole
    assert not list(out.glob("checkpoint*"))


def test_ctrl_c_keeps_what_was_read(cli, corpus, remote, out, whole):
    remote.trouble = lambda asked: len(asked) >= TWO_BATCHES and (_thread.interrupt_main() or (None, b"", {}))
    with pytest.raises(KeyboardInterrupt):
        train(corpus, out, teacher=remote.url, teacher_model="small", threads=1)
    remote.trouble = lambda asked: None
    stopped = stop_before_fitting(cli, corpus, "--out", out, *remote.flags)
    assert "To go on from the last checkpoint: the same command\n" in stopped.err
    cli("train", corpus, "--out", out, *remote.flags)
    assert (wordkin.load(out).id, remote.asked) == whole


def test_a_killed_run_goes_on_from_its_checkpoint(cli, corpus, remote, out, whole):
    script = (
        "from wordkin_trainer.checkpoints import Checkpoints; Checkpoints.due = True\n"
        "from wordkin_app.cli.main import main; main()"
    )
    with subprocess.Popen([sys.executable, "-c", script, "train", corpus, "--out", out, *remote.flags]) as process:
        remote.trouble = lambda asked: len(asked) >= TWO_BATCHES and (process.kill() or (None, b"", {}))
    assert (len(remote.asked), process.returncode == 0) == (TWO_BATCHES, False)
    remote.trouble = lambda asked: None
    cli("train", corpus, "--out", out, *remote.flags)
    assert (wordkin.load(out).id, remote.asked) == whole


def test_a_pipe_needs_resume_and_is_told_so(cli, corpus, remote, out, whole, fail_midway, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(corpus.read_bytes()))))
    assert "Add --resume" in fail_midway("-")
    cli("train", "-", "--resume", "--out", out, *remote.flags)
    assert (wordkin.load(out).id, remote.asked) == whole


def test_waiting_for_a_failing_teacher_uses_up_no_reading_time(cli, corpus, remote, out, whole, monkeypatch):
    now, waited = time.monotonic, []
    monkeypatch.setattr(time, "monotonic", lambda: now() + 3_600 * bool(waited))
    remote.trouble = lambda asked: len(asked) >= TWO_BATCHES and (waited.append(1) or (404, b"", {}))
    assert cli("train", corpus, "--out", out, *remote.flags).status == 1
    remote.trouble = lambda asked: None
    cli("train", corpus, "--out", out, *remote.flags)
    assert remote.asked == whole[1]


@pytest.mark.parametrize("address", ["http://me:hunter2@{}", "http://{}?key=hunter2"])
def test_a_checkpoint_holds_no_key(cli, corpus, remote, out, whole, fail_midway, address):
    remote.url = address.format(remote.url.removeprefix("http://"))
    assert "hunter2" not in fail_midway(corpus)
    assert not any(b"hunter2" in file.read_bytes() for file in out.rglob("*") if file.is_file())
    assert "Repeat the whole command" in cli("train", "--resume", "--out", out).err
    cli("train", corpus, "--out", out, *remote.flags)
    assert (wordkin.load(out).id, remote.asked) == whole


def test_a_teacher_that_changed_its_width_loses_nothing(cli, corpus, remote, out, whole, fail_midway):
    fail_midway(corpus)
    remote.trouble = lambda asked: embeddings_answer([[1, 2]])
    assert "had 24 numbers, and now have 2" in cli("train", corpus, "--out", out, *remote.flags).err
    remote.trouble = lambda asked: None
    cli("train", corpus, "--out", out, *remote.flags)
    assert (wordkin.load(out).id, remote.asked) == whole


def test_a_teachers_folder_is_found_again_from_another_directory(cli, corpus, out, tmp_path, monkeypatch):
    monkeypatch.chdir(tiny_teacher(tmp_path / "tiny", ["river"]))
    stop_before_fitting(cli, corpus, "--out", out, "--teacher", ".")
    monkeypatch.chdir(out)
    assert cli("train", "--resume", "--out", out).status == 0
    assert wordkin.load(out).manifest.training["teacher"] == "tiny"


def test_a_replaced_teacher_reads_from_the_beginning(cli, corpus, out, tmp_path):
    command = corpus, "--teacher", tiny_teacher(tmp_path / "tiny", ["river"]), "--threads", 1, "--out"
    stop_before_fitting(cli, *command, out)
    tiny_teacher(tmp_path / "tiny", ["lake", "sea"])
    assert "The teacher has changed" in cli("train", *command, out).err
    cli("train", *command, tmp_path / "fresh")
    assert wordkin.load(out).id == wordkin.load(tmp_path / "fresh").id


def test_the_checkpoint_of_another_kind_of_run_is_kept_apart(cli, corpus, remote, out, whole, fail_midway, tmp_path):
    def is_due(_):
        return interrupt() if list(out.glob("checkpoint*/run.json")) else True

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoints.Checkpoints, "due", property(is_due))
        with pytest.raises(KeyboardInterrupt):
            train(corpus, out, dim=8, threads=1)
    [other] = out.glob("checkpoint*")
    remote.trouble = lambda asked: (404, b"", {})
    assert "An interrupted run is saved here" in cli("train", corpus, "--out", out, *remote.flags).err
    kept = shutil.copytree(other, tmp_path / "kept")
    fail_midway(corpus)
    shutil.copytree(kept, other)
    cli("train", corpus, "--out", out, *remote.flags)
    assert (wordkin.load(out).id, remote.asked) == whole


def test_too_many_dimensions_are_refused_after_one_request(cli, corpus, remote, out):
    assert "24 numbers, so --dim cannot be 25" in cli("train", corpus, "--out", out, *remote.flags, "--dim", 25).err
    assert len(remote.asked) == 127
    assert not list(out.glob("checkpoint*"))


def test_with_no_time_one_batch_is_read(cli, corpus, remote, out):
    run = cli("train", corpus, "--out", out, *remote.flags, "--max-minutes", 1e-9)
    passages = [text for text in remote.asked if " " in text]
    assert len(remote.asked) == 127 > len(passages) > 0
    assert f"had time for {len(passages)} of" in run.err
    assert wordkin.load(out).manifest.training["words_read"] == len(" ".join(passages).split())


def test_the_whole_command_ends_within_its_minutes(cli, corpus, remote, out, monkeypatch):
    # Each text takes the teacher a second.
    now = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: now() + len(remote.asked))
    run = cli("train", corpus, "--out", out, *remote.flags, "--max-minutes", 6)
    assert (run.status, len(remote.asked)) == (0, TWO_BATCHES)


FAULTS = {
    "zeros": (np.zeros_like, "vectors of zeros"),
    "constant": (np.ones_like, "the same vector for every text"),
    "reversed": (np.flipud, "wrong order"),
    "shifted": (lambda vectors: np.roll(vectors, 1, axis=0), "wrong order"),
    "shuffled": (lambda vectors: np.random.default_rng(0).permutation(vectors), "wrong order"),
}


@pytest.mark.parametrize("after", [0, TWO_BATCHES + 1], ids=["at once", "midway"])
@pytest.mark.parametrize(("spoil", "message"), FAULTS.values(), ids=FAULTS)
def test_bad_answers_replace_no_model_and_are_not_kept(cli, corpus, remote, out, uninterrupted, spoil, message, after):
    whole, asked = uninterrupted
    shutil.copytree(whole.stored.folder, out)
    remote.spoil = lambda vectors: spoil(vectors) if len(remote.asked) >= after else vectors
    run = cli("train", corpus, "--out", out, *remote.flags)
    assert (run.status, message in run.err, wordkin.load(out).manifest) == (1, True, whole.manifest)
    remote.spoil, remote.asked = lambda vectors: vectors, []
    assert cli("train", corpus, "--out", out, *remote.flags).status == 0
    assert (wordkin.load(out).id, remote.asked) == (whole.id, asked[TWO_BATCHES if after else 0 :])


def test_random_vectors_are_refused_even_for_three_lines(out):
    def by_hash(texts):
        return [np.random.default_rng(zlib.crc32(text.encode())).random(24) for text in texts]

    lines = ["the cat sat", "the dog ran", "a bird flew"]
    with embeddings_server(by_hash) as url, pytest.raises(TrainingError, match="random"):
        train(lines, out, teacher=url, teacher_model="small", min_count=1, progress=False)
    assert not out.exists()


def test_a_disorder_that_spares_the_probe_is_found_and_leaves_no_checkpoint(cli, corpus, remote, out):
    remote.spoil = lambda vectors: np.concatenate([vectors[:1], vectors[:0:-1]])
    run = cli("train", corpus, "--out", out, *remote.flags)
    assert (run.status, "do not follow the words" in run.err, out.exists()) == (1, True, False)


def test_a_little_noise_and_the_odd_vector_of_zeros_are_no_fault(cli, corpus, remote, out, uninterrupted):
    def spoil(vectors):
        vectors[5::10] = 0
        return vectors * np.random.default_rng(len(vectors)).normal(1, 0.1, vectors.shape)

    remote.spoil = spoil
    assert cli("train", corpus, "--out", out, *remote.flags).status == 0
    texts = corpus.read_text("utf-8").splitlines()[:200]
    noisy, clean = (model.embed(texts).vectors for model in (wordkin.load(out), uninterrupted[0]))
    assert np.corrcoef((noisy @ noisy.T).ravel(), (clean @ clean.T).ravel())[0, 1] > 0.8


def test_another_model_behind_the_same_url_reads_from_the_beginning(cli, corpus, remote, out, whole, fail_midway):
    remote.spoil = np.fliplr
    fail_midway(corpus)
    remote.spoil = lambda vectors: vectors
    assert "The teacher has changed" in cli("train", corpus, "--out", out, *remote.flags).err
    assert wordkin.load(out).id == whole[0]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such permissions")
def test_only_its_owner_can_read_the_text_in_a_checkpoint(corpus, out, fail_midway):
    fail_midway(corpus)
    assert [path.stat().st_mode & 0o777 for path in out.glob("checkpoint*")] == [0o700]
