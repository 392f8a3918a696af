"""A text that lies in shards on a cluster's workers. The driver sees its words, their counts and some passages."""

import io
import operator
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from wordkin.errors import InputError
from wordkin.records import plain_text
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import format_of, read_text
from wordkin.records.sources import STANDARD_INPUT, Source
from wordkin.support.arrays import Doubles, Ids, Ints, batch_slices, slices
from wordkin.support.progress import Progress, Report, silent
from wordkin.text.tokenizer import Round, Tokenizer
from wordkin_trainer.cluster.connection import Cluster, Future
from wordkin_trainer.corpus import counting
from wordkin_trainer.corpus.cooccurrence import count_pairs
from wordkin_trainer.corpus.counting import FrequentPairs, Renumbered, Selection, TokenCounts
from wordkin_trainer.corpus.pipeline import SAMPLED_WORDS, joined_passages, sample_passages
from wordkin_trainer.corpus.word_ids import LINE_END, Corpus, Passages, Scratch
from wordkin_trainer.job import Job
from wordkin_trainer.settings import Settings

_SHARDS_PER_THREAD = 2
_SLICES_PER_PARTITION = 8

_LARGEST = 1 << 26
_CUT_WITHIN = 1 << 20
_LINE = re.compile(rb"\n")
_PARAGRAPH = re.compile(rb"\n[ \t\r]*\n")
# For a text on one line: before a letter, so never within a long number.
_WORD = re.compile(rb" (?=[A-Za-z\xc3-\xed])")
_LINE_WITHIN = 100_000

Matrix = Any


@dataclass(frozen=True, kw_only=True)
class ClusterCorpus(Corpus):
    """A corpus whose word ids are in one partition for each worker. Its own file is empty."""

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
        shards = cluster.result(cluster.submit(shards_of, cluster.shared(sources), job.reading, fewest))
        self._shards = [cluster.submit(numbered, shard, job.reading, job.tokenizer) for shard in shards]
        self._count(report)

    def passages(self) -> Passages:
        samples = self._each(sampled, SAMPLED_WORDS / max(int(self.tally.counts.sum()), 1))
        return joined_passages(list(map(self._cluster.result, samples)))

    def frequent_pairs(self, least: int) -> FrequentPairs:
        cluster, words = self._cluster, len(self.tally.words)
        counts = [
            cluster.submit(neighbouring, shard, own, words, self._settings)
            for shard, own in zip(self._shards, self._numbers, strict=True)
        ]
        return FrequentPairs(*cluster.result(cluster.submit(frequent, cluster.summed(counts), least)))

    def join(self, pairs: Round) -> None:
        self._shards = self._each(joined, self._cluster.shared(pairs))
        self._count(silent)

    def corpus(self, selection: Selection, phrases: bytes) -> Corpus:
        cluster, words = self._cluster, len(selection.staying)
        self._shards = [
            cluster.submit(renumbered, shard, selection.rows[own], words)
            for shard, own in zip(self._shards, self._numbers, strict=True)
        ]
        whole = Renumbered(0, 0, np.zeros(words, np.int64))
        lengths = []
        for part in map(cluster.result, self._each(operator.itemgetter(0))):
            whole = Renumbered(*map(operator.add, whole, part))
            lengths.append(part.length)
        corpus = selection.corpus(whole, self._scratch.file(), phrases)
        threads = self._settings.threads or cluster.threads
        return ClusterCorpus(**vars(corpus), cluster=cluster, partitions=self._partitions(lengths), threads=threads)

    def _partitions(self, lengths: list[int]) -> list[Future]:
        """Give every partition slices from all over the text, however few and unequal the shards are."""
        loads = np.zeros(self._cluster.partitions, np.int64)
        size = sum(lengths) // (_SLICES_PER_PARTITION * len(loads)) + 1
        dealt: list[list[Future]] = [[] for _ in loads]
        for shard, length in zip(self._shards, lengths, strict=True):
            for part in slices(length, size):
                dealt[loads.argmin()].append(self._cluster.submit(slice_of, shard, part))
                loads[loads.argmin()] += part.stop - part.start
        return [self._cluster.submit(partition, *own, partition=at) for at, own in enumerate(dealt)]

    def _each(self, work: Callable[..., Any], *arguments: object) -> list[Future]:
        return [self._cluster.submit(work, shard, *arguments) for shard in self._shards]

    def _count(self, report: Report) -> None:
        """Find the whole text's tally, as one machine would have made it, and each shard's words' numbers in that."""
        known: dict[str, int] = {}
        counts = np.zeros(0, np.int64)
        self._numbers: list[Ints] = []
        for tally in map(self._cluster.result, self._each(operator.itemgetter(0))):
            self._numbers.append(np.array([known.setdefault(word, len(known)) for word in tally.words], np.int32))
            counts = np.pad(counts, (0, len(known) - len(counts)))
            counts[self._numbers[-1]] += tally.counts
            report(Progress("Reading", int(counts.sum())))
        self.tally = TokenCounts(list(known), counts)


@dataclass(frozen=True)
class Shard:
    sources: Sequence[Source]
    span: tuple[int, int] | None = None
    """The byte range of its one source, if it is not the whole."""

    def text(self, options: ReadingOptions) -> Iterator[str]:
        if self.span is None:
            yield from read_text(self.sources, options)
            return
        [source], (start, end) = self.sources, self.span
        with source.blamed(), source.raw() as file:
            file.seek(start)
            stream: io.BufferedReader = io.BufferedReader(io.BytesIO(file.read(end - start)))
        with plain_text.decoded(stream, source, options.encoding) as text:
            yield from plain_text.blocks(text, options.paragraphs)


def shards_of(sources: Sequence[Source], options: ReadingOptions, fewest: int) -> list[Shard]:
    """Make shards in input order. Small files are gathered; of large ones, only plain UTF-8 text can be cut."""
    if options.event_columns:
        return [Shard(sources)]
    sizes = [source.stamp[0] if source.stamp else 0 for source in sources]
    size = min(sum(sizes) // fewest + 1, _LARGEST)
    shards = []
    for group in batch_slices(sizes, size):
        # A large file always begins a group.
        first, *others = sources[group]
        if sizes[group.start] > size and options.encoding == "utf-8" and _is_plain_text(first, options):
            shards += [Shard([first], span) for span in pairwise(_cuts(first, sizes[group.start], size, options))]
            shards += [Shard(others)] if others else []
        else:
            shards.append(Shard(sources[group]))
    return shards


def _is_plain_text(source: Source, options: ReadingOptions) -> bool:
    """Whether the source is an uncompressed text file."""
    if source.path is None or format_of(source, options) != "text":
        return False
    with source.open() as stream, source.raw() as file:
        head = stream.peek()
        return file.read(len(head)) == head and b"\0" not in head


def _cuts(source: Source, length: int, size: int, options: ReadingOptions) -> list[int]:
    cuts = {0, length}
    with source.raw() as file:
        for near in range(size, length, size):
            file.seek(near)
            ahead = file.read(_CUT_WITHIN)
            ending = (_PARAGRAPH if options.paragraphs else _LINE).search(ahead)
            if found := ending or (len(ahead) == _CUT_WITHIN and _WORD.search(ahead)):
                cuts.add(near + found.end())
    return sorted(cuts)


class Numbered(NamedTuple):
    """A shard's tokens, in its own numbering."""

    tally: TokenCounts
    ids: Ids


def numbered(shard: Shard, reading: ReadingOptions, tokenizer: Tokenizer) -> Numbered:
    file = io.BytesIO()
    try:
        tally = counting.count_tokens(shard.text(reading), tokenizer, file, 1, silent)
    except InputError as error:
        # Its subclasses do not survive the journey to the driver.
        raise InputError(str(error)) from None
    return Numbered(tally, _ids_in(file))


def sampled(shard: Numbered, share: float) -> Passages:
    return sample_passages(shard.ids, shard.tally.words, int(share * len(shard.ids)))


def joined(shard: Numbered, pairs: Round) -> Numbered:
    file = io.BytesIO(shard.ids.data)
    return Numbered(counting.join_round(shard.tally, file, pairs), _ids_in(file))


def renumbered(shard: Numbered, rows: Ints, words: int) -> tuple[Renumbered, Ids]:
    file = io.BytesIO(shard.ids.data)
    return counting.renumber(file, rows, words), _ids_in(file)


def pair_counts(ids: Ids, words: int, window: int, symmetric: bool, settings: Settings) -> Matrix:
    with Scratch(None) as scratch:
        pairs = count_pairs(as_if_mapped(ids), words, window, symmetric, settings, scratch)
        cells = pairs.cells()
        return sparse.csr_array((cells["count"].copy(), cells["word"].astype(np.int32), pairs.starts), (words, words))


def neighbouring(shard: Numbered, numbers: Ints, words: int, settings: Settings) -> Matrix:
    """How often each word follows another, where the shard's word i is numbers[i] of all the `words`."""
    own = pair_counts(shard.ids, max(len(numbers), 1), 1, False, settings).tocoo()
    return sparse.csr_array((own.data, (numbers[own.row], numbers[own.col])), (words, words))


def frequent(pairs: Matrix, least: int) -> tuple[Ints, Ints, Doubles]:
    cells = pairs.tocoo()
    kept = cells.data >= least
    return cells.row[kept], cells.col[kept], cells.data[kept].astype(np.float64)


def slice_of(shard: tuple[Renumbered, Ids], part: slice) -> Ids:
    """Slice a shard's ids. Each cut moves on to the end of a line, if one is near."""
    ids = shard[1]

    def cut(at: int) -> int:
        ends = np.flatnonzero(ids[max(at - 1, 0) : at + _LINE_WITHIN] == LINE_END)
        return at + int(ends[0]) if at and len(ends) else at

    return ids[cut(part.start) : cut(part.stop)].copy()


def partition(*parts: Ids) -> Ids:
    end = np.array([LINE_END], np.uint32)
    return np.concatenate([*(piece for ids in parts for piece in (ids, end)), end])


def as_if_mapped(array: NDArray[Any]) -> Callable[[], NDArray[Any]]:
    """Make an array aligned and read-only like a mapped file, so that no kernel is compiled again for it."""
    view = np.require(array, requirements="A").view()
    view.flags.writeable = False
    return lambda: view


def _ids_in(file: io.BytesIO) -> Ids:
    return np.frombuffer(file.getvalue(), np.uint32)
