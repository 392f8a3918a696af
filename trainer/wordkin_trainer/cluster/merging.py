"""Putting together what several workers learnt from the same weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordkin.arrays import Floats, Ints


class Change(NamedTuple):
    rows: Ints
    moves: Floats

    @classmethod
    def between(cls, before: Floats, after: Floats) -> "Change":
        moves = (after - before).reshape(-1, before.shape[-1])
        return cls(rows := np.flatnonzero(moves.any(axis=1)).astype(np.int32), moves[rows])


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
