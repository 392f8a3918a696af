"""Training on a real cluster of separate processes, which all the tests share."""

import contextlib
import json
import logging
import socket
import subprocess
import sys

import distributed
import numpy as np
import pytest
from fixtures.waiting import eventually
from scipy import sparse

import wordkin
from wordkin import InputError
from wordkin.encoders.files import ENCODER
from wordkin.errors import ClusterError
from wordkin_trainer import train, training
from wordkin_trainer.checkpoints import Checkpoints
from wordkin_trainer.cluster import connection
from wordkin_trainer.cluster.training import Change, Tournament, merge
from wordkin_trainer.job import Job
from wordkin_trainer.settings import Settings


class LocalCluster(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self._file = folder / "scheduler.json"
        self.scheduler = None
        self.workers = []

    def ready(self, workers):
        """Start only what is missing, since each process takes seconds."""
        if self.scheduler and len(self.workers) >= workers:
            return self
        self.scheduler = self.scheduler or self._start("scheduler", "--port=0")
        while len(self.workers) < workers:
            self.workers.append(self._start("worker", "--no-nanny", "--nthreads=1"))
        eventually(lambda: self._file.exists() and self._file.read_text().endswith("}"))
        self.address = json.loads(self._file.read_text())["address"]
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=60)
        return self

    def kill(self):
        """The scheduler dies first, and has no time to tell anyone."""
        for process in (self.scheduler, *self.workers):
            process.kill()
        self._file.unlink()
        self.scheduler = None
        self.workers = []

    def _start(self, *command):
        options = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"
        options += "--scheduler-file", self._file
        process = self.enter_context(subprocess.Popen([sys.executable, "-m", "dask", *command, *options]))
        self.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    with LocalCluster(tmp_path_factory.mktemp("cluster")) as processes:
        yield processes


@pytest.fixture
def cluster(processes):
    return processes.ready(workers=2)


def assert_knows_the_topics(folder, topics):
    model = wordkin.load(folder)
    assert all(model.neighbors(word, k=1)[0].word in topic for topic in topics for word in topic)


@pytest.mark.parametrize("options", [{}, {"algorithm": "fasttext"}, {"algorithm": "glove"}], ids=str)
def test_a_cluster_writes_one_machines_folder_with_as_good_vectors(cluster, text_file, topics, tmp_path, options):
    options = {"dim": 24, "epochs": 15, **options}
    here = train(text_file, tmp_path / "here", **options).manifest
    there = train(text_file, tmp_path / "there", cluster=cluster.address, **options).manifest
    assert (there.corpus, there.files.keys(), there.training["workers"]) == (here.corpus, here.files.keys(), 2)
    for name in ("words.txt", "counts.npy", "document-counts.npy", "stem-keys.npy"):
        assert there.files[name].sha256 == here.files[name].sha256
    assert there.losses[-1] == pytest.approx(here.losses[-1], rel=0.5)
    assert_knows_the_topics(tmp_path / "there", topics)


def test_the_table_for_texts_is_learnt_from_every_shard(cluster, varied_text, topics, tmp_path):
    for name in ("lagoon", "kumquat"):
        (tmp_path / f"{name}.txt").write_text(f"{varied_text}the {name}\n", encoding="utf-8")
    model = train(sorted(tmp_path.iterdir()), tmp_path / "model", dim=32, epochs=8, cluster=cluster.address)
    words = ["lagoon", "kumquat", "quokka"]
    assert model.unknown(words) == words
    assert list(map(model.require(ENCODER).only_guesses, words)) == [False, False, True]
    others = [" ".join(topic[1:]) for topic in topics]
    assert [model.document_similarity(topic[0], others).results[0].index for topic in topics] == [0, 1, 2]


def test_phrases_and_a_base_model_work_as_on_one_machine(cluster, text, model_folder, tmp_path):
    (file := tmp_path / "text.txt").write_text(text.replace("sea ", "new york ").replace("rust ", "new york times "))
    options = {"epochs": 2, "phrases": True, "phrase_threshold": 0.3, "from_": model_folder, "served": "input"}
    here = train(file, tmp_path / "here", **options)
    there = train(file, tmp_path / "there", cluster=cluster.address, **options)
    assert "new_york_times" in there
    assert dict(zip(there.vocabulary.words(), there.vocabulary.counts, strict=True)) == dict(
        zip(here.vocabulary.words(), here.vocabulary.counts, strict=True)
    )
    assert np.dot(*(model.vector("sushi") / np.linalg.norm(model.vector("sushi")) for model in (here, there))) > 0.95


def test_the_language_is_recognised_and_markup_dropped_as_on_one_machine(cluster, tmp_path):
    line = "L'homme qui habite près de l'école<br /> ne veut pas que les enfants jouent dans son jardin.\n"
    (file := tmp_path / "text.txt").write_text(line * 100, encoding="utf-8")
    model = train(file, tmp_path / "model", dim=8, epochs=1, cluster=cluster.address)
    assert (model.tokenizer.language, model.vocabulary[0], "br" in model) == ("fr", "l'", False)


def test_an_interrupted_run_is_finished_by_repeating_the_command(cluster, text_file, topics, tmp_path, monkeypatch):
    def stop(progress):
        if progress.epoch == (5, 10):
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoints, "due", True)
    job = Job([text_file], Settings(dim=24, epochs=10), cluster=cluster.address)
    with pytest.raises(KeyboardInterrupt):
        training.train(job, tmp_path, stop)
    with pytest.raises(InputError, match="Repeat the whole command"):
        train(None, tmp_path, resume=True)
    seen = []
    assert len(training.train(job, tmp_path, seen.append, resume=True).losses) == 10
    assert min(progress.epoch for progress in seen if progress.epoch) == (5, 10)
    assert_knows_the_topics(tmp_path, topics)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"\xff\xfa word " * 999, "not utf-8"), (b"\0\1", "binary"), (b"", "no words")]
)
def test_a_workers_complaint_reaches_the_user_as_it_is(cluster, tmp_path, cli, content, cause):
    (tmp_path / "text.txt").write_bytes(content)
    done = cli("train", tmp_path / "text.txt", "--out", tmp_path / "model", "--cluster", cluster.address)
    assert (done.status, cause in done.err) == (1, True)


def test_a_scheduler_that_is_not_there_is_named(text_file, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match="No Dask scheduler"):
            train(text_file, tmp_path / "model", cluster=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


def test_a_message_sent_before_the_client_notices_its_loss_logs_no_traceback(cluster, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("tornado.application"), "handlers", [caplog.handler])
    with connection.connected(cluster.address) as held:
        client = held._client

        def send_too_late():
            with monkeypatch.context() as patch:
                patch.setattr(client.scheduler_comm.comm, "closed", lambda: True)
                client._send_to_scheduler_safe({"op": "heartbeat-client"})

        client.loop.add_callback(send_too_late)
        client.nthreads()
    assert "Traceback" not in caplog.text


def test_an_error_is_blamed_on_the_scheduler_only_if_that_has_gone(cluster):
    with pytest.raises(OSError, match="disk"), connection.connected(cluster.address):
        raise OSError("disk")

    def submit_after_closing():
        with connection.connected(cluster.address) as held:
            held._client.close()
            held.submit(int)

    with pytest.raises(ClusterError, match="has gone"):
        submit_after_closing()


@pytest.mark.parametrize(
    ("machine", "change", "complaint"),
    [
        ("worker", lambda report: report["host"].update(python="3.9.1.final.0"), "has Python 3.9, but"),
        ("worker", lambda report: report["packages"].update(wordkin="0.0.1"), "has wordkin 0.0.1, but"),
        ("scheduler", lambda report: report["packages"].update(wordkin=None), "has no wordkin, but"),
    ],
)
def test_a_machine_with_other_versions_is_named_before_it_is_sent_code(
    cluster, text_file, tmp_path, monkeypatch, machine, change, complaint
):
    def changed(client, packages, ask=distributed.Client.get_versions):
        found = ask(client, packages=packages)
        change(found["scheduler"] if machine == "scheduler" else next(iter(found["workers"].values())))
        return found

    monkeypatch.setattr(distributed.Client, "get_versions", changed)
    monkeypatch.delattr(distributed.Client, "run")
    with pytest.raises(ClusterError, match=rf"The {machine} at tcp://\S+ {complaint}.*\[cluster\]"):
        train(text_file, tmp_path / "model", cluster=cluster.address)


def test_a_worker_that_joins_later_must_see_the_text_too(cluster, tmp_path):
    (file := tmp_path / "text.txt").touch()
    with connection.connected(cluster.address) as held:
        held.require_ready([str(file)])
        file.unlink()
        held.regroup()
        held._checked.pop()
        with pytest.raises(ClusterError, match=r"cannot see .*text\.txt"):
            held.regroup()


@pytest.mark.parametrize("algorithm", ["skipgram", "glove"])
def test_a_worker_killed_in_mid_run_costs_nothing_but_time(cluster, text_file, topics, tmp_path, algorithm):
    def kill(progress):
        if progress.epoch == (4, 15) and len(cluster.workers) == 2:
            cluster.workers.pop().kill()

    settings = Settings(algorithm=algorithm, dim=24, epochs=15)
    made = training.train(Job([text_file], settings, cluster=cluster.address), tmp_path, kill)
    assert (len(cluster.workers), len(made.losses)) == (1, 15)
    assert_knows_the_topics(tmp_path, topics)


def test_a_scheduler_that_dies_is_named_without_a_traceback(processes, text_file, tmp_path):
    cluster = processes.ready(workers=1)
    # A request that finds the scheduler dead tries to connect for this long.
    impatient = "from wordkin_trainer.cluster import connection; connection._CONNECT_SECONDS = 2\n"
    impatient += "from wordkin_app.cli.main import main; main()"
    options = "--cluster", cluster.address, "--epochs", "10000", "--out", tmp_path / "model"
    command = [sys.executable, "-c", impatient, "train", text_file, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as driver:
        # This is said as training begins.
        next(line for line in driver.stderr if line.startswith("Reading"))
        cluster.kill()
        said = driver.stderr.read()
    assert (driver.returncode, "has gone" in said, "Traceback" in said) == (1, True, False)


def test_like_moves_are_averaged_and_unrelated_or_lone_ones_are_added():
    weights = np.ones((5, 2), np.float32)
    first, second = [[2, 0], [2, 0], [2, 0], [2, 0], [0, 0]], [[2, 0], [0, 2], [0, 0], [-2, 0], [0, 0]]
    changes = [Change.between(weights, weights + np.float32(moves)) for moves in (first, second)]
    merge(weights, changes)
    assert weights - 1 == pytest.approx(np.array([[2, 0], [2, 2], [2, 0], [0, 0], [0, 0]]))
    assert changes[1].rows.tolist() == [0, 1, 3]


@pytest.mark.parametrize("words", [1, 3, 24, 41])
@pytest.mark.parametrize("partitions", [1, 2, 3, 8])
def test_every_count_is_in_one_block_and_every_word_in_one_block_of_a_round(words, partitions):
    counts = np.tril(np.random.default_rng(0).random((words, words), np.float32))
    tournament, total = Tournament(words, partitions), np.zeros_like(counts)
    for round in range(tournament.rounds):
        rows = [tournament.rows(round, partition) for partition in range(partitions)]
        assert sorted(np.concatenate(rows)) == list(range(words))
        for partition, own in enumerate(rows):
            total[np.ix_(own, own)] += tournament.block(sparse.csr_array(counts), round, partition).toarray()
    assert np.array_equal(total, counts)
