"""Training in rounds: the driver sends weights out, the workers train them, and the driver takes them back."""

import dataclasses
import operator
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from wordkin.arrays import Doubles, Floats
from wordkin.cores import in_order
from wordkin_trainer.cluster.connection import Cluster
from wordkin_trainer.static.epochs import Learner, Work


class Played(NamedTuple):
    tally: Doubles
    """The summed loss, and the number of its terms."""
    bytes_moved: int


def in_rounds(cluster: Cluster, driver: Learner, rounds: list[int], play: Callable[[int, int], Played]) -> Learner:
    """The driver's learner with so many rounds for each epoch's jobs. `play` gets the epoch and the round's number."""
    moved: list[int] = []

    def job(epoch: int, number: int) -> Doubles:
        cluster.regroup()
        played = play(epoch, number)
        moved.append(played.bytes_moved)
        return played.tally

    def jobs(epoch: int, random: np.random.Generator) -> list[Work]:
        return [partial(job, epoch, number) for number in range(rounds[epoch])]

    def figures() -> dict[str, int]:
        return {"workers": cluster.partitions, "rounds": sum(rounds), "bytes_per_round": round(np.mean(moved))}

    return dataclasses.replace(driver, jobs=jobs, threads=1, figures=figures)


def train_from(state: list[Floats], learner: Learner, jobs: list[Work], threads: int) -> Doubles:
    """A worker's part in a round: its learner takes the driver's weights, and does some of its jobs."""
    for own, given in zip(learner.state, state, strict=True):
        own[...] = given
    return sum(in_order(operator.call, jobs, threads), np.zeros(2))
