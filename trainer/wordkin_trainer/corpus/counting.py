"""The one pass over the text: every token is given a number, counted and written down."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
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
from wordkin_trainer.kernels.simd import keep_rolled

# More threads would only queue up blocks for the one that numbers them.
_MOST_THREADS = 4
# Strings and their tokens, counted together.
_MOST_REMEMBERED = 1_000_000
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
        firsts, ends, numbers = numbering(strings.distinct)
        ids = np.empty((ends - firsts).take(strings.order).sum(), np.uint32)
        counts = np.pad(counts, (0, len(numbering.words) - len(counts)))
        _expand(strings.order, firsts, ends, numbers, ids, counts)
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
def _expand(order: Ints, firsts: Ints, ends: Ints, numbers: Ids, ids: Ids, counts: Ints) -> None:
    """Replace each string in `order` by numbers[firsts[string]:ends[string]], and count those."""
    written = 0
    for string in order:
        for number in numbers[firsts[string] : ends[string]]:
            keep_rolled()
            ids[written] = number
            written += 1
            if number != LINE_END:
                counts[number] += 1


class Numbering:
    """Gives each distinct token a number, in order of first appearance."""

    def __init__(self, tokenizer: Tokenizer, cores: int) -> None:
        self.words: dict[str, int] = {}
        self._tokenizer, self._cores = tokenizer, cores
        self._hard_bytes = 0
        self._forget_strings()

    def __call__(self, strings: Sequence[bytes]) -> tuple[Ints, Ints, Ids]:
        """Gives `firsts`, `ends` and `numbers`: the tokens of string i are numbers[firsts[i]:ends[i]]."""
        if len(self._bounds) + len(self._numbers) > _MOST_REMEMBERED:
            self._forget_strings()
        places = np.fromiter(map(self._places.get, strings, repeat(-1)), np.int64, len(strings))
        unseen = np.flatnonzero(places < 0)
        places[unseen] = np.arange(len(unseen)) + len(self._bounds) - 1
        self._remember([strings[at] for at in unseen.tolist()])
        return self._bounds[places], self._bounds[places + 1], self._numbers

    def _forget_strings(self) -> None:
        self._places, self._bounds, self._numbers = {NEWLINE: 0}, np.arange(2), np.array([LINE_END], np.uint32)

    def _remember(self, strings: list[bytes]) -> None:
        words, tokens = self.words, self._tokens(strings)
        numbered = enumerate(strings, len(self._bounds) - 1)
        self._places |= {string: place for place, string in numbered if len(string) <= _LONGEST_REMEMBERED}
        sizes = np.fromiter(map(len, tokens), np.int64, len(tokens))
        self._bounds = np.append(self._bounds, len(self._numbers) + np.cumsum(sizes))
        numbers = [words.setdefault(token, len(words)) for token in chain.from_iterable(tokens)]
        self._numbers = np.append(self._numbers, np.array(numbers, np.uint32))

    def _tokens(self, strings: list[bytes]) -> list[list[str]]:
        """Text without spaces hardly repeats a string, and tokenising holds the interpreter lock: share it out."""
        texts = [string.decode() for string in strings]
        hard = sum(len(string) for string in strings if not string.isalpha())
        self._hard_bytes += hard
        if self._cores == 1 or self._hard_bytes < _WORTH_PROCESSES or hard < _WORTH_PROCESSES // 30:
            return self._tokenizer.split_each(texts)
        shares = (texts[share] for share in slices(len(texts), -(-len(texts) // self._cores)))
        return [tokens for share in in_processes(self._tokenizer.split_each, shares, self._cores) for tokens in share]
