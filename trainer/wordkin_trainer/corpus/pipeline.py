"""From text to a corpus, on one machine or on a cluster: count the tokens, join the phrases, choose the vocabulary."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np

from wordkin import Model
from wordkin.folder.manifest import CorpusInfo
from wordkin.progress import Progress, Report
from wordkin.text.phrases import Phrases, Round
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.collocations import ROUNDS, FrequentPairs, frequent_pairs, join_round, strong_pairs
from wordkin_trainer.corpus.counting import TokenCounts, count_tokens
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.corpus.sampling import sample_passages
from wordkin_trainer.corpus.scratch import Scratch, mapped
from wordkin_trainer.corpus.selection import Renumbered, Selection, renumber
from wordkin_trainer.corpus.word_ids import Corpus
from wordkin_trainer.settings import Settings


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
