"""Cutting a matrix of pair counts into blocks, so that no two of a round have a word in common.

The words are dealt into two groups for each partition, and the groups meet as in a round-robin tournament: each meets
every other once, and all play in every round. The pairs within a group are spread over all of its matches.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wordkin.arrays import Ints
from wordkin_trainer.cluster.shard_tasks import Matrix


@dataclass(frozen=True)
class Tournament:
    words: int
    partitions: int

    @property
    def rounds(self) -> int:
        return 2 * self.partitions - 1

    def rows(self, round: int, partition: int) -> Ints:
        """The words of a block, in order."""
        return np.flatnonzero(np.resize(self._lanes(round), self.words) == partition)

    def block(self, counts: Matrix, round: int, partition: int) -> Matrix:
        """With its words numbered as in `rows`."""
        rows = self.rows(round, partition)
        cells = counts[rows][:, rows].tocoo()
        # The two groups' words alternate.
        kept = ((cells.row - cells.col) % 2 == 1) | ((cells.row // 2 + cells.col // 2) % self.rounds == round)
        return sparse.csr_array((cells.data[kept], (cells.row[kept], cells.col[kept])), cells.shape)

    def _lanes(self, round: int) -> Ints:
        """Of each group. The last stays in partition 0, and the others turn on a circle and meet their opposites."""
        places = (np.arange(self.rounds) - round) % self.rounds
        return np.append(np.minimum(places, self.rounds - places), 0)
