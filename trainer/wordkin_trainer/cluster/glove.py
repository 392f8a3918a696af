"""GloVe: in a round the partitions fit blocks of the counts that share no word, so there is nothing to merge."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wordkin.arrays import Doubles, Floats, Ints
from wordkin_trainer.cluster.connection import Future
from wordkin_trainer.cluster.corpus import ClusterCorpus
from wordkin_trainer.cluster.rounds import RoundResult, in_rounds, train_from
from wordkin_trainer.cluster.shard_tasks import Matrix, pair_counts
from wordkin_trainer.corpus.cooccurrence import CELL
from wordkin_trainer.settings import Plan
from wordkin_trainer.static.epochs import Learner
from wordkin_trainer.static.glove.learner import glove_learner

_FIRST_TURNS = 4
"""The first epoch plays the tournament this often, on a share of each block. Left alone for long at the start, each
block would settle on axes of its own."""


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
    plan = plan.model_copy(update={"threads": corpus.threads})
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

    def run_round(epoch: int, number: int) -> RoundResult:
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
        return RoundResult(np.sum(loss_sums, axis=0), 2 * sum(part.nbytes for part in driver.state))

    return in_rounds(cluster, driver, [count * tournament.rounds for count in turns], run_round)


def _learner(counts: Matrix, plan: Plan) -> Learner:
    cells = np.empty(counts.nnz, CELL)
    # Read-only like a mapped file, so that the kernel is not compiled again.
    cells["word"], cells["count"], cells.flags.writeable = counts.indices, counts.data, False
    return glove_learner(counts.indptr.astype(np.int64), lambda: cells, plan)


def _fit(counts: Matrix, state: list[Floats], plan: Plan, epoch: int, share: slice) -> tuple[list[Floats], Doubles]:
    learner = _learner(counts, plan)
    tasks = learner.tasks(epoch, np.random.default_rng([plan.seed, epoch]))[share]
    return list(learner.state), train_from(state, learner, tasks, plan.threads)
