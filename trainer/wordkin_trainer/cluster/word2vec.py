"""Skip-gram, CBOW and fastText: each partition of the text trains a copy of the weights, and the changes are merged."""

import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordkin.arrays import Doubles, Floats, Ids, Ints
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.cluster.corpus import ClusterCorpus
from wordkin_trainer.cluster.rounds import RoundResult, in_rounds, train_from
from wordkin_trainer.settings import Plan
from wordkin_trainer.static.epochs import Learner
from wordkin_trainer.static.word2vec.learner import word2vec_learner

_FEWEST_ROUNDS = 30
"""A run has about this many, however long its text, since each round moves all the weights."""

_learners: dict[tuple[str, int], Learner] = {}
"""A worker's cache of learners, by run and partition. It only saves setup: each round brings all the weights."""


class Change(NamedTuple):
    rows: Ints
    moves: Floats

    @classmethod
    def between(cls, before: Floats, after: Floats) -> "Change":
        moves = (after - before).reshape(-1, before.shape[-1])
        return cls(rows := np.flatnonzero(moves.any(axis=1)).astype(np.int32), moves[rows])


@dataclass(frozen=True)
class _Setup:
    run: str
    plan: Plan
    words: list[str]
    counts: Ints
    warm_up: int
    rounds: int
    """The number of rounds in an epoch."""

    def learner(self, partition: Ids) -> Learner:
        # Read-only like a mapped file, so that the kernel is not compiled again.
        ids = np.require(partition, requirements="A").view()
        ids.flags.writeable = False
        vocabulary = Vocabulary.of(self.words, self.counts, self.counts)
        return word2vec_learner(vocabulary, lambda: ids, self.plan, self.warm_up)


def word2vec_on(corpus: ClusterCorpus, plan: Plan, warm_up: int) -> Learner:
    cluster, partitions, vocabulary = corpus.cluster, corpus.partitions, corpus.vocabulary
    plan = plan.model_copy(update={"threads": corpus.threads})
    rounds = math.ceil(_FEWEST_ROUNDS / plan.epochs)
    setup = _Setup(secrets.token_hex(8), plan, vocabulary.words(), vocabulary.counts, warm_up, rounds)
    shared, driver = cluster.shared(setup), setup.learner(np.zeros(0, np.uint32))

    def run_round(epoch: int, number: int) -> RoundResult:
        sent = cluster.shared(list(driver.state))
        working = [
            cluster.submit(_train, shared, ids, sent, partition, epoch, number, partition=partition)
            for partition, ids in enumerate(partitions)
        ]
        changes, loss_sums = zip(*map(cluster.result, working), strict=True)
        for weights, own in zip(driver.state, zip(*changes, strict=True), strict=True):
            merge(weights, own)
        returned = sum(part.nbytes for partition in changes for change in partition for part in change)
        sent_bytes = len(partitions) * sum(weights.nbytes for weights in driver.state)
        return RoundResult(np.sum(loss_sums, axis=0), sent_bytes + returned)

    return in_rounds(cluster, driver, [rounds] * driver.epochs, run_round)


def _train(
    setup: _Setup, ids: Ids, state: list[Floats], partition: int, epoch: int, number: int
) -> tuple[list[Change], Doubles]:
    for key in [key for key in _learners.copy() if key[0] != setup.run]:
        _learners.pop(key, None)
    learner = _learners.pop((setup.run, partition), None) or setup.learner(ids)
    tasks = learner.tasks(epoch, np.random.default_rng([setup.plan.seed, epoch, partition]))
    tasks = tasks[len(tasks) * number // setup.rounds : len(tasks) * (number + 1) // setup.rounds]
    loss_sum = train_from(state, learner, tasks, setup.plan.threads)
    changes = list(map(Change.between, state, learner.state))
    if (epoch + 1, number + 1) != (learner.epochs, setup.rounds):
        _learners[setup.run, partition] = learner
    return changes, loss_sum


def merge(weights: Floats, changes: Sequence[Change]) -> None:
    matrix = weights.reshape(-1, weights.shape[-1])
    total, squares = np.zeros_like(matrix), np.zeros(len(matrix), np.float32)
    # A diverging run is reported after its epoch.
    with np.errstate(all="ignore"):
        for rows, moves in changes:
            total[rows] += moves
            squares[rows] += np.einsum("ij,ij->i", moves, moves)
        matrix += total * share(squares, np.einsum("ij,ij->i", total, total))[:, None]


def share(squares: Floats, squared_total: Floats) -> Floats:
    """How much of each row's summed moves to take: Σ‖move‖² / ‖Σ move‖², and at most all.

    Workers that move a frequent word the same way have each found the same thing, and this averages their moves.
    Workers that saw a rare word in different sentences move it in unrelated ways, and this adds them up.
    """
    return np.asarray(np.where(squared_total > squares, squares / squared_total, 1), np.float32)
