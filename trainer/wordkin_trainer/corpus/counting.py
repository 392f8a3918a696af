"""The one pass over the text: every token is given a number, counted and written down."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Ints
from wordkin.progress import Progress, Report
from wordkin.records.plain_text import BLOCK
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer.corpus.interning import Interned, intern_strings
from wordkin_trainer.corpus.numbering import Numbering
from wordkin_trainer.corpus.word_ids import LINE_END
from wordkin_trainer.kernels.compiling import kernel
from wordkin_trainer.kernels.threads import in_order

# More would only queue up blocks for the thread that numbers them.
_MOST_THREADS = 4


@dataclass(frozen=True)
class Tally:
    """Every distinct token in order of first appearance, which is the number that it was written as."""

    words: list[str]
    counts: Ints


def count_tokens(texts: Iterable[str], tokenizer: Tokenizer, file: IO[bytes], threads: int, report: Report) -> Tally:
    def prepare(block: str) -> Interned:
        return intern_strings(tokenizer.drop_long_numbers(block))

    numbering = Numbering(tokenizer, threads)
    counts = np.zeros(0, np.int64)
    report(Progress("Reading"))
    for strings in in_order(prepare, _joined(texts), min(threads, _MOST_THREADS)):
        encoded = numbering(strings.distinct)
        table = np.frombuffer(b"".join(encoded), np.uint32)
        sizes = np.fromiter(map(len, encoded), np.int64, len(encoded)) // table.itemsize
        ids = np.empty(sizes[strings.order].sum(), np.uint32)
        counts = np.pad(counts, (0, len(numbering.words) - len(counts)))
        _expand(strings.order, np.cumsum(sizes), sizes, table, ids, counts)
        file.write(ids.data)
        report(Progress("Reading", int(counts.sum())))
    file.flush()
    return Tally(list(numbering.words), counts)


def _joined(texts: Iterable[str]) -> Iterator[str]:
    """Gather short texts, since a block has a fixed cost."""
    gathered, size = [], 0
    for text in texts:
        gathered.append(text)
        size += len(text)
        if size >= BLOCK // 2:
            yield "".join(gathered)
            gathered, size = [], 0
    yield "".join([*gathered, "\n"])


@kernel
def _expand(order: Ints, ends: Ints, sizes: Ints, table: Ints, ids: NDArray[np.uint32], counts: Ints) -> None:
    """Replace each string in `order` by its numbers, table[ends[string] - sizes[string]:ends[string]], and count."""
    written = 0
    for string in order:
        for number in table[ends[string] - sizes[string] : ends[string]]:
            ids[written] = number
            written += 1
            if number != LINE_END:
                counts[number] += 1
