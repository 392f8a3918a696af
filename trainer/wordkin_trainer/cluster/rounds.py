"""Training in rounds: the driver sends the weights out, each lane trains on its share, and the changes are merged."""

import dataclasses
import math
import secrets
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from wordkin.vocabulary import Vocabulary
from wordkin_trainer.cluster import lanes, merging, reading
from wordkin_trainer.cluster.connection import Cluster, Future
from wordkin_trainer.epochs import Learner, Work
from wordkin_trainer.settings import Plan

FEWEST_ROUNDS = 30
"""In a run."""
_TOKENS_IN_A_ROUND = 50e6
"""For each lane, at most."""


class Rounds:
    def __init__(self, cluster: Cluster, ids: list[Future], vocabulary: Vocabulary, plan: Plan, warm_up: int) -> None:
        self._cluster = cluster
        self._count = math.ceil(
            max(FEWEST_ROUNDS / plan.epochs, vocabulary.counts.sum() / cluster.lanes / _TOKENS_IN_A_ROUND)
        )
        setup = lanes.Setup(secrets.token_hex(8), plan, vocabulary.words(), vocabulary.counts, warm_up, self._count)
        self._setup, self._moved = cluster.shared(setup), list[int]()
        glove, words = plan.algorithm == "glove", len(vocabulary)
        self._data = self._pair_counts(ids, words, plan) if glove else ids
        # With nothing to learn from, it only lays the weights out as the workers' learners do.
        nothing = sparse.csr_array((words, words), dtype=np.float32) if glove else np.zeros(0, np.uint32)
        self.learner: Learner = dataclasses.replace(
            setup.learner(nothing), jobs=self._jobs, threads=1, figures=self._figures
        )

    def _figures(self) -> dict[str, int]:
        return {
            "workers": self._cluster.lanes,
            "rounds": self._count * self.learner.epochs,
            "bytes_per_round": round(np.mean(self._moved)),
        }

    def _jobs(self, epoch: int, random: np.random.Generator) -> list[Work]:
        return [partial(self._round, epoch, number) for number in range(self._count)]

    def _round(self, epoch: int, number: int) -> NDArray[np.float64]:
        cluster, state = self._cluster, self.learner.state
        cluster.regroup()
        sent = cluster.shared(list(state))
        working = [
            cluster.submit(lanes.train_round, self._setup, data, sent, lane, epoch, number, lane=lane)
            for lane, data in enumerate(self._data)
        ]
        changes, tallies = zip(*map(cluster.result, working), strict=True)
        for weights, own in zip(state, zip(*changes, strict=True), strict=True):
            merging.merge(weights, own)
        returned = sum(part.nbytes for lane in changes for change in lane for part in change)
        self._moved.append(cluster.lanes * sum(weights.nbytes for weights in state) + returned)
        return np.asarray(np.sum(tallies, axis=0))

    def _pair_counts(self, ids: list[Future], words: int, plan: Plan) -> list[Future]:
        """Each lane counts its own text, and then gathers its rows of everyone's counts."""
        cluster, count = self._cluster, self._cluster.lanes
        counted = [
            cluster.submit(reading.pair_counts, own, words, plan.window, True, plan, lane=lane)
            for lane, own in enumerate(ids)
        ]
        return [
            cluster.summed([cluster.submit(lanes.own_rows, counts, lane, count) for counts in counted], lane)
            for lane in range(count)
        ]
