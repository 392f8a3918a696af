"""A text's vector from a learned table: Σ (1 + ln count) · row over its terms, scaled to length 1."""

import functools
from collections.abc import Iterator, Sequence
from itertools import chain

from wordkin.arrays import Floats, unit
from wordkin.encoders.centroid import CentroidEncoder, token_runs, tokens_of
from wordkin.encoders.interface import Embeddings, Text, Weighting, Words
from wordkin.encoders.tables import StemTable, WordTable
from wordkin.text.phrases import JOINER


class LearnedEncoder(CentroidEncoder):
    def __init__(self, model_id: str, table: StemTable | WordTable) -> None:
        super().__init__(model_id, table.lexicon)
        self.table = table

    def embed(self, texts: Sequence[Text], weighting: Weighting | None = None) -> Embeddings:
        if weighting not in (None, "learned"):
            return super().embed(texts, weighting)
        embedded = self._embedder.embed(texts, self.table, self._words, joins_phrases=False)
        if self._lexicon.phrases:
            embedded.unknown_words[:] = map(self._outside_phrases, texts, embedded.unknown_words)
        return embedded

    def only_guesses(self, text: str) -> bool:
        if isinstance(self.table, WordTable) or self._lexicon.speller:
            return False
        return bool((self.table.places(self.table.terms(list(set(self._words(text))))) < 0).all())

    def word_directions(self, words: Sequence[str]) -> Floats:
        return unit(self.table.rows(words)) if isinstance(self.table, WordTable) else super().word_directions(words)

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
