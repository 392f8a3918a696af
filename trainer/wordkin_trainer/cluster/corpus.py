"""A text that lies on a cluster's workers. The driver sees its words, their counts and a sample of its passages."""

import operator
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from wordkin.arrays import Ints
from wordkin.errors import InputError
from wordkin.folder.manifest import CorpusInfo
from wordkin.progress import Progress, Report, silent
from wordkin.records.sources import STANDARD_INPUT, Source
from wordkin.text.phrases import Round
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.cluster import shard_tasks
from wordkin_trainer.cluster.connection import Cluster, Future
from wordkin_trainer.cluster.shards import shards_of
from wordkin_trainer.corpus.collocations import FrequentPairs, fewest_sightings
from wordkin_trainer.corpus.counting import TokenCounts
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.corpus.sampling import SAMPLED_WORDS, joined_passages
from wordkin_trainer.corpus.scratch import Scratch
from wordkin_trainer.corpus.selection import Renumbered, Selection
from wordkin_trainer.corpus.word_ids import Corpus
from wordkin_trainer.job import Job

_SHARDS_PER_THREAD = 2
_SLICES_PER_PARTITION = 8


@dataclass(frozen=True, kw_only=True)
class ClusterCorpus(Corpus):
    """Its file is empty. The word ids are in one partition for each worker."""

    cluster: Cluster
    partitions: list[Future]
    threads: int
    """The number of threads on each worker."""


class ShardedText:
    def __init__(self, cluster: Cluster, job: Job, sources: list[Source], scratch: Scratch, report: Report) -> None:
        if STANDARD_INPUT in map(str, job.inputs):
            raise InputError("A cluster's workers cannot read this standard input. Save the text where they can.")
        self._cluster, self._settings, self._scratch = cluster, job.settings, scratch
        self.tokenizer = job.tokenizer
        cluster.require_ready(list(map(os.path.abspath, job.inputs)))
        report(Progress("Reading"))
        fewest = _SHARDS_PER_THREAD * cluster.partitions * cluster.threads
        self._shards = cluster.result(cluster.submit(shards_of, cluster.shared(sources), job.reading, fewest))
        self._shards = self._each(shard_tasks.numbered, job.reading, job.tokenizer)
        self._count(report)

    def passages(self) -> Passages:
        samples = self._each(shard_tasks.sampled, SAMPLED_WORDS / max(int(self.tally.counts.sum()), 1))
        return joined_passages(list(map(self._cluster.result, samples)))

    def frequent_pairs(self) -> FrequentPairs:
        cluster, words = self._cluster, len(self.tally.words)
        counts = [
            cluster.submit(shard_tasks.neighbouring, shard, own, words, self._settings)
            for shard, own in zip(self._shards, self._numbers, strict=True)
        ]
        frequent = cluster.submit(shard_tasks.frequent, cluster.summed(counts), fewest_sightings(self._settings))
        return FrequentPairs(*cluster.result(frequent))

    def join(self, pairs: Round) -> None:
        self._shards = self._each(shard_tasks.joined, self._cluster.shared(pairs))
        self._count(silent)

    def renumber(self, selection: Selection) -> Renumbered:
        self._shards = [
            self._cluster.submit(shard_tasks.renumbered, shard, selection.rows[own], len(selection.staying))
            for shard, own in zip(self._shards, self._numbers, strict=True)
        ]
        whole, self._lengths = Renumbered(0, 0, np.zeros(len(selection.staying), np.int64)), list[int]()
        for part in map(self._cluster.result, self._each(operator.itemgetter(0))):
            whole = Renumbered(*map(operator.add, whole, part))
            self._lengths.append(part.length)
        return whole

    def corpus(self, vocabulary: Vocabulary, info: CorpusInfo, phrases: bytes, rare: Sequence[str]) -> Corpus:
        """Every partition gets slices from all over the text, however few and unequal the shards are."""
        cluster, loads = self._cluster, np.zeros(self._cluster.partitions, np.int64)
        size, slices = sum(self._lengths) // (_SLICES_PER_PARTITION * len(loads)) + 1, [list[Future]() for _ in loads]
        for shard, length in zip(self._shards, self._lengths, strict=True):
            for start, end in pairwise([*range(0, length, size), length]):
                slices[loads.argmin()].append(cluster.submit(shard_tasks.slice_of, shard, start, end))
                loads[loads.argmin()] += end - start
        partitions = [cluster.submit(shard_tasks.partition, *own, partition=at) for at, own in enumerate(slices)]
        file, threads = self._scratch.file(), self._settings.threads or cluster.threads
        return ClusterCorpus(vocabulary, info, file, phrases, cluster=cluster, partitions=partitions, threads=threads)

    def _each(self, work: Callable[..., Any], *arguments: object) -> list[Future]:
        return [self._cluster.submit(work, shard, *arguments) for shard in self._shards]

    def _count(self, report: Report) -> None:
        """Find the whole text's tally, as one machine would have made it, and each shard's words' numbers in that."""
        known: dict[str, int] = {}
        counts, self._numbers = np.zeros(0, np.int64), list[Ints]()
        for tally in map(self._cluster.result, self._each(operator.itemgetter(0))):
            self._numbers.append(np.array([known.setdefault(word, len(known)) for word in tally.words], np.int32))
            counts = np.pad(counts, (0, len(known) - len(counts)))
            counts[self._numbers[-1]] += tally.counts
            report(Progress("Reading", int(counts.sum())))
        self.tally = TokenCounts(list(known), counts)
