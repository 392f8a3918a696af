"""The one pass over the text that numbers and counts its tokens, then joining phrases and choosing the vocabulary."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any, NamedTuple, Self

import numpy as np

from wordkin.errors import InputError
from wordkin.folder.manifest import CorpusInfo
from wordkin.records.plain_text import BLOCK
from wordkin.support.arrays import Doubles, Ids, Ints, slices
from wordkin.support.cores import in_order, in_processes
from wordkin.support.progress import Progress, Report
from wordkin.text.interning import Interner, Strings, encoded_lines
from wordkin.text.tokenizer import JOINER, Round, Tokenizer, keep_strongest
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.cooccurrence import Pairs
from wordkin_trainer.corpus.word_ids import LINE_END, Corpus, shrink
from wordkin_trainer.kernels import kernel
from wordkin_trainer.settings import Settings

# More threads would only queue up blocks for the one that numbers them.
_MOST_THREADS = 4
# Strings and their tokens, counted together.
_MOST_REMEMBERED = 2_000_000
# Characters of hard new strings, over the whole run, that repay starting worker processes.
_WORTH_PROCESSES = 1_500_000
_LONGEST_CARRIED = 100_000

_CELLS_AT_A_TIME = 1 << 22
_keep_strongest: Any = kernel(keep_strongest)

LONGEST_DOCUMENT = 1_000
"""For document counts, a longer line is several documents. Else a corpus on one line would have no IDF."""

_DROPPED = -1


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
        """Learn the new strings on one thread and in order, so that the tokens always get the same numbers."""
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


class FrequentPairs(NamedTuple):
    """The word left[i] is followed by the word right[i] together[i] times."""

    left: Ints
    right: Ints
    together: Doubles


def frequent_pairs(pairs: Pairs, least: int) -> FrequentPairs:
    found = []
    with pairs.file:
        for block in slices(max(pairs.starts[-1], 1), _CELLS_AT_A_TIME):
            cells = pairs.cells()[block]
            kept = np.flatnonzero(cells["count"] >= least)
            left = np.searchsorted(pairs.starts, block.start + kept, "right") - 1
            found.append((left, cells["word"][kept].astype(np.int64), cells["count"][kept].astype(np.float64)))
    return FrequentPairs(*map(np.concatenate, zip(*found, strict=True)))


def strong_pairs(tally: TokenCounts, pairs: FrequentPairs, settings: Settings) -> Round:
    """The pairs whose normalised PMI, ln(p(ab) / (p(a) p(b))) / -ln p(ab), reaches the threshold (Bouma 2009)."""
    left, right, together = pairs
    shares = tally.counts / tally.counts.sum()
    share = together / tally.counts.sum()
    scores = np.log(share / (shares[left] * shares[right])) / -np.log(share)
    best = np.lexsort((right, left, -scores))[: np.count_nonzero(scores >= settings.phrase_threshold)]
    return [(tally.words[a], tally.words[b]) for a, b in zip(left[best], right[best], strict=True)]


def join_round(tally: TokenCounts, file: IO[bytes], pairs: Round) -> TokenCounts:
    """Rewrite the file as `Phrases.join` would its tokens."""
    numbers = {word: number for number, word in enumerate(tally.words)}
    present = sorted(
        (numbers[a], numbers[b], len(pairs) - rank, numbers.setdefault(a + JOINER + b, len(numbers)))
        for rank, (a, b) in enumerate(pairs)
        if a in numbers and b in numbers
    )
    left, right, strength, phrase = np.array(present, np.int64).reshape(-1, 4).T.copy()
    starts = np.searchsorted(left, np.arange(len(numbers) + 1))
    counts = np.pad(tally.counts, (0, len(numbers) - len(tally.counts)))

    def rewrite(ids: Ids) -> tuple[int, int]:
        strengths, joined = np.zeros((2, len(ids)), np.int32)
        _rate(ids, starts, right, strength, phrase, strengths, joined)
        # Stop where no pair spans the gap, so that the next block cannot have changed a choice in this one.
        gaps = np.flatnonzero(strengths[:-1] == 0)
        used = int(gaps[-1]) + 1 if len(gaps) else len(ids)
        _keep_strongest(strengths)
        return used, _join(ids[:used], strengths, joined, counts)

    shrink(file, rewrite)
    return TokenCounts(list(numbers), counts)


@kernel
def _rate(ids: Ints, starts: Ints, right: Ints, strength: Ints, phrase: Ints, strengths: Ints, joined: Ints) -> None:
    """Word w begins the pairs starts[w] to starts[w + 1], which are in the order of their `right` words."""
    for at in range(len(ids) - 1):
        if ids[at] == LINE_END:
            continue
        low, high = starts[ids[at]], starts[ids[at] + 1]
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if right[middle] <= ids[at + 1] else (low, middle)
        if low < high and right[low] == ids[at + 1]:
            strengths[at], joined[at] = strength[low], phrase[low]


@kernel
def _join(ids: Ints, strengths: Ints, joined: Ints, counts: Ints) -> int:
    at = left = 0
    while at < len(ids):
        if strengths[at]:
            counts[ids[at]] -= 1
            counts[ids[at + 1]] -= 1
            counts[joined[at]] += 1
            ids[left] = joined[at]
            at += 2
        else:
            ids[left] = ids[at]
            at += 1
        left += 1
    return left


class Renumbered(NamedTuple):
    """The sizes of a renumbered text. Those of its shards add up to those of the whole."""

    length: int
    documents: int
    document_counts: Ints


@dataclass(frozen=True)
class Selection:
    """The words that are chosen for the vocabulary."""

    tally: TokenCounts
    staying: Ints
    """The numbers of the vocabulary's words, and then those of the rare words if they are kept."""
    size: int
    """The size of the vocabulary."""
    rows: Ints
    """The row that each token number becomes."""

    @classmethod
    def of(cls, tally: TokenCounts, settings: Settings, established: Vocabulary | None, keep_rare: bool) -> Self:
        """A word that is `established` needs to occur only once."""
        eligible = tally.counts >= settings.min_count
        if established:
            for number in np.flatnonzero(~eligible & (tally.counts > 0)):
                eligible[number] = established.find(tally.words[number]) is not None
        kept = np.argsort(-tally.counts * eligible, kind="stable")[: np.count_nonzero(eligible)][: settings.max_words]
        if len(kept) < 2:
            raise InputError(_too_few_words(tally, len(kept), settings.min_count))
        rare = np.setdiff1d(np.arange(len(tally.words)), kept) if keep_rare else kept[:0]
        staying = np.append(kept, rare)
        rows = np.full(len(tally.words), _DROPPED, np.int32)
        rows[staying] = np.arange(len(staying))
        return cls(tally, staying, len(kept), rows)

    def corpus(self, text: Renumbered, file: IO[bytes], phrases: bytes) -> Corpus:
        """Make the corpus of a text that has been renumbered by `rows`."""
        tally, size = self.tally, self.size
        counts = tally.counts[self.staying]
        if text.length == 2 * counts.sum():
            raise InputError(
                "No line of the input has two words of the vocabulary, so there is no context to learn from. "
                "If the text has one word a line, join the lines with --paragraphs; otherwise lower --min-count."
            )
        words = [tally.words[number] for number in self.staying.tolist()]
        info = CorpusInfo(tokens=int(tally.counts.sum()), documents=text.documents, distinct_words=len(tally.words))
        vocabulary = Vocabulary.of(words[:size], counts[:size], text.document_counts[:size])
        return Corpus(vocabulary, info, file, phrases, rare=words[size:])


def renumber(file: IO[bytes], rows: Ints, words: int) -> Renumbered:
    document_counts, last_document = np.zeros((2, words), np.int64)
    documents = in_line = 0

    def rewrite(ids: Ids) -> tuple[int, int]:
        nonlocal documents, in_line
        left, documents, in_line = _renumber(ids, rows, document_counts, last_document, documents, in_line)
        return len(ids), left

    return Renumbered(shrink(file, rewrite), documents, document_counts)


def _too_few_words(tally: TokenCounts, kept: int, min_count: int) -> str:
    if not tally.words:
        return (
            "The input holds no words. Check the files; if they hold ids or long numbers, use --tokenizer whitespace."
        )
    if len(tally.words) == 1:
        return (
            f"The input holds one distinct word, {tally.words[0][:80]!r}, and training needs at least two. "
            "Add more text, or try another --tokenizer."
        )
    return (
        f"Only {kept} of the input's {len(tally.words):,} distinct words occur at least {min_count} times, "
        "and training needs two. Lower --min-count, or add more text."
    )


@kernel
def _renumber(
    ids: Ids, rows: Ints, document_counts: Ints, last_document: Ints, documents: int, in_line: int
) -> tuple[int, int, int]:
    """Turn `ids` into rows in place, dropping rare words and empty lines. Gives the number left, then the
    documents begun and the words so far on the current line, for the next call to go on from."""
    count = 0
    for number in ids:
        if number == LINE_END:
            ids[count] = LINE_END
            count += in_line > 0
            in_line = 0
        elif rows[number] != _DROPPED:
            row = rows[number]
            documents += in_line % LONGEST_DOCUMENT == 0
            document_counts[row] += last_document[row] != documents
            last_document[row] = documents
            ids[count] = row
            count += 1
            in_line += 1
    return count, documents, in_line
