"""Turning text into the terms that keyword search matches."""

import functools
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import chain
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from wordkin.text.stems import stems_of
from wordkin.text.tokenizer import Tokenizer

# Stored terms depend on this list: change `Analyzer.rules` with it.
_ENGLISH = """
    a an the this that these those each every either neither some any all both few more most other such own same no
    i me my mine myself we our ours ourselves you your yours yourself yourselves he him his himself she her hers herself
    it its itself they them their theirs themselves
    what which who whom whose when where why how there here
    am is are was were be been being have has had having do does did doing
    can could shall should will would might must
    and or but nor so if then than because as while until although though whether
    of in on at to for from by with about into onto upon over under above below between through during before after
    against up down out off
    not only very too also just again once further now
    i'm i've i'd i'll you're you've you'd you'll he's she's it's we're we've we'll they're they've that's there's what's
    isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't can't cannot couldn't shouldn't won't
    wouldn't
"""
STOP_WORDS = {"en": frozenset(_ENGLISH.split())}

# Keeps the stop word "will" apart from the stem of "willing".
_STOP_MARK = "§"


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
        """Map each word that is not a stop word to its stem."""
        language = self.tokenizer.language
        content = list(set(words) - STOP_WORDS.get(language, frozenset()))
        return dict(zip(content, stems_of(content, language), strict=True))

    def terms(self, texts: Sequence[str]) -> list[Terms]:
        split = [self.words(text) for text in texts]
        distinct = set(chain.from_iterable(split))
        stems = self.stems(distinct)
        stops = {word: _STOP_MARK + word for word in distinct - stems.keys()}
        return [
            Terms(list(filter(None, map(stems.get, words))), list(filter(None, map(stops.get, words))))
            for words in split
        ]
