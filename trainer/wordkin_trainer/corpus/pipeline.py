"""From text to a corpus, on one machine or on a cluster: its language, vocabulary, word numbers and passages.

Tokens depend a little on the language, so reading begins with a guess from the text's start. The language is then
settled on passages from all over the text, and only if the guess gave other tokens is the text read again.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Protocol

import numpy as np

from wordkin import Model
from wordkin.support.arrays import Ids, starts_of
from wordkin.support.progress import Progress, Report
from wordkin.text.language import in_language_of, recognise
from wordkin.text.tokenizer import Phrases, Round, Tokenizer
from wordkin_trainer.corpus import counting
from wordkin_trainer.corpus.cooccurrence import count_pairs
from wordkin_trainer.corpus.counting import FrequentPairs, Selection, TokenCounts
from wordkin_trainer.corpus.word_ids import LINE_END, Corpus, Passages, Scratch, mapped
from wordkin_trainer.settings import Settings

SAMPLED_WORDS = 4_000_000
LONGEST_PASSAGE = 250
"""A longer line is cut into equal parts."""

_ROUNDS = 2
"""Each round of finding phrases can double their length."""
_FEWEST_SIGHTINGS = 5

_RUN = 8_000
# Each passage costs a vector, so fewer words are taken from lines that are shorter than this.
_WORDS_PER_LINE = 20

_START_CHARACTERS = 1_000_000
_MOST_PASSAGES = 5_000
_FIRST_LINES = 5
_FIRST_CHARACTERS = 2_000


class NumberedText(Protocol):
    """A text whose tokens have been given numbers, wherever it is kept."""

    tokenizer: Tokenizer
    tally: TokenCounts

    def passages(self) -> Passages: ...

    def frequent_pairs(self, least: int) -> FrequentPairs: ...

    def join(self, pairs: Round) -> None:
        """Make each pair one token."""

    def corpus(self, selection: Selection, phrases: bytes) -> Corpus:
        """Turn the tokens' numbers into rows of the chosen vocabulary."""


def encode(text: NumberedText, settings: Settings, base: Model | None, keep_rare: bool, report: Report) -> Corpus:
    """Join phrases and choose the vocabulary. A `base` model's phrases come first, and its words are always kept."""
    rounds = list(base.lexicon.phrases.rounds) if base and base.lexicon.phrases else []
    for pairs in rounds:
        text.join(pairs)
    for _ in range(_ROUNDS if settings.phrases and text.tally.words else 0):
        report(Progress("Finding phrases"))
        frequent = text.frequent_pairs(max(settings.min_count, _FEWEST_SIGHTINGS))
        if pairs := counting.strong_pairs(text.tally, frequent, settings):
            text.join(pairs)
            rounds.append(pairs)
    selection = Selection.of(text.tally, settings, base.vocabulary if base else None, keep_rare)
    return text.corpus(selection, Phrases.encode(rounds))


class LocalText:
    """A text in a scratch file on this machine."""

    def __init__(
        self, texts: Iterable[str], tokenizer: Tokenizer, settings: Settings, scratch: Scratch, report: Report
    ) -> None:
        self._settings, self._scratch = settings, scratch
        self._file = scratch.file()
        self._first_lines: list[str] = []
        texts, self.tokenizer = _guessed_from_start(map(self._noted, texts), tokenizer)
        self.tally = counting.count_tokens(texts, self.tokenizer, self._file, settings.cores, report)

    def passages(self) -> Passages:
        return sample_passages(self._ids(), self.tally.words)

    def frequent_pairs(self, least: int) -> FrequentPairs:
        pairs = count_pairs(self._ids, len(self.tally.words), 1, False, self._settings, self._scratch)
        return counting.frequent_pairs(pairs, least)

    def join(self, pairs: Round) -> None:
        self.tally = counting.join_round(self.tally, self._file, pairs)

    def corpus(self, selection: Selection, phrases: bytes) -> Corpus:
        renumbered = counting.renumber(self._file, selection.rows, len(selection.staying))
        return replace(selection.corpus(renumbered, self._file, phrases), first_lines=self._first_lines)

    def _ids(self) -> Ids:
        return mapped(self._file, np.uint32)

    def _noted(self, text: str) -> str:
        if wanted := _FIRST_LINES - len(self._first_lines):
            filled = (line[:_FIRST_CHARACTERS] for line in text.split("\n") if any(map(str.isalnum, line)))
            self._first_lines += islice(filled, wanted)
        return text


def sample_passages(ids: Ids, words: Sequence[str], most: int = SAMPLED_WORDS) -> Passages:
    """Take all of a text, or about `most` words in runs from all over it."""
    ids = _runs(ids, most)
    most_lines = most // _WORDS_PER_LINE
    if (ends := np.count_nonzero(ids == LINE_END)) > most_lines:
        ids = _runs(ids, max(len(ids) * most_lines // int(ends), _RUN))
    lines = np.diff(np.flatnonzero(ids == LINE_END), prepend=-1, append=len(ids)) - 1
    parts = -(-lines // LONGEST_PASSAGE)
    part = np.arange(parts.sum()) - np.repeat(starts_of(parts)[:-1], parts)
    lengths = (np.repeat(lines, parts) + part) // np.repeat(parts, parts)
    ids = ids[ids != LINE_END]
    used = np.zeros(len(words), bool)
    used[ids] = True
    places = np.cumsum(used, dtype=np.uint32) - np.uint32(1)
    return Passages([words[number] for number in np.flatnonzero(used).tolist()], places[ids], starts_of(lengths))


def _runs(ids: Ids, most: int) -> Ids:
    if len(ids) <= most:
        return ids
    firsts = np.linspace(0, max(len(ids) - _RUN, 0), most // _RUN + 1).astype(np.int64)
    return np.concatenate([np.append(ids[first : first + _RUN], np.uint32(LINE_END)) for first in firsts])


def joined_passages(samples: Sequence[Passages]) -> Passages:
    places: dict[str, int] = {}
    ids = [
        np.array([places.setdefault(word, len(places)) for word in sample.words], np.uint32)[sample.ids]
        for sample in samples
    ]
    return Passages(list(places), np.concatenate(ids), starts_of(np.concatenate([one.lengths for one in samples])))


def _guessed_from_start(texts: Iterator[str], tokenizer: Tokenizer) -> tuple[Iterator[str], Tokenizer]:
    """Recognise the language from the first texts, and give all the texts back, since a pipe cannot be read twice."""
    if not tokenizer.needs_language:
        return texts, tokenizer
    start, size = [], 0
    for text in texts:
        start.append(text)
        size += len(text)
        if size >= _START_CHARACTERS:
            break
    return chain(start, texts), tokenizer.in_language(recognise(start))


def settled_on(passages: Passages, tokenizer: Tokenizer) -> Tokenizer:
    """The tokenizer for the language of the passages."""
    chosen = range(0, len(passages), len(passages) // _MOST_PASSAGES + 1)
    return in_language_of(map(passages.text, chosen), tokenizer)
