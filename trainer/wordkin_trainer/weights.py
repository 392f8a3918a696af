"""What an algorithm hands back, and the vectors that are served from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wordkin.arrays import Floats
from wordkin.vectors import row_blocks
from wordkin_trainer.settings import Served

# More of the output weights helps analogies and hurts word similarity.
_OUTPUT_SHARE = 0.5


@dataclass(frozen=True)
class Weights:
    inputs: Floats
    outputs: Floats
    losses: list[float]


def served_vectors(weights: Weights, served: Served) -> Iterator[Floats]:
    inputs, outputs = weights.inputs, weights.outputs
    blocks = row_blocks(*inputs.shape)
    if served == "input":
        return (inputs[block] for block in blocks)
    mean = inputs.mean(axis=0, dtype=np.float64) + _OUTPUT_SHARE * outputs.mean(axis=0, dtype=np.float64)
    return (inputs[block] + _OUTPUT_SHARE * outputs[block] - mean.astype(np.float32) for block in blocks)
