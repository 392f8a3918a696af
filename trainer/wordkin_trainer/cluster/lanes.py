"""What a worker does in a round: train its own copy of the weights on its lane, with the single machine's kernels."""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Floats, Ints
from wordkin.vocabulary import Vocabulary
from wordkin_trainer.cluster.merging import Change
from wordkin_trainer.cluster.reading import Matrix
from wordkin_trainer.corpus.pairs import CELL
from wordkin_trainer.epochs import Learner
from wordkin_trainer.glove.learner import glove_learner
from wordkin_trainer.parallel import in_order
from wordkin_trainer.settings import Plan
from wordkin_trainer.word2vec.learner import word2vec_learner

_learners: dict[tuple[str, int], Learner] = {}
"""By run and lane. They only save setting up again, since each round brings all the weights."""


@dataclass(frozen=True)
class Setup:
    run: str
    plan: Plan
    words: list[str]
    counts: Ints
    warm_up: int
    rounds: int
    """In an epoch."""

    def learner(self, data: Any) -> Learner:
        """For a lane's ids, or for GloVe its rows of the counts."""
        if self.plan.algorithm == "glove":
            cells = np.empty(data.nnz, CELL)
            cells["word"], cells["count"], cells.flags.writeable = data.indices, data.data, False
            return glove_learner(data.indptr.astype(np.int64), lambda: cells, self.plan)
        # As a mapped file is, so that the same machine code serves.
        ids = np.require(data, requirements="A").view()
        ids.flags.writeable = False
        return word2vec_learner(
            Vocabulary.of(self.words, self.counts, self.counts), lambda: ids, self.plan, self.warm_up
        )


def own_rows(counts: Matrix, lane: int, lanes: int) -> Matrix:
    """The counts with every row emptied that is another lane's."""
    sizes = np.diff(counts.indptr) * (np.arange(counts.shape[0]) % lanes == lane)
    own = counts[lane::lanes]
    return type(counts)((own.data, own.indices, np.append(0, np.cumsum(sizes))), counts.shape)


def train_round(
    setup: Setup, data: Any, state: list[Floats], lane: int, epoch: int, round: int
) -> tuple[list[Change], NDArray[np.float64]]:
    """Gives what changed, and the summed loss with the number of its terms."""
    for key in [key for key in _learners.copy() if key[0] != setup.run]:
        _learners.pop(key, None)
    learner = _learners.pop((setup.run, lane), None) or setup.learner(data)
    for own, given in zip(learner.state, state, strict=True):
        own[...] = given
    jobs = learner.jobs(epoch, np.random.default_rng([setup.plan.seed, epoch, lane]))
    jobs = jobs[len(jobs) * round // setup.rounds : len(jobs) * (round + 1) // setup.rounds]
    tally = sum(in_order(operator.call, jobs, setup.plan.threads), np.zeros(2))
    changes = list(map(Change.between, state, learner.state))
    if (epoch + 1, round + 1) != (learner.epochs, setup.rounds):
        _learners[setup.run, lane] = learner
    return changes, tally
