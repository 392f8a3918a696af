"""Recognising a text's language, and each language's stop words.

Stop words are the small words that say nothing of a text's subject. Negations are never among them.
They are in lower case, spelt as the tokenizer gives them. `stop_words.toml` says where each language's come from.
"""

import functools
import logging
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib import resources

from wordkin.text.folding import TREATED_AS, folded
from wordkin.text.markup import without_markup
from wordkin.text.tokenizer import Tokenizer

_log = logging.getLogger(__name__)

_EXCERPT_CHARACTERS = 400
_FEWEST_BYTES = 100
_VOTERS = 64
_RENAMED = {"iw": "he"}


def recognise(texts: Iterable[str]) -> str | None:
    """The code of the language that most of the text is in, or None if there is too little text or no majority."""
    import gcld3

    identifier = gcld3.NNetLanguageIdentifier(0, 4 * _EXCERPT_CHARACTERS)
    tokenizer = Tokenizer(case="keep")
    votes, words = Counter[str | None](), ""
    for excerpt in _evenly_spaced(_excerpts(texts)):
        # An excerpt that is mostly links and numbers votes together with the next.
        words += "".join(f"{token} " for token in tokenizer.tokenize(excerpt) if not any(map(str.isdigit, token)))
        if len(words.encode()) >= _FEWEST_BYTES:
            found = identifier.FindLanguage(words)
            # A code such as ru-Latn is of a language in a script that its stemmer does not know.
            votes[found.language if found.is_reliable and "-" not in found.language else None] += len(words)
            words = ""
    for language, count in votes.most_common(1):
        if language and 2 * count > votes.total():
            return _RENAMED.get(language, language)
    return None


def in_language_of(texts: Iterable[str], tokenizer: Tokenizer) -> Tokenizer:
    """Give the tokenizer the language of these texts, unless its own was chosen, and log which it got."""
    if not tokenizer.needs_language:
        return tokenizer
    language = recognise(texts)
    if language:
        _log.info("Recognised the language as %s. To name another, add --language.", language)
    else:
        _log.info("No one language was recognised, so the rules for English apply. To name one, add --language.")
    return tokenizer.in_language(language)


def _excerpts(texts: Iterable[str]) -> Iterator[str]:
    """Join short texts and cut long ones, so that every stretch of text has the same say."""
    begun = ""
    for text in texts:
        text = f"{begun}\n{without_markup(text)}"
        whole = len(text) - len(text) % _EXCERPT_CHARACTERS
        yield from (text[start : start + _EXCERPT_CHARACTERS] for start in range(0, whole, _EXCERPT_CHARACTERS))
        begun = text[whole:]
    yield begun


def _evenly_spaced(excerpts: Iterable[str]) -> list[str]:
    """Keep up to twice `_VOTERS` of a stream whose length is not known."""
    kept, stride = list[str](), 1
    for place, excerpt in enumerate(excerpts):
        if place % stride == 0:
            kept.append(excerpt)
        if len(kept) == 2 * _VOTERS:
            kept, stride = kept[::2], 2 * stride
    return kept


@functools.cache
def stop_words(language: str) -> frozenset[str]:
    """List a language's stop words. A language that has no list has none."""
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

    Unlike `recognise`, this can judge a single sentence.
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
    return _languages().get(TREATED_AS.get(language, language), {})


@functools.cache
def _languages() -> dict[str, dict[str, str]]:
    return tomllib.loads(resources.files("wordkin.text").joinpath("stop_words.toml").read_text("utf-8"))
