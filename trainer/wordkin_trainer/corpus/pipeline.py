"""From text to a corpus, on one machine or on a cluster: its language, vocabulary, word numbers and passages.

Tokens depend a little on the language, so reading begins with a guess from the text's start. The language is then
settled on passages from all over the text, and only if the guess gave other tokens is the text read again.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Protocol

import numpy as np

from wordkin import Model
from wordkin.folder.manifest import CorpusInfo
from wordkin.support.arrays import Ids, starts_of
from wordkin.support.progress import Progress, Report
from wordkin.text.language import in_language_of, recognise
from wordkin.text.tokenizer import Phrases, Round, Tokenizer
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.counting import (
    ROUNDS,
    FrequentPairs,
    Renumbered,
    Selection,
    TokenCounts,
    count_tokens,
    frequent_pairs,
    join_round,
    renumber,
    strong_pairs,
)
from wordkin_trainer.corpus.word_ids import LINE_END, Corpus, Passages, Scratch, mapped
from wordkin_trainer.settings import Settings

SAMPLED_WORDS = 4_000_000
LONGEST_PASSAGE = 250
"""A longer line is cut into equal parts."""

_RUN = 8_000
# Each passage costs a vector, so fewer words are taken from lines that are shorter than this.
_WORDS_PER_LINE = 20

_START_CHARACTERS = 1_000_000
_MOST_PASSAGES = 5_000


class NumberedText(Protocol):
    """A text whose tokens have been given numbers, wherever it is kept."""

    tokenizer: Tokenizer
    tally: TokenCounts

    def passages(self) -> Passages: ...

    def frequent_pairs(self) -> FrequentPairs: ...

    def join(self, pairs: Round) -> None:
        """Make each pair one token."""

    def renumber(self, selection: Selection) -> Renumbered: ...

    def corpus(self, vocabulary: Vocabulary, info: CorpusInfo, phrases: bytes, rare: list[str]) -> Corpus: ...


def encode(text: NumberedText, settings: Settings, base: Model | None, keep_rare: bool, report: Report) -> Corpus:
    """The phrases of a `base` model are joined first, and its words are kept however rare they are here."""
    rounds = list(base.lexicon.phrases.rounds) if base and base.lexicon.phrases else []
    for pairs in rounds:
        text.join(pairs)
    for _ in range(ROUNDS if settings.phrases and text.tally.words else 0):
        report(Progress("Finding phrases"))
        if pairs := strong_pairs(text.tally, text.frequent_pairs(), settings):
            text.join(pairs)
            rounds.append(pairs)
    selection = Selection.of(text.tally, settings, base.vocabulary if base else None, keep_rare)
    vocabulary, info, rare = selection.outcome(text.renumber(selection))
    return text.corpus(vocabulary, info, Phrases.encode(rounds), rare)


class LocalText:
    """A text in a scratch file on this machine."""

    def __init__(
        self, texts: Iterable[str], tokenizer: Tokenizer, settings: Settings, scratch: Scratch, report: Report
    ) -> None:
        self._file, self._settings, self._scratch = scratch.file(), settings, scratch
        self.tokenizer = tokenizer
        self.tally = count_tokens(texts, tokenizer, self._file, settings.cores, report)

    def passages(self) -> Passages:
        return sample_passages(mapped(self._file, np.uint32), self.tally.words)

    def frequent_pairs(self) -> FrequentPairs:
        return frequent_pairs(self._file, len(self.tally.words), self._settings, self._scratch)

    def join(self, pairs: Round) -> None:
        self.tally = join_round(self.tally, self._file, pairs)

    def renumber(self, selection: Selection) -> Renumbered:
        return renumber(self._file, selection.rows, len(selection.staying))

    def corpus(self, vocabulary: Vocabulary, info: CorpusInfo, phrases: bytes, rare: list[str]) -> Corpus:
        return Corpus(vocabulary, info, self._file, phrases, rare)


def sample_passages(ids: Ids, words: Sequence[str], most: int = SAMPLED_WORDS) -> Passages:
    """Take all of a text, or about `most` words in runs from all over it."""
    ids, most_lines = _runs(ids, most), most // _WORDS_PER_LINE
    if (ends := np.count_nonzero(ids == LINE_END)) > most_lines:
        ids = _runs(ids, max(len(ids) * most_lines // int(ends), _RUN))
    lines = np.diff(np.flatnonzero(ids == LINE_END), prepend=-1, append=len(ids)) - 1
    parts = -(-lines // LONGEST_PASSAGE)
    part = np.arange(parts.sum()) - np.repeat(starts_of(parts)[:-1], parts)
    lengths = (np.repeat(lines, parts) + part) // np.repeat(parts, parts)
    ids, used = ids[ids != LINE_END], np.zeros(len(words), bool)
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


def guessed_from_start(texts: Iterator[str], tokenizer: Tokenizer) -> tuple[Iterator[str], Tokenizer]:
    """Recognise the language from the first texts, and give all the texts back, since a pipe cannot be read twice."""
    if not tokenizer.needs_language:
        return texts, tokenizer
    start, size = [], 0
    for text in texts:
        start.append(text)
        if (size := size + len(text)) >= _START_CHARACTERS:
            break
    return chain(start, texts), tokenizer.in_language(recognise(start))


def settled_on(passages: Passages, tokenizer: Tokenizer) -> Tokenizer:
    chosen = range(0, len(passages), len(passages) // _MOST_PASSAGES + 1)
    return in_language_of(map(passages.text, chosen), tokenizer)
