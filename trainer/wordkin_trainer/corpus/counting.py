"""The one pass over the text: every token is given a number, counted and written down."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np

from wordkin.arrays import Ids, Ints, slices
from wordkin.cores import in_order, in_processes
from wordkin.progress import Progress, Report
from wordkin.records.plain_text import BLOCK
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer.corpus.interning import NEWLINE, Interned, intern_strings
from wordkin_trainer.corpus.word_ids import LINE_END
from wordkin_trainer.kernels.compiling import kernel

# More threads would only queue up blocks for the one that numbers them.
_MOST_THREADS = 4
_REMEMBERED_STRINGS = 500_000
_LONGEST_REMEMBERED = 48
# Bytes of hard new strings, over the whole run, that repay starting worker processes.
_WORTH_PROCESSES = 3_000_000
_LONGEST_CARRIED = 100_000


@dataclass(frozen=True)
class TokenCounts:
    """Every distinct token in order of first appearance, which is the number that it was written as."""

    words: list[str]
    counts: Ints


def count_tokens(
    texts: Iterable[str], tokenizer: Tokenizer, file: IO[bytes], threads: int, report: Report
) -> TokenCounts:
    def prepare(block: str) -> Interned:
        return intern_strings(tokenizer.scrub_lines(block))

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
    return TokenCounts(list(numbering.words), counts)


def _joined(texts: Iterable[str]) -> Iterator[str]:
    """Gather short texts, since a block has a fixed cost. It ends with a line if it can, and else before a tag."""
    gathered, size = [], 0
    for text in texts:
        gathered.append(text)
        size += len(text)
        if size >= BLOCK // 2:
            block = "".join(gathered)
            end = block.rfind("\n", -_LONGEST_CARRIED) + 1 or max(block.rfind("<", -_LONGEST_CARRIED), 0) or size
            yield block[:end]
            gathered, size = [block[end:]], size - end
    yield "".join([*gathered, "\n"])


@kernel
def _expand(order: Ints, ends: Ints, sizes: Ints, table: Ints, ids: Ids, counts: Ints) -> None:
    """Replace each string in `order` by its numbers, table[ends[string] - sizes[string]:ends[string]], and count."""
    written = 0
    for string in order:
        for number in table[ends[string] - sizes[string] : ends[string]]:
            ids[written] = number
            written += 1
            if number != LINE_END:
                counts[number] += 1


class Numbering:
    """Gives each distinct token a number, in order of first appearance."""

    def __init__(self, tokenizer: Tokenizer, cores: int) -> None:
        self.words: dict[str, int] = {}
        self._tokenizer, self._cores = tokenizer, cores
        self._remembered: dict[bytes, bytes] = {}
        self._hard_bytes = 0

    def __call__(self, strings: Sequence[bytes]) -> list[bytes]:
        """The numbers of each string's tokens, packed as uint32."""
        words, remembered = self.words, self._remembered
        if not 0 < len(remembered) < _REMEMBERED_STRINGS:
            remembered.clear()
            remembered[NEWLINE] = array("I", [LINE_END]).tobytes()
        packed = list(map(remembered.get, strings))
        places = [place for place, numbers in enumerate(packed) if numbers is None]
        for place, tokens in zip(places, self._tokens([strings[place] for place in places]), strict=True):
            numbers = packed[place] = array("I", [words.setdefault(token, len(words)) for token in tokens]).tobytes()
            if len(strings[place]) <= _LONGEST_REMEMBERED:
                remembered[strings[place]] = numbers
        return packed  # type: ignore[return-value]  # every None has been filled in

    def _tokens(self, strings: list[bytes]) -> list[list[str]]:
        """Text without spaces hardly repeats a string, and tokenising holds the interpreter lock: share it out."""
        texts = [string.decode() for string in strings]
        hard = sum(len(string) for string in strings if not string.isalpha())
        self._hard_bytes += hard
        if self._cores == 1 or self._hard_bytes < _WORTH_PROCESSES or hard < _WORTH_PROCESSES // 30:
            return self._tokenizer.split_each(texts)
        shares = (texts[share] for share in slices(len(texts), -(-len(texts) // self._cores)))
        return [tokens for share in in_processes(self._tokenizer.split_each, shares, self._cores) for tokens in share]
