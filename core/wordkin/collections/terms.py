"""Text to the terms that keyword search matches."""

import functools
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import chain
from typing import Literal, NamedTuple

import Stemmer
from pydantic import BaseModel, ConfigDict

from wordkin.collections.stop_words import STOP_WORDS
from wordkin.tokenizer import Tokenizer

# Keeps the stop word "will" apart from the stem of "willing".
_STOP_MARK = "§"
_STEMMED_AS = {"nb": "no", "nn": "no"}


class Terms(NamedTuple):
    """Both lists are in the text's order. Stop words count only in a query that has nothing else."""

    content: list[str]
    stops: list[str]


class Analyzer(BaseModel):
    """Everything that a text's terms depend on. Terms are made anew when any of it changes."""

    model_config = ConfigDict(frozen=True)

    tokenizer: Tokenizer
    stemmer: str
    rules: Literal[1] = 1

    @staticmethod
    @functools.cache
    def of(tokenizer: Tokenizer) -> "Analyzer":
        return Analyzer(tokenizer=tokenizer.model_copy(update={"case": "lower"}), stemmer=version("PyStemmer"))

    @staticmethod
    @functools.cache
    def from_recipe(recipe: str) -> "Analyzer":
        return Analyzer.model_validate_json(recipe)

    @functools.cached_property
    def recipe(self) -> str:
        return self.model_dump_json()

    def words(self, text: str) -> list[str]:
        """Training drops addresses and long numbers, but people do search their own documents for them."""
        if self.tokenizer.kind == "words":
            text = self.tokenizer.lower(text).replace("@", " ").replace("/", " ").replace("www.", "www ")
        return self.tokenizer.split(text)

    def stems(self, words: Iterable[str]) -> dict[str, str]:
        """The term of each word that is not a stop word."""
        language = self.tokenizer.language
        content = list(set(words) - STOP_WORDS.get(language, frozenset()))
        try:
            # One for each call: a stemmer cannot be shared between threads.
            stemmer = Stemmer.Stemmer(_STEMMED_AS.get(language, language), 0)
        except KeyError:
            return {word: word for word in content}
        return {word: stem or word for word, stem in zip(content, stemmer.stemWords(content), strict=True)}

    def terms(self, texts: Sequence[str]) -> list[Terms]:
        split = [self.words(text) for text in texts]
        distinct = set(chain.from_iterable(split))
        stems = self.stems(distinct)
        stops = {word: _STOP_MARK + word for word in distinct - stems.keys()}
        return [
            Terms(list(filter(None, map(stems.get, words))), list(filter(None, map(stops.get, words))))
            for words in split
        ]
