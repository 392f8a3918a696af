"""The one pass over the text: every token is given a number, counted and written down."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO

import numpy as np

from wordkin.arrays import Ids, Ints, slices
from wordkin.cores import in_order, in_processes
from wordkin.progress import Progress, Report
from wordkin.records.plain_text import BLOCK
from wordkin.text.interning import Interner, Strings, encoded_lines
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer.corpus.word_ids import LINE_END

# More threads would only queue up blocks for the one that numbers them.
_MOST_THREADS = 4
# Strings and their tokens, counted together.
_MOST_REMEMBERED = 2_000_000
# Characters of hard new strings, over the whole run, that repay starting worker processes.
_WORTH_PROCESSES = 1_500_000
_LONGEST_CARRIED = 100_000


@dataclass(frozen=True)
class TokenCounts:
    """Every distinct token in order of first appearance, which is the number that it was written as."""

    words: list[str]
    counts: Ints


def count_tokens(
    texts: Iterable[str], tokenizer: Tokenizer, file: IO[bytes], threads: int, report: Report
) -> TokenCounts:
    numbering = _Numbering(tokenizer, threads)

    def look_up(block: str) -> tuple[Interner, Strings]:
        interner = numbering.interner
        return interner, interner.look_up(encoded_lines(tokenizer.scrub_lines(block)))

    def learnt() -> Iterator[tuple[Interner, Strings]]:
        """On one thread and in order, so that the tokens always get the same numbers."""
        for interner, strings in in_order(look_up, _joined(texts), min(threads, _MOST_THREADS)):
            interner.learn(strings)
            numbering.forget_if_full()
            yield interner, strings

    counts = np.zeros(0, np.int64)
    report(Progress("Reading"))
    for ids, more in in_order(_ids_and_counts, learnt(), min(threads, _MOST_THREADS)):
        counts = np.pad(counts, (0, len(numbering.words) - len(counts)))
        counts[: len(more)] += more
        file.write(ids.data)
        report(Progress("Reading", int(counts.sum())))
    file.flush()
    return TokenCounts(list(numbering.words), counts)


def _ids_and_counts(block: tuple[Interner, Strings]) -> tuple[Ids, Ints]:
    interner, strings = block
    terms, starts = interner.terms_of(strings.numbers, strings.starts)
    return np.insert(terms, starts[1:-1], LINE_END), np.bincount(terms)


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


class _Numbering:
    """Gives each distinct token a number, in order of first appearance."""

    def __init__(self, tokenizer: Tokenizer, cores: int) -> None:
        self.words: dict[str, int] = {}
        self.interner = Interner(self._cut)
        self._tokenizer, self._cores = tokenizer, cores
        self._hard_characters = 0

    def forget_if_full(self) -> None:
        if len(self.interner) + len(self.interner.terms.array) > _MOST_REMEMBERED:
            self.interner = Interner(self._cut)

    def _cut(self, strings: list[str]) -> tuple[list[int], list[int]]:
        tokens, sizes = zip(*self._split(strings), strict=True)
        words = self.words
        return [words.setdefault(token, len(words)) for token in chain(*tokens)], list(chain(*sizes))

    def _split(self, strings: list[str]) -> list[tuple[list[str], list[int]]]:
        """Text without spaces hardly repeats a string, and tokenising holds the interpreter lock: share it out."""
        hard = sum(len(string) for string in strings if not (string.isascii() and string.isalpha()))
        self._hard_characters += hard
        if self._cores == 1 or self._hard_characters < _WORTH_PROCESSES or hard < _WORTH_PROCESSES // 30:
            return [self._tokenizer.split_each(strings)]
        shares = (strings[share] for share in slices(len(strings), -(-len(strings) // self._cores)))
        return in_processes(self._tokenizer.split_each, shares, self._cores)
