"""Stop words: the small words that say nothing of a text's subject. Negations are never among them.

Words are in lower case, spelt as the tokenizer gives them. `stop_words.toml` says where each language's come from.
"""

import functools
import tomllib
from importlib import resources

from wordkin.text.folding import folded
from wordkin.text.tokenizer import Tokenizer

_SHARES_LISTS_WITH = {"nb": "no", "nn": "no"}


@functools.cache
def stop_words(language: str) -> frozenset[str]:
    """A language that has no list has none."""
    words = _listed(language, "stop_words")
    if name := _lists(language).get("library"):
        from stop_words import get_stop_words

        entries = map(Tokenizer(language=language).split, get_stop_words(name))
        words |= {tokens[0] for tokens in entries if len(tokens) == 1} - _listed(language, "except")
    return words - negations(language)


@functools.cache
def negations(language: str) -> frozenset[str]:
    """Small words that reverse what is said."""
    return _listed(language, "negations")


def likeliest_languages(words: set[str], least: int = 0) -> list[str]:
    """The languages that have the most small words among some words, if that is at `least` so many.

    Unlike `language.recognise`, this can judge a single sentence.
    """
    fits = {code: len(words & _small_words(code)) for code in sorted(_languages())}
    best = max(least, *fits.values())
    return [code for code, fit in fits.items() if fit == best]


@functools.cache
def _small_words(language: str) -> set[str]:
    """A language's stop words and negations, as they are spelt and as they are typed in a hurry."""
    words = stop_words(language) | {word.replace("'", "") for word in negations(language)}
    return {*words, *map(folded, words)}


def _listed(language: str, name: str) -> frozenset[str]:
    return frozenset(_lists(language).get(name, "").split())


def _lists(language: str) -> dict[str, str]:
    return _languages().get(_SHARES_LISTS_WITH.get(language, language), {})


@functools.cache
def _languages() -> dict[str, dict[str, str]]:
    return tomllib.loads(resources.files("wordkin.text").joinpath("stop_words.toml").read_text("utf-8"))
