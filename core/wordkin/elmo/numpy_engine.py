"""The network on NumPy, in such a way that no row's result depends on the rows beside it."""

from collections.abc import Callable

import numpy as np

from wordkin.arrays import Floats
from wordkin.elmo.network import Engine, State

ROWS = 16
"""BLAS adds up in another order for another shape, so every product is of exactly this many rows."""


def _dot(rows: Floats, matrix: Floats) -> Floats:
    flat = rows.reshape(-1, len(matrix))
    count = len(flat)
    if count % ROWS:
        flat = np.concatenate([flat, np.zeros((-count % ROWS, len(matrix)), np.float32)])
    # Transposed, the rows lie side by side in the lanes of BLAS's registers, which are all treated alike.
    products = matrix.T @ flat.reshape(-1, ROWS, len(matrix)).mT
    return products.mT.reshape(len(flat), -1)[:count].reshape(*rows.shape[:-1], -1)


def _scan(step: Callable[[State, Floats], tuple[State, Floats]], state: State, inputs: Floats) -> tuple[State, Floats]:
    outputs = []
    for incoming in inputs:
        state, output = step(state, incoming)
        outputs.append(output)
    return state, np.stack(outputs)


NUMPY = Engine(np, _dot, _scan)
