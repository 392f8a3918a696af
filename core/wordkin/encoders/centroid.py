"""The encoders that add up a row for each word: the centroid of word vectors, and a learned table."""

import functools
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import get_args

import numpy as np

from wordkin.arrays import Floats, Ints, held_in, unit
from wordkin.encoders.interface import Embeddings, Text, Weighting, Words
from wordkin.encoders.sums import Embedder
from wordkin.encoders.tables import CentroidTable, StemTable, WordTable
from wordkin.encoders.tuned import Tuned
from wordkin.errors import InputError, require_one_of
from wordkin.text.phrases import JOINER
from wordkin.words.hashing import keys_of
from wordkin.words.lexicon import Lexicon

TRUSTED_TOKENS = 100_000
"""Vectors trained on less text than this are mostly noise."""
COMMON_WORDS = 30_000
"""Further down a large vocabulary, many words are slips."""

# A real word falls into pieces of about so many letters or more, and a jumble into shorter ones.
_TELLING_PIECE = 3
_CHARACTERS_AT_ONCE = 1_000_000
_AFTER_SPACE = re.compile(r"(?<=\s)\S+")


class CentroidEncoder:
    tuned: Tuned | None = None

    def __init__(self, model_id: str, lexicon: Lexicon) -> None:
        self.id, self.dim, self.tokenizer, self._lexicon = model_id, lexicon.vectors.dim, lexicon.tokenizer, lexicon
        self.word_units = lexicon.vectors.units
        self.is_pretrained = lexicon.pieces is not None
        self.trust: float = 1 if self.is_pretrained else min(1, lexicon.corpus.tokens / TRUSTED_TOKENS) ** 0.5
        formulas = (one for one in get_args(Weighting) if one != "learned")
        self._centroids = {one: Embedder(CentroidTable(lexicon, one)) for one in formulas}

    def embed(self, texts: Sequence[Text], weighting: Weighting | None = None) -> Embeddings:
        require_one_of(Weighting, weighting=(weighting := weighting or "sif"))
        if weighting == "learned":
            raise InputError(
                "This model has no learned text vectors. Leave out the weighting, or make a model that has them: "
                "wordkin train TEXT --from MODEL --out NEW",
                "weighting",
            )
        cut = functools.partial(tokens_of, self._lexicon)
        return self._centroids[weighting].embed(texts, cut, joins_phrases=bool(self._lexicon.phrases))

    def only_guesses(self, text: str) -> bool:
        return False

    def knows(self, word: str) -> bool:
        if self._lexicon.token_rows([word])[0] >= 0:
            return True
        if (pieces := self._lexicon.pieces) is None:
            return False
        _, [count], [is_spelt] = pieces.splitter.split_words([word])
        return bool(is_spelt and (count == 1 or len(word) >= _TELLING_PIECE * count))

    def is_real_word(self, word: str) -> bool:
        if 0 <= self.word_rows([word])[0] < COMMON_WORDS:
            return True
        if (pieces := self._lexicon.pieces) is None:
            return False
        _, [count], [is_spelt] = pieces.splitter.split_words([word])
        return bool(is_spelt and count == 1)

    def accented(self, word: str) -> str | None:
        return self._lexicon.vocabulary.accented(word)

    def word_rows(self, words: Sequence[str]) -> Ints:
        rows = self._lexicon.token_rows(words)
        # A cased model may know only Paris.
        if self.tokenizer.case == "keep" and len(others := np.flatnonzero(rows < 0)):
            rows[others] = self._lexicon.token_rows([words[at].capitalize() for at in others.tolist()])
        return rows

    def word_directions(self, words: Sequence[str]) -> Floats:
        rows = self.word_rows(words)
        directions = self.word_units.take(rows, axis=0)
        directions[rows < 0] = 0
        return directions


class LearnedEncoder(CentroidEncoder):
    """Its default is Σ (1 + ln count) · row over a text's terms, from a learned table."""

    def __init__(self, model_id: str, table: StemTable | WordTable) -> None:
        super().__init__(model_id, table.lexicon)
        self.table = table
        self._embedder = Embedder(table)

    def embed(self, texts: Sequence[Text], weighting: Weighting | None = None) -> Embeddings:
        if weighting not in (None, "learned"):
            return super().embed(texts, weighting)
        embedded = self._embedder.embed(texts, self._words_and_pairs, joins_phrases=False)
        if not self._lexicon.phrases:
            return embedded
        return replace(embedded, unknown_words=list(map(self._outside_phrases, texts, embedded.unknown_words)))

    def only_guesses(self, text: str) -> bool:
        if isinstance(self.table, WordTable) or self._lexicon.speller:
            return False
        return bool((self.table.places(self.table.terms(list(set(self._words(text))))) < 0).all())

    def knows(self, word: str) -> bool:
        return bool(self.table.places(self.table.terms([word]))[0] >= 0) or super().knows(word)

    def is_real_word(self, word: str) -> bool:
        was_tuned = self.tuned is not None and held_in(self.tuned.terms, keys_of(self.table.terms([word])))[0]
        return bool(was_tuned) or super().is_real_word(word)

    def word_rows(self, words: Sequence[str]) -> Ints:
        return self.table.places(words) if isinstance(self.table, WordTable) else super().word_rows(words)

    def word_directions(self, words: Sequence[str]) -> Floats:
        return unit(self.table.rows(words)) if isinstance(self.table, WordTable) else super().word_directions(words)

    def bags(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """Each text's terms with their weights. Its embedding is the direction of Σ weight · `rows`."""
        counted = (Counter(self.table.terms(list(self._words_and_pairs(text)))) for text in texts)
        return [{term: 1 + math.log(count) for term, count in counts.items()} for counts in counted]

    def rows(self, terms: Sequence[str]) -> Floats:
        return self.table.rows(terms)

    def _words_and_pairs(self, text: Text) -> Iterator[str]:
        return self.table.pairs.among(self._words(text)) if self.table.pairs else self._words(text)

    def _words(self, text: Text) -> Iterator[str]:
        """The tables were learned from single words, so phrases are not joined, and ready-made ones are taken apart."""
        if isinstance(text, str):
            return chain.from_iterable(token_runs(self._lexicon, text))
        tokens = tokens_of(self._lexicon, text)
        return (word for token in tokens for word in self._phrase_words.get(token, [token]))

    @functools.cached_property
    def _phrase_words(self) -> dict[str, list[str]]:
        words: dict[str, list[str]] = {}
        for left, right in chain.from_iterable(self._lexicon.phrases.rounds if self._lexicon.phrases else []):
            words[left + JOINER + right] = words.get(left, [left]) + words.get(right, [right])
        return words

    @functools.cached_property
    def _in_phrases(self) -> set[str]:
        rounds = self._lexicon.phrases.rounds if self._lexicon.phrases else []
        return {token for pairs in rounds for pair in pairs for token in pair}

    def _outside_phrases(self, text: Text, unlisted: Words) -> Words:
        """The vocabulary may list "los_angeles" and not "angeles", which is then not unknown in that phrase."""
        if self._in_phrases.isdisjoint(unlisted):
            return unlisted
        return tuple(filter(set(tokens_of(self._lexicon, text)).__contains__, unlisted))


def tokens_of(lexicon: Lexicon, text: Text) -> Iterator[str]:
    """A string's tokens with its phrases joined, or else the ready-made ones."""
    if isinstance(text, str):
        return chain.from_iterable(map(lexicon.with_phrases, token_runs(lexicon, text)))
    return _spelt(lexicon, text)


def _spelt(lexicon: Lexicon, tokens: Sequence[str]) -> Iterator[str]:
    """Ready-made tokens in the model's spelling, neither cut nor joined. Marks and the like are left out."""
    for token in tokens:
        if lexicon.vocabulary.find(token) is not None:
            yield token
        elif lexicon.tokenizer.split(token):
            yield JOINER.join(lexicon.tokenizer.normalize(token).split())


def token_runs(lexicon: Lexicon, text: str) -> Iterator[list[str]]:
    """A text's tokens. Those of a long one come in several runs, which never end within a phrase."""
    text, start, split = lexicon.tokenizer.scrub(text), 0, lexicon.tokenizer.split
    if len(text) <= _CHARACTERS_AT_ONCE:
        yield split(text)
        return
    rounds = lexicon.phrases.rounds if lexicon.phrases else []
    seams = {_seam(left, right) for pairs in rounds for left, right in pairs}
    while len(text) - start > _CHARACTERS_AT_ONCE:
        strings = _AFTER_SPACE.finditer(text, start + _CHARACTERS_AT_ONCE)
        worded = ((string.start(), tokens) for string in strings if (tokens := split(string[0])))
        cuts = (at for (_, left), (at, right) in pairwise(worded) if _seam(left[-1], right[0]) not in seams)
        end = next(cuts, len(text))
        yield split(text[start:end])
        start = end
    yield split(text[start:])


def _seam(left: str, right: str) -> tuple[str, str]:
    """The two words that would meet if these tokens or phrases were joined."""
    return left.rpartition(JOINER)[2], right.partition(JOINER)[0]
