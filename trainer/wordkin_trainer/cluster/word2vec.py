"""Skip-gram, CBOW and fastText: each partition of the text trains a copy of the weights, and the changes are merged."""

import math
import secrets
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Floats, Ints
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.cluster import merging
from wordkin_trainer.cluster.corpus import ClusterCorpus
from wordkin_trainer.cluster.rounds import Played, in_rounds, train_from
from wordkin_trainer.cluster.shard_tasks import Ids
from wordkin_trainer.settings import Plan
from wordkin_trainer.static.epochs import Learner
from wordkin_trainer.static.word2vec.learner import word2vec_learner

_FEWEST_ROUNDS = 30
"""In a run, however long its text: what a round costs follows the weights, and must not grow with the text too."""

_learners: dict[tuple[str, int], Learner] = {}
"""A worker's, by run and partition. They only save setting up again, since each round brings all the weights."""


@dataclass(frozen=True)
class _Setup:
    run: str
    plan: Plan
    words: list[str]
    counts: Ints
    warm_up: int
    rounds: int
    """In an epoch."""

    def learner(self, partition: Ids) -> Learner:
        # As a mapped file is, so that the same machine code serves.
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

    def play(epoch: int, number: int) -> Played:
        sent = cluster.shared(list(driver.state))
        working = [
            cluster.submit(_train, shared, ids, sent, partition, epoch, number, partition=partition)
            for partition, ids in enumerate(partitions)
        ]
        changes, tallies = zip(*map(cluster.result, working), strict=True)
        for weights, own in zip(driver.state, zip(*changes, strict=True), strict=True):
            merging.merge(weights, own)
        returned = sum(part.nbytes for partition in changes for change in partition for part in change)
        return Played(
            np.sum(tallies, axis=0), len(partitions) * sum(weights.nbytes for weights in driver.state) + returned
        )

    return in_rounds(cluster, driver, [rounds] * driver.epochs, play)


def _train(
    setup: _Setup, ids: Ids, state: list[Floats], partition: int, epoch: int, number: int
) -> tuple[list[merging.Change], NDArray[np.float64]]:
    for key in [key for key in _learners.copy() if key[0] != setup.run]:
        _learners.pop(key, None)
    learner = _learners.pop((setup.run, partition), None) or setup.learner(ids)
    jobs = learner.jobs(epoch, np.random.default_rng([setup.plan.seed, epoch, partition]))
    jobs = jobs[len(jobs) * number // setup.rounds : len(jobs) * (number + 1) // setup.rounds]
    tally = train_from(state, learner, jobs, setup.plan.threads)
    changes = list(map(merging.Change.between, state, learner.state))
    if (epoch + 1, number + 1) != (learner.epochs, setup.rounds):
        _learners[setup.run, partition] = learner
    return changes, tally
