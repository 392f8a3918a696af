"""A text as the words that count when it is compared with another, in any language."""

import functools
import unicodedata

from wordkin import lazy
from wordkin.collections.groups.languages import UNSPACED
from wordkin.text.markup import without_markup
from wordkin.text.stop_words import listed_languages, negations, stop_words
from wordkin.text.tokenizer import Tokenizer

Words = list[str]

_TOKENIZER = Tokenizer()
# Unlike a model's tokenizer this keeps links, long numbers, symbols and smileys: they may be all that differs.
_WORD = lazy.pattern(r"https?://[!-~]++|[\p{L}\p{N}][\p{L}\p{N}\p{M}]*+|\p{S}|[:;]-?[()]")
_ACCENTS = lazy.pattern(r"[\u0300-\u036f]++")


def wording(text: str) -> str:
    """The words with a space between each two, and without markup, case, accents or punctuation."""
    folded = _TOKENIZER.normalize(without_markup(text)).replace("'", "")
    if not folded.isascii():
        folded = _ACCENTS.sub("", unicodedata.normalize("NFKD", folded).casefold()).replace("ı", "i")
    words = _WORD.findall(folded) or text.split()
    if not folded.isascii() and UNSPACED.search(folded):
        words = [word for run in words for word in (UNSPACED.search(run) and _TOKENIZER.split(run)) or [run]]
    return " ".join(words)


def reverses(ours: Words, theirs: Words, text: Words) -> bool:
    """Whether only one of two ways to word a part of the text has a negation."""
    if not any(map(may_negate, ours + theirs)):
        return False
    # One language's negation is another's "be", so those languages decide whose small words the text has most of.
    words = {*text, *ours, *theirs}
    fits = [(len(words & small), negating) for small, negating in _small_words()]
    best = max(fit for fit, _ in fits)
    return any(_negated(ours, negating) != _negated(theirs, negating) for fit, negating in fits if fit == best)


def may_negate(word: str) -> bool:
    return _negated([word], _all_negations())


def _negated(words: Words, negating: frozenset[str]) -> bool:
    """Chinese joins a negation to the word that follows."""
    return any(word in negating or (word[0] in negating and UNSPACED.match(word)) for word in words)


@functools.cache
def _small_words() -> list[tuple[frozenset[str], frozenset[str]]]:
    """For each language, its stop words with its negations, and its negations alone."""
    return [
        (frozenset(map(wording, stop_words(code) | negations(code))), frozenset(map(wording, negations(code))))
        for code in listed_languages()
    ]


@functools.cache
def _all_negations() -> frozenset[str]:
    return frozenset[str]().union(*(negating for _, negating in _small_words()))
