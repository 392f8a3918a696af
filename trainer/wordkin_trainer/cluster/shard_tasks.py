"""What workers do with their shards of the text: number its tokens, join its phrases, and renumber it."""

from typing import IO, Any, NamedTuple

import numpy as np
from scipy import sparse

from wordkin.arrays import Doubles, Ids, Ints
from wordkin.errors import InputError
from wordkin.progress import silent
from wordkin.records.options import ReadingOptions
from wordkin.text.phrases import Round
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer.cluster.shards import Shard
from wordkin_trainer.corpus.collocations import join_round
from wordkin_trainer.corpus.cooccurrence import count_pairs
from wordkin_trainer.corpus.counting import TokenCounts, count_tokens
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.corpus.sampling import sample_passages
from wordkin_trainer.corpus.scratch import Scratch
from wordkin_trainer.corpus.selection import Renumbered, renumber
from wordkin_trainer.corpus.word_ids import LINE_END
from wordkin_trainer.settings import Settings

Matrix = Any

_LINE_WITHIN = 100_000


class Numbered(NamedTuple):
    """A shard's tokens, in its own numbering."""

    tally: TokenCounts
    ids: Ids


def numbered(shard: Shard, reading: ReadingOptions, tokenizer: Tokenizer) -> Numbered:
    with Scratch(None) as scratch:
        try:
            tally = count_tokens(shard.text(reading), tokenizer, file := scratch.file(), 1, silent)
        except InputError as error:
            # Its subclasses do not survive the journey to the driver.
            raise InputError(str(error)) from None
        return Numbered(tally, _read(file))


def sampled(shard: Numbered, share: float) -> Passages:
    return sample_passages(shard.ids, shard.tally.words, int(share * len(shard.ids)))


def joined(shard: Numbered, pairs: Round) -> Numbered:
    with Scratch(None) as scratch:
        return Numbered(join_round(shard.tally, file := _written(shard.ids, scratch), pairs), _read(file))


def renumbered(shard: Numbered, rows: Ints, words: int) -> tuple[Renumbered, Ids]:
    with Scratch(None) as scratch:
        return renumber(file := _written(shard.ids, scratch), rows, words), _read(file)


def pair_counts(ids: Ids, words: int, window: int, symmetric: bool, settings: Settings) -> Matrix:
    with Scratch(None) as scratch:
        pairs = count_pairs(_written(ids, scratch), words, window, symmetric, settings, scratch)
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


def slice_of(shard: tuple[Renumbered, Ids], start: int, end: int) -> Ids:
    """Slice a shard's ids. Each cut moves on to the end of a line, if one is near."""
    ids = shard[1]

    def cut(at: int) -> int:
        ends = np.flatnonzero(ids[max(at - 1, 0) : at + _LINE_WITHIN] == LINE_END)
        return at + int(ends[0]) if at and len(ends) else at

    return ids[cut(start) : cut(end)].copy()


def partition(*slices: Ids) -> Ids:
    end = np.array([LINE_END], np.uint32)
    return np.concatenate([*(part for ids in slices for part in (ids, end)), end])


def _written(ids: Ids, scratch: Scratch) -> IO[bytes]:
    (file := scratch.file()).write(ids.data)
    file.flush()
    return file


def _read(file: IO[bytes]) -> Ids:
    file.seek(0)
    return np.frombuffer(file.read(), np.uint32)
