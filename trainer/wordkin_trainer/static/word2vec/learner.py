"""Skip-gram, CBOW and fastText, set up for the epoch loop: shuffled chunks and a falling rate."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from wordkin.arrays import Doubles, Ints
from wordkin.folder.manifest import SubwordInfo
from wordkin.words.subwords import Subwords
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.scratch import kept_if_small
from wordkin_trainer.kernels.simd import as_rows
from wordkin_trainer.settings import Plan
from wordkin_trainer.static.epochs import Learner, Task, task_count
from wordkin_trainer.static.weights import Weights, randomize
from wordkin_trainer.static.word2vec.hot_rows import HotRows
from wordkin_trainer.static.word2vec.ngrams import NO_SUBWORDS, subword_rows
from wordkin_trainer.static.word2vec.passes import Network, train_chunks, workspace_for
from wordkin_trainer.static.word2vec.windows import CHUNK, sampling_for

_FINAL_RATE = 1e-4
"""The last learning rate, as a share of the first."""

_START = 0.4
"""Weights start within ± this / √dim. From word2vec's smaller ± 1 / dim, a short run takes long to get going."""

_CBOW_FALLS_FOR = 0.5
"""The share of a CBOW run in which its rate falls. With one prediction a window, it is slow to learn a rare word."""


def learning_rate(plan: Plan, done: float) -> float:
    """The rate once a share of the run is `done`."""
    falls_for = _CBOW_FALLS_FOR if plan.algorithm == "cbow" and not plan.subwords else 1
    return plan.lr * min(max((1 - done) / falls_for, _FINAL_RATE), 1)


def word2vec_learner(vocabulary: Vocabulary, ids: Callable[[], Ints], plan: Plan, warm_up: int = 0) -> Learner:
    """For the first `warm_up` epochs, which come on top of the plan's, only the output weights learn."""
    words, dim, ids = len(vocabulary), plan.dim, kept_if_small(ids)
    word_rows, bucket_rows = subword_rows(vocabulary, plan) if plan.subwords else (NO_SUBWORDS, None)
    table_rows = 0 if bucket_rows is None else int(bucket_rows.max()) + 1
    scale = 1 if plan.subwords else _START * math.sqrt(dim)
    rows = HotRows(vocabulary.counts, dim, 1 if plan.subwords else plan.threads, table_rows)
    inputs, outputs = rows.inputs[: words + table_rows], rows.outputs[:words]
    randomize(inputs, dim, np.random.default_rng(plan.seed), scale)
    subwords = None
    if bucket_rows is not None:
        inputs[words] = 0
        info = SubwordInfo(shortest=plan.min_n, longest=plan.max_n, buckets=len(bucket_rows), rows=table_rows)
        subwords = Subwords(info, inputs[words:, :dim], bucket_rows)
    network = Network(as_rows(rows.inputs), as_rows(rows.outputs), word_rows, plan.algorithm == "cbow")
    sampling = sampling_for(vocabulary.counts, plan)
    starts = np.arange(0, len(ids()), CHUNK)
    products = len(starts) * CHUNK * 3 * (plan.window + 1) * (plan.negative + 1) * max(dim, 100)
    count = task_count(len(starts), products, plan)

    def work(chunks: Ints, seed: np.uint64, rate: float, frozen: bool) -> Doubles:
        workspace = workspace_for(sampling, dim, rate, frozen)
        with rows.private_copy() as first:
            train_chunks(ids(), chunks, network, sampling._replace(hot=rows.hot, copy_at=first), seed, workspace)
        return workspace.loss_sum

    def tasks(epoch: int, random: np.random.Generator) -> list[Task]:
        frozen = epoch < warm_up
        done, length = (epoch, warm_up) if frozen else (epoch - warm_up, plan.epochs)
        seed = random.integers(2**64, dtype=np.uint64)
        return [
            partial(work, chunks, seed, learning_rate(plan, (done + number / count) / length), frozen)
            for number, chunks in enumerate(np.array_split(random.permutation(starts), count))
        ]

    weights = Weights(inputs[:words, :dim], outputs[:, :dim], subwords)
    guessing = (1 + plan.negative) * math.log(2)
    return Learner([inputs, outputs], weights, warm_up + plan.epochs, tasks, hopeless_loss=1.5 * guessing)
