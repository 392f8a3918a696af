"""The training run: shuffled chunks, a falling rate, and threads that update shared weights without locks."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Floats, Ints
from wordkin.errors import TrainingError
from wordkin.progress import Progress, Report
from wordkin.vectors import row_blocks
from wordkin_trainer.corpus.encoded import Corpus
from wordkin_trainer.kernels.simd import padded_rows
from wordkin_trainer.parallel import in_order
from wordkin_trainer.settings import Plan
from wordkin_trainer.weights import Weights
from wordkin_trainer.word2vec.passes import scratch_for, train_chunks
from wordkin_trainer.word2vec.windows import CHUNK, sampling_for

_FINAL_RATE = 1e-4
"""As a share of the first."""

# Multiply-adds in one job: long enough to hide the call from Python, short enough for a prompt Ctrl-C.
_JOB_WORK = 5e8
_LARGEST_SANE_WEIGHT = 1e3


def train_word2vec(corpus: Corpus, plan: Plan, report: Report) -> Weights:
    random = np.random.default_rng(plan.seed)
    words = len(corpus.vocabulary)
    inputs, outputs = padded_rows(words, plan.dim), padded_rows(words, plan.dim)
    for block in row_blocks(words, plan.dim):
        inputs[block, : plan.dim] = (2 * random.random((block.stop - block.start, plan.dim), np.float32) - 1) / plan.dim
    sampling = sampling_for(corpus.vocabulary.counts, plan.sample, plan.window, plan.negative)
    starts = np.arange(0, len(corpus.ids()), CHUNK)
    jobs = _jobs_per_epoch(len(starts), plan)

    def run(epoch: int, seed: np.uint64, job: tuple[int, Ints]) -> NDArray[np.float64]:
        number, chunks = job
        left = 1 - (epoch + number / jobs) / plan.epochs
        scratch = scratch_for(sampling, plan.dim, plan.lr * max(left, _FINAL_RATE))
        train_chunks(corpus.ids(), chunks, inputs, outputs, plan.algorithm == "cbow", sampling, seed, scratch)
        return scratch.tally

    losses, tokens = [], corpus.info.tokens
    report(Progress("Training", 0, tokens * plan.epochs, (1, plan.epochs)))
    for epoch in range(plan.epochs):
        work = partial(run, epoch, random.integers(2**64, dtype=np.uint64))
        shares = enumerate(np.array_split(random.permutation(starts), jobs))
        tally = np.zeros(2)
        for done, part in enumerate(in_order(work, shares, plan.threads), 1):
            tally += part
            loss = float(tally[0] / max(tally[1], 1))
            seen = tokens * epoch + tokens * done // jobs
            report(Progress("Training", seen, tokens * plan.epochs, (epoch + 1, plan.epochs), loss))
        losses.append(loss)
        _check(inputs, outputs, losses, plan)
    if not outputs.any():
        raise TrainingError(f"--sample {plan.sample:g} thinned out every pair of words. Raise it, or use --sample 0.")
    return Weights(inputs[:, : plan.dim], outputs[:, : plan.dim], losses)


def _jobs_per_epoch(chunks: int, plan: Plan) -> int:
    work = chunks * CHUNK * 3 * (plan.window + 1) * (plan.negative + 1) * max(plan.dim, 100)
    # Enough for every thread to have some, and for the rate to fall smoothly.
    return min(chunks, max(math.ceil(work / _JOB_WORK), 4 * plan.threads, 100 // plan.epochs))


def _check(inputs: Floats, outputs: Floats, losses: list[float], plan: Plan) -> None:
    """Refuse weights that have blown up, and a finished run that predicts far worse than a coin."""
    bounded = all(
        abs(end) < _LARGEST_SANE_WEIGHT for matrix in (inputs, outputs) for end in (matrix.min(), matrix.max())
    )
    guessing = (1 + plan.negative) * math.log(2)
    if not bounded or (len(losses) == plan.epochs and losses[-1] > 1.5 * guessing):
        raise TrainingError(
            f"Training diverged in epoch {len(losses)}: the learning rate {plan.lr:g} is too high for this text. "
            f"No model was written. Try --lr {min(plan.lr / 4, 0.025):g}."
        )
