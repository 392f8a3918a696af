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
from wordkin_trainer.static.epochs import Learner, Task


class RoundResult(NamedTuple):
    loss_sum: Doubles
    """The summed loss, and the number of its terms."""
    bytes_moved: int


def in_rounds(
    cluster: Cluster, driver: Learner, rounds: list[int], run_round: Callable[[int, int], RoundResult]
) -> Learner:
    """Make each of the driver's tasks one round. `run_round` takes the epoch and the round's number."""
    moved: list[int] = []

    def task(epoch: int, number: int) -> Doubles:
        cluster.regroup()
        result = run_round(epoch, number)
        moved.append(result.bytes_moved)
        return result.loss_sum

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
