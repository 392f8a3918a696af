"""The array operations that networks are written in: NumPy runs them to serve, and JAX to train."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from wordkin.support.arrays import Floats

Array = Any
Shapes = dict[str, tuple[int, ...]]
"""The shape of each of a network's weights, in the order in which they are stored."""

ROWS = 16
"""BLAS adds up in another order for another shape, so every product is of exactly this many rows."""


class Engine(NamedTuple):
    xp: Any
    """The array module: numpy or jax.numpy."""
    dot: Callable[[Array, Array], Array]
    """Multiplies rows, along the last axis, by a matrix."""
    scan: Callable[[Callable[[Any, Array], tuple[Any, Array]], Any, Array], tuple[Any, Array]]
    """Works as jax.lax.scan does."""


def _dot(rows: Floats, matrix: Floats) -> Floats:
    flat = rows.reshape(-1, len(matrix))
    count = len(flat)
    width = matrix.shape[1]
    if count % ROWS:
        flat = np.concatenate([flat, np.zeros((-count % ROWS, len(matrix)), np.float32)])
    # Transposed, the rows lie side by side in the lanes of BLAS's registers, which are all treated alike.
    products = matrix.T @ flat.reshape(-1, ROWS, len(matrix)).mT
    # A sum along a row would go in another order if the row did not lie in one piece.
    return np.ascontiguousarray(products.mT).reshape(-1, width)[:count].reshape(*rows.shape[:-1], width)


def _scan(step: Callable[[Any, Floats], tuple[Any, Floats]], state: Any, inputs: Floats) -> tuple[Any, Floats]:
    outputs = []
    for incoming in inputs:
        state, output = step(state, incoming)
        outputs.append(output)
    return state, np.stack(outputs)


NUMPY = Engine(np, _dot, _scan)
"""With this engine, no row's result depends on the rows beside it."""


def size_of(shapes: Shapes) -> int:
    return sum(map(math.prod, shapes.values()))


def packed(shapes: Shapes, weights: Mapping[str, Floats]) -> list[Floats]:
    """The weights as the parts of one flat array."""
    return [np.asarray(weights[name], np.float32).reshape(-1) for name in shapes]


def unpacked(shapes: Shapes, flat: Floats) -> dict[str, Floats]:
    parts = np.split(flat, np.cumsum([math.prod(shape) for shape in shapes.values()])[:-1])
    return {name: part.reshape(shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}
