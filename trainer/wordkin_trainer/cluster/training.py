"""Training in rounds: the driver sends weights out, the workers train them, and the driver takes them back.

In skip-gram, CBOW and fastText each partition of the text trains a copy of the weights, and the changes are merged. In
GloVe the partitions fit blocks of the counts that share no word, so there is nothing to merge.
"""

import dataclasses
import math
import operator
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from wordkin.folder.manifest import Description
from wordkin.support.arrays import Doubles, Floats, Ids, Ints
from wordkin.support.cores import in_order
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.cluster.connection import Cluster, Future
from wordkin_trainer.cluster.corpus import ClusterCorpus, Matrix, as_if_mapped, pair_counts
from wordkin_trainer.context import RunContext
from wordkin_trainer.corpus.cooccurrence import CELL
from wordkin_trainer.settings import Plan
from wordkin_trainer.static.epochs import Learner, Task
from wordkin_trainer.static.glove import glove_learner
from wordkin_trainer.static.training import train_static
from wordkin_trainer.static.word2vec import word2vec_learner

_FEWEST_ROUNDS = 30
"""A run has about this many, however long its text, since each round moves all the weights."""

_learners: dict[tuple[str, int], Learner] = {}
"""A worker's cache of learners, by run and partition. It only saves setup: each round brings all the weights."""

_FIRST_TURNS = 4
"""The first epoch plays the tournament this often, on a share of each block. Left alone for long at the start, each
block would settle on axes of its own."""

_RunRound = Callable[[int, int], tuple[Doubles, int]]
"""Runs a round, given the epoch and its number in that. Gives what a `Task` does, and the bytes that were moved."""


def in_rounds(cluster: Cluster, driver: Learner, rounds: list[int], run_round: _RunRound) -> Learner:
    """Make each of the driver's tasks one round. `rounds` has their number for each epoch."""
    moved: list[int] = []

    def task(epoch: int, number: int) -> Doubles:
        cluster.regroup()
        loss_sum, bytes_moved = run_round(epoch, number)
        moved.append(bytes_moved)
        return loss_sum

    def tasks(epoch: int, random: np.random.Generator) -> list[Task]:
        return [partial(task, epoch, number) for number in range(rounds[epoch])]

    def figures() -> dict[str, int]:
        return {"workers": cluster.partitions, "rounds": sum(rounds), "bytes_per_round": round(np.mean(moved))}

    return dataclasses.replace(driver, tasks=tasks, threads=1, figures=figures)


def train_from(state: list[Floats], learner: Learner, tasks: list[Task], threads: int) -> Doubles:
    """Do a worker's share of a round: take the driver's weights, and run some tasks on them."""
    for own, given in zip(learner.state, state, strict=True):
        own[...] = given
    return sum(in_order(operator.call, tasks, threads), np.zeros(2))


class Change(NamedTuple):
    rows: Ints
    moves: Floats

    @classmethod
    def between(cls, before: Floats, after: Floats) -> "Change":
        moves = (after - before).reshape(-1, before.shape[-1])
        rows = np.flatnonzero(moves.any(axis=1)).astype(np.int32)
        return cls(rows, moves[rows])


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
        vocabulary = Vocabulary.of(self.words, self.counts, self.counts)
        return word2vec_learner(vocabulary, as_if_mapped(partition), self.plan, self.warm_up)


def word2vec_on(corpus: ClusterCorpus, plan: Plan, warm_up: int) -> Learner:
    cluster, partitions, vocabulary = corpus.cluster, corpus.partitions, corpus.vocabulary
    rounds = math.ceil(_FEWEST_ROUNDS / plan.epochs)
    setup = _Setup(secrets.token_hex(8), plan, vocabulary.words(), vocabulary.counts, warm_up, rounds)
    shared = cluster.shared(setup)
    driver = setup.learner(np.zeros(0, np.uint32))

    def run_round(epoch: int, number: int) -> tuple[Doubles, int]:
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
        return np.sum(loss_sums, axis=0), sent_bytes + returned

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
    """Move each row by a share of the workers' summed moves: Σ‖move‖² / ‖Σ move‖², and at most all.

    Workers that move a frequent word the same way have each found the same thing, and this averages their moves.
    Workers that saw a rare word in different sentences move it in unrelated ways, and this adds them up.
    """
    matrix = weights.reshape(-1, weights.shape[-1])
    total, squares = np.zeros_like(matrix), np.zeros(len(matrix), np.float32)
    # A diverging run is reported after its epoch.
    with np.errstate(all="ignore"):
        for rows, moves in changes:
            total[rows] += moves
            squares[rows] += np.einsum("ij,ij->i", moves, moves)
        squared_total = np.einsum("ij,ij->i", total, total)
        matrix += total * np.where(squared_total > squares, squares / squared_total, 1)[:, None]


@dataclass(frozen=True)
class Tournament:
    """Cuts the co-occurrence matrix into blocks, so that no two blocks of a round have a word in common.

    The words are dealt into two groups for each partition, and the groups meet as in a round-robin tournament: each
    meets every other once, and all play in every round. The pairs within a group are spread over all of its matches.
    """

    words: int
    partitions: int

    @property
    def rounds(self) -> int:
        return 2 * self.partitions - 1

    def rows(self, round: int, partition: int) -> Ints:
        return np.flatnonzero(np.resize(self._partitions_of_groups(round), self.words) == partition)

    def block(self, counts: Matrix, round: int, partition: int) -> Matrix:
        """Cut out a block's counts, with its words numbered as in `rows`."""
        rows = self.rows(round, partition)
        cells = counts[rows][:, rows].tocoo()
        # The two groups' words alternate.
        kept = ((cells.row - cells.col) % 2 == 1) | ((cells.row // 2 + cells.col // 2) % self.rounds == round)
        return sparse.csr_array((cells.data[kept], (cells.row[kept], cells.col[kept])), cells.shape)

    def _partitions_of_groups(self, round: int) -> Ints:
        """The last group stays in partition 0, and the others turn on a circle and meet their opposites."""
        places = (np.arange(self.rounds) - round) % self.rounds
        return np.append(np.minimum(places, self.rounds - places), 0)


def glove_on(corpus: ClusterCorpus, plan: Plan, warm_up: int) -> Learner:
    cluster, partitions, words = corpus.cluster, corpus.partitions, len(corpus.vocabulary)
    tournament = Tournament(words, len(partitions))
    counted = [
        cluster.submit(pair_counts, ids, words, plan.window, True, plan, partition=partition)
        for partition, ids in enumerate(partitions)
    ]

    def block(round: int, partition: int) -> Future:
        parts = [cluster.submit(tournament.block, counts, round, partition) for counts in counted]
        return cluster.summed(parts, partition)

    blocks = [[block(round, partition) for partition in range(len(partitions))] for round in range(tournament.rounds)]
    driver = _learner(sparse.csr_array((words, words), dtype=np.float32), plan)
    turns = [_FIRST_TURNS] + [1] * (plan.epochs - 1)

    def run_round(epoch: int, number: int) -> tuple[Doubles, int]:
        turn, round = divmod(number, tournament.rounds)
        rows = [tournament.rows(round, partition) for partition in range(len(partitions))]
        share = slice(turn, None, turns[epoch])
        working = [
            cluster.submit(
                _fit, counts, [part[..., own, :] for part in driver.state], plan, epoch, share, partition=partition
            )
            for partition, (counts, own) in enumerate(zip(blocks[round], rows, strict=True))
        ]
        states, loss_sums = zip(*map(cluster.result, working), strict=True)
        for own, state in zip(rows, states, strict=True):
            for part, fitted in zip(driver.state, state, strict=True):
                part[..., own, :] = fitted
        return np.sum(loss_sums, axis=0), 2 * sum(part.nbytes for part in driver.state)

    return in_rounds(cluster, driver, [count * tournament.rounds for count in turns], run_round)


def _learner(counts: Matrix, plan: Plan) -> Learner:
    cells = np.empty(counts.nnz, CELL)
    cells["word"], cells["count"] = counts.indices, counts.data
    return glove_learner(counts.indptr.astype(np.int64), as_if_mapped(cells), plan)


def _fit(counts: Matrix, state: list[Floats], plan: Plan, epoch: int, share: slice) -> tuple[list[Floats], Doubles]:
    learner = _learner(counts, plan)
    tasks = learner.tasks(epoch, np.random.default_rng([plan.seed, epoch]))[share]
    return list(learner.state), train_from(state, learner, tasks, plan.threads)


_LEARNERS = {"skipgram": word2vec_on, "cbow": word2vec_on, "fasttext": word2vec_on, "glove": glove_on}


def train_on_cluster(context: RunContext) -> Description:
    def learner(plan: Plan, warm_up: int) -> Learner:
        assert isinstance(context.corpus, ClusterCorpus)
        plan = plan.model_copy(update={"threads": context.corpus.threads})
        return _LEARNERS[plan.algorithm](context.corpus, plan, warm_up)

    return train_static(context, learner)
