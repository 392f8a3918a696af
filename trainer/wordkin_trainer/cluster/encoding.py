"""From text to a corpus that lies in the workers' lanes. The driver sees words and counts, and never the text."""

import operator
import os
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from wordkin.arrays import Ints
from wordkin.errors import InputError
from wordkin.model import Model
from wordkin.phrases import Phrases
from wordkin.progress import Progress, Report
from wordkin.records.shards import shards_of
from wordkin.records.sources import STANDARD_INPUT, find_sources
from wordkin_trainer.cluster import reading
from wordkin_trainer.cluster.connection import Cluster, Future
from wordkin_trainer.cluster.glove import glove_on
from wordkin_trainer.cluster.word2vec import word2vec_on
from wordkin_trainer.corpus.collocations import ROUNDS, fewest_sightings, strong_pairs
from wordkin_trainer.corpus.counting import Tally
from wordkin_trainer.corpus.encoded import Corpus
from wordkin_trainer.corpus.selection import Renumbered, Selection
from wordkin_trainer.epochs import Learner
from wordkin_trainer.job import Job
from wordkin_trainer.scratch import Scratch
from wordkin_trainer.settings import Plan

_SHARDS_PER_LANE = 2
_PIECES_PER_LANE = 8


def encode(cluster: Cluster, job: Job, base: Model | None, scratch: Scratch, report: Report) -> Corpus:
    settings, shards = job.settings, _read(cluster, job, report)
    rounds = list(base.lexicon.phrases.rounds) if base and base.lexicon.phrases else []
    for pairs in rounds:
        shards = _each(cluster, reading.joined, shards, cluster.shared(pairs))
    tally, numbers = _tallied(cluster, shards, lambda tokens: report(Progress("Reading", tokens)))
    for _ in range(ROUNDS if settings.phrases and tally.words else 0):
        report(Progress("Finding phrases"))
        counts = [
            cluster.submit(reading.neighbouring, shard, own, len(tally.words), settings)
            for shard, own in zip(shards, numbers, strict=True)
        ]
        frequent = cluster.submit(reading.frequent, cluster.summed(counts), fewest_sightings(settings))
        left, right, together = cluster.result(frequent)
        if pairs := strong_pairs(tally, left, right, together, settings):
            rounds.append(pairs)
            shards = _each(cluster, reading.joined, shards, cluster.shared(pairs))
            tally, numbers = _tallied(cluster, shards, lambda _: None)

    selection = Selection.of(tally, settings, base.vocabulary if base else None)
    shards = [
        cluster.submit(reading.renumbered, shard, selection.rows[own], len(selection.staying))
        for shard, own in zip(shards, numbers, strict=True)
    ]
    whole, lengths = Renumbered(0, 0, np.zeros(len(selection.staying), np.int64)), []
    for part in map(cluster.result, _each(cluster, operator.itemgetter(0), shards)):
        whole = Renumbered(*map(operator.add, whole, part))
        lengths.append(part.length)
    vocabulary, info, _ = selection.outcome(whole)
    lanes = _dealt(cluster, shards, lengths)

    def learner(plan: Plan, warm_up: int) -> Learner:
        plan = plan.model_copy(update={"threads": settings.threads or cluster.threads})
        if plan.algorithm == "glove":
            return glove_on(cluster, lanes, len(vocabulary), plan)
        return word2vec_on(cluster, lanes, vocabulary, plan, warm_up)

    return Corpus(vocabulary, info, scratch.file(), Phrases.encode(rounds), elsewhere=learner)


def _read(cluster: Cluster, job: Job, report: Report) -> list[Future]:
    if STANDARD_INPUT in map(str, job.inputs):
        raise InputError("A cluster's workers cannot read this standard input. Save the text where they can.")
    paths = list(map(os.path.abspath, job.inputs))
    sources = find_sources(paths)
    cluster.require_ready(paths)
    report(Progress("Reading"))
    shards = cluster.submit(
        shards_of, cluster.shared(sources), job.reading, _SHARDS_PER_LANE * cluster.lanes * cluster.threads
    )
    return _each(cluster, reading.numbered, cluster.result(shards), job.reading, job.tokenizer)


def _each(cluster: Cluster, work: Callable[..., Any], shards: Sequence[object], *arguments: object) -> list[Future]:
    return [cluster.submit(work, shard, *arguments) for shard in shards]


def _tallied(cluster: Cluster, shards: list[Future], counted: Callable[[int], None]) -> tuple[Tally, list[Ints]]:
    """The whole text's tally, as one machine would have made it, and each shard's words' numbers in that."""
    known: dict[str, int] = {}
    counts, numbers = np.zeros(0, np.int64), list[Ints]()
    for tally in map(cluster.result, _each(cluster, operator.itemgetter(0), shards)):
        numbers.append(np.array([known.setdefault(word, len(known)) for word in tally.words], np.int32))
        counts = np.pad(counts, (0, len(known) - len(counts)))
        counts[numbers[-1]] += tally.counts
        counted(int(counts.sum()))
    return Tally(list(known), counts), numbers


def _dealt(cluster: Cluster, shards: list[Future], lengths: list[int]) -> list[Future]:
    """Every lane gets pieces from all over the text, however few and unequal the shards are."""
    size = sum(lengths) // (_PIECES_PER_LANE * cluster.lanes) + 1
    pieces: list[list[Future]] = [[] for _ in range(cluster.lanes)]
    loads = np.zeros(cluster.lanes, np.int64)
    for shard, length in zip(shards, lengths, strict=True):
        for start, end in pairwise([*range(0, length, size), length]):
            pieces[loads.argmin()].append(cluster.submit(reading.piece, shard, start, end))
            loads[loads.argmin()] += end - start
    return [cluster.submit(reading.lane, *own, lane=lane) for lane, own in enumerate(pieces)]
