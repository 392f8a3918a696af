"""Tuning a table so that two crops of one passage have near centroids.

A step takes a batch of passages, and from each a short crop and a longer one. Each short crop is to find its partner
among the longer ones.
"""

import math
import threading
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from wordkin.arrays import Floats, Ints, unit
from wordkin.cores import in_order
from wordkin.progress import Progress, Report
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.kernels.compiling import kernel
from wordkin_trainer.texts.descent import Bags, Descent

_BATCH = 256
_SHORT_CROP, _LONG_CROP = (4, 20), (20, 100)
_ALIKE = 0.7
_MOST_THREADS = 4


class Schedule(NamedTuple):
    steps: int
    rate: float
    temperature: float
    """A high one gathers texts by topic. A low one also keeps texts of one topic apart."""
    seed: int
    threads: int = 1
    seconds: float = math.inf
    """After which it stops, even if steps are left."""


def tune(
    table: Floats, terms: Ints, starts: Ints, term_rows: Any, schedule: Schedule, stage: str, report: Report
) -> None:
    """Change `table` in place.

    Passage i is terms[starts[i]:starts[i + 1]]. `term_rows` is a CSR matrix: a term is the sum of its entries' rows.
    """
    lengths, deadline = np.diff(starts), time.monotonic() + schedule.seconds
    croppable = np.flatnonzero(lengths >= 2)
    if (batch := min(_BATCH, len(croppable))) < 2:
        return
    whole = Passages([], terms.astype(np.uint32), starts).bags()
    topics = unit(whole @ term_rows[: whole.shape[1]].astype(np.float32) @ table)
    term_bounds, row_numbers = term_rows.indptr.astype(np.int64), term_rows.indices.astype(np.int64)
    room = batch * (_SHORT_CROP[1] + _LONG_CROP[1]) * int(np.diff(term_bounds).max())
    partners, first = np.eye(batch, dtype=np.float32), Descent(table, schedule.rate, schedule.temperature, room)
    shortest, longest = np.repeat([_SHORT_CROP, _LONG_CROP], batch, axis=0).T
    random, own = np.random.default_rng(schedule.seed), threading.local()

    def crops() -> Iterator[tuple[Ints, Ints, Ints]]:
        for _ in range(schedule.steps):
            if time.monotonic() > deadline:
                return
            chosen = np.tile(random.choice(croppable, batch, replace=False), 2)
            # Crops of more than half a passage would always overlap, and so teach only that a word is like itself.
            sizes = np.minimum(random.integers(shortest, longest + 1), (lengths[chosen] + 1) // 2)
            yield chosen, starts[chosen] + random.integers(lengths[chosen] - sizes + 1), sizes

    def step(crop: tuple[Ints, Ints, Ints]) -> float:
        if not vars(own):
            own.descent, own.counts = first.for_another_thread(), np.zeros(len(term_bounds), np.int32)
            own.bags = Bags(np.zeros(2 * batch + 1, np.int64), np.empty(room, np.int64), np.empty(room, np.float32))
        chosen, firsts, sizes = crop
        _fill_bags(terms, firsts, sizes, term_bounds, row_numbers, own.counts, *own.bags)
        return float(own.descent.step(own.bags, partners, _rivals(topics[chosen[:batch]])))

    # A step's matrices are too small to share among threads, so each takes whole steps, without locks.
    with threadpool_limits(1):
        for done, loss in enumerate(in_order(step, crops(), min(schedule.threads, _MOST_THREADS)), 1):
            report(Progress(stage, done, schedule.steps, loss=loss, unit="steps"))


def _rivals(topics: Floats) -> Floats:
    """Passages that were alike from the start are not pushed apart. In a text of few topics, that would undo them."""
    rivals = topics @ topics.T < _ALIKE
    np.fill_diagonal(rivals, True)
    return rivals.astype(np.float32)


@kernel
def _fill_bags(
    terms: Ints,
    firsts: Ints,
    sizes: Ints,
    term_bounds: Ints,
    row_numbers: Ints,
    counts: NDArray[np.int32],
    bounds: Ints,
    rows: Ints,
    weights: Floats,
) -> None:
    """A term weighs 1 + ln of its count in the crop. `counts` is all zeros before and after."""
    filled = 0
    for crop in range(len(firsts)):
        cropped = terms[firsts[crop] : firsts[crop] + sizes[crop]]
        for term in cropped:
            counts[term] += 1
        for term in cropped:
            if counts[term]:
                weight = 1.0 if counts[term] == 1 else 1 + np.log(counts[term])
                counts[term] = 0
                for at in range(term_bounds[term], term_bounds[term + 1]):
                    rows[filled], weights[filled] = row_numbers[at], weight
                    filled += 1
        bounds[crop + 1] = filled
