"""ELMo's warm start.

Skip-gram's output weights start the softmax, the character network is fitted to its vectors, and those vectors are the
model's static table.
"""

import math
import time
from collections.abc import Mapping

import jax
import numpy as np

from wordkin.arrays import Floats, Ints, unit
from wordkin.elmo.architecture import DIRECTIONS, Architecture
from wordkin.elmo.network import Network
from wordkin.engine import Array
from wordkin.progress import Progress, Report
from wordkin_trainer.corpus.scratch import Scratch, mapped
from wordkin_trainer.corpus.word_ids import Corpus
from wordkin_trainer.elmo.stream import Stream
from wordkin_trainer.networks.optimizing import JAX, Optimizer, Weights, compiled
from wordkin_trainer.networks.static_vectors import static_vectors
from wordkin_trainer.settings import Plan, Settings

_SKIPGRAM_SHARE, _SPELLING_SHARE = 0.1, 0.04
"""The most of a time budget that each stage may take."""
_SPELLING_BATCH, _SPELLING_STEPS, _SPELLING_PASSES = 512, 2_000, 20
_SPELLING_RATE = 5
"""A multiple of the run's learning rate."""
_TYPICAL_VALUE = 0.7
_CLOSED_GATE = -2


def random_weights(architecture: Architecture, random: np.random.Generator) -> dict[str, Floats]:
    def values(name: str, shape: tuple[int, ...]) -> Floats:
        if len(shape) == 1:
            return np.full(shape, _CLOSED_GATE if name.startswith("gate") else 0, np.float32)
        return random.standard_normal(shape, np.float32) / (1 if name == "characters" else shape[0] ** 0.5)

    return {name: values(name, shape) for name, shape in architecture.shapes().items()}


def skipgram(corpus: Corpus, stream: Stream, plan: Plan, scratch: Scratch, report: Report) -> tuple[Floats, Floats]:
    """Train skip-gram without the held-out text. Gives its served vectors and output weights."""
    stream.write_known(file := scratch.file())
    settings, seconds = Settings(dim=plan.dim, threads=plan.threads, seed=plan.seed), _SKIPGRAM_SHARE * plan.seconds
    with file:
        return static_vectors(
            corpus.vocabulary, lambda: mapped(file, np.uint32), settings, seconds, "Static vectors", report
        )


def fit_spellings(
    architecture: Architecture,
    weights: Mapping[str, Floats],
    spelt: Ints,
    vectors: Floats,
    counts: Ints,
    plan: Plan,
    report: Report,
) -> Weights:
    """Fit the character network, so that each word's spelling gives about its vector."""
    own = {name: values for name, values in weights.items() if not name.startswith(DIRECTIONS)}
    optimizer, random, ends = Optimizer(own, {"characters"}), np.random.default_rng(plan.seed), np.cumsum(counts**0.75)

    @compiled
    def step(own: Weights, memory: Array, spelt: Array, wanted: Array, rate: Array) -> tuple[Weights, Array]:
        gradients = jax.grad(lambda own: ((Network(architecture, own, JAX).words(spelt) - wanted) ** 2).mean())(own)
        return optimizer.step(own, gradients, memory, rate)

    steps = min(_SPELLING_PASSES * (len(vectors) // _SPELLING_BATCH + 1), _SPELLING_STEPS)
    memory, began = optimizer.start(own), math.inf
    for number in range(steps):
        if (done := max(number / steps, (time.monotonic() - began) / min(_SPELLING_SHARE * plan.seconds, 1e9))) >= 1:
            break
        report(Progress("Learning spellings", number * _SPELLING_BATCH, steps * _SPELLING_BATCH))
        rows = np.searchsorted(ends, random.random(_SPELLING_BATCH) * ends[-1])
        wanted, rate = unit(vectors[rows]) * (_TYPICAL_VALUE * plan.dim**0.5), _SPELLING_RATE * plan.lr * (1 - done)
        own, memory = step(own, memory, spelt[rows], wanted, rate)
        own["characters"].block_until_ready()
        # The clock starts once the step is compiled.
        began = min(began, time.monotonic())
    return own
