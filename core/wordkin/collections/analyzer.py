"""Turning text into the terms that keyword search matches."""

import functools
import re
import zlib
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import chain, repeat
from typing import NamedTuple

import orjson

from wordkin.collections.word_forms import POSITION, Word, WordForms
from wordkin.text.markup import masked
from wordkin.text.tokenizer import Tokenizer, TokenizerKind

RULES = 3
"""A new number has every collection make its terms again."""

_STRING = re.compile(r"\S+")


class Terms(NamedTuple):
    """A text's terms in order, each with its place."""

    terms: list[str]
    places: list[int]
    length: int
    """In words, not counting stop words."""


class Analyzer:
    def __init__(self, kind: TokenizerKind, language: str) -> None:
        self.tokenizer = Tokenizer(kind=kind, case="lower", language=language)
        forms = WordForms(self.tokenizer)
        self.word, self._cuts = forms.word, forms.cuts
        self.recipe = orjson.dumps(
            {
                "tokenizer": {"kind": kind, "language": language},
                "stemmer": version("PyStemmer"),
                "stop_words": zlib.crc32(" ".join(sorted(forms.stops)).encode()),
                "rules": RULES,
            }
        ).decode()
        """Everything that a text's terms depend on. Terms are made anew when any of it changes."""

    @staticmethod
    def of(tokenizer: Tokenizer) -> "Analyzer":
        return _analyzer(tokenizer.kind, tokenizer.language)

    @staticmethod
    def from_recipe(recipe: str) -> "Analyzer":
        """The present analyzer for a recipe's language. Its terms for plain words are those of earlier rules too."""
        tokenizer = orjson.loads(recipe)["tokenizer"]
        return _analyzer(tokenizer["kind"], tokenizer["language"])

    def words(self, text: str) -> list[Word]:
        return [word for words, _ in map(self._cuts.__getitem__, masked(text).split()) for word in words]

    def located(self, text: str) -> Iterator[tuple[Word, int, int]]:
        """Each word with its start and end."""
        for string in _STRING.finditer(masked(text)):
            words, spans = self._cuts[string[0]]
            for at, (start, end) in enumerate(spans):
                yield words[at], start + (origin := string.start()), end + origin

    def terms(self, texts: Sequence[str]) -> list[Terms]:
        return [
            Terms(
                [term for word in words for term in word.terms],
                [word.fingerprint | at for at, word in zip(_positions(), words, strict=False) for _ in word.terms],
                [word.is_stop for word in words].count(False),
            )
            for words in map(self.words, texts)
        ]


def _positions() -> Iterator[int]:
    """Past a text's first million words, their order is not kept."""
    return chain(range(POSITION), repeat(POSITION))


_analyzer = functools.cache(Analyzer)
