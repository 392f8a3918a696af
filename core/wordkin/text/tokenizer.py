"""Cutting text into words, and joining phrases such as new_york.

A model stores its tokenizer and its phrases, so that queries are cut exactly as its corpus was.
"""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, MutableSequence, Sequence
from itertools import compress, count, pairwise
from typing import Literal

import regex
from icu4py.breakers import WordBreaker
from pydantic import BaseModel, ConfigDict, Field, field_validator

from wordkin.support import lazy
from wordkin.text import scrubbing
from wordkin.text.markup import without_markup
from wordkin.text.scripts import HEAP_OF_MARKS, LETTER, UNSPACED, UNSPACED_CHARACTER

TokenizerKind = Literal["words", "whitespace"]
Case = Literal["lower", "keep"]

LONGEST_WORD = 64
FALLBACK_LANGUAGE = "en"
ELIDING_LANGUAGES = {"ca", "fr", "it"}
ELIDED = r"(?i)(?:[cdjlmnst]|qu|\w+qu|un|\w{0,3}ll)"
"""What those languages join to the next word with an apostrophe."""

_RUN = rf"{LETTER}[{LETTER}\p{{M}}\u200c\u200d]*+"
_TOKEN = lazy.pattern(
    rf"""
      \n | [a-zA-Z0-9]++ (?= - | [.,;:!?)"]*+ \n )                          # Only a short cut.
    | [{UNSPACED}&&[\p{{L}}\p{{N}}]] [[{UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}]*+
    | (?: [\p{{Lu}}\p{{Ll}}]\. ){{2,8}} (?: [\p{{Lu}}\p{{Ll}}] (?!\w) )?    # u.s., u.s.a
    | {_RUN} (?: (?: ['_·] | (?<=\d)[.,](?=\d) ) {_RUN} )*+                 # don't, new_york, 3.14
      (?: (?<=[a-zA-Z]) (?:\+\+|\#) (?!\w) )?                               # c++, c#
    | [\p{{Extended_Pictographic}}--[©®™]]
    """,
    regex.VERBOSE | regex.VERSION1,
)
_STRING_OR_LINE_END = re.compile(r"\S+|\n")
_TEXTS_AT_ONCE = 4_000
_MARKS = '.,;!?()"'
_ELISION = re.compile(rf"{ELIDED}'(?=\w)")
_DOTLESS_I_LANGUAGES = {"az", "tr"}
_DOTLESS_I = str.maketrans("Iİ", "ıi")
# Soft hyphens and direction marks.
_INVISIBLE = re.compile("[\xad\u200e\u200f\u2060\ufeff]")

JOINER = "_"

Round = list[tuple[str, str]]
"""Pairs to join, the strongest first. A later round may join what an earlier one made."""


class Tokenizer(BaseModel):
    """How a model's text is cut into words."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: TokenizerKind = Field(
        default="words", description="whitespace only splits, for ready-made tokens and item ids."
    )
    case: Case = Field(
        default_factory=lambda given: "lower" if given.get("kind") == "words" else "keep",
        description="By default lower, but keep with the whitespace tokenizer.",
    )
    # A factory, so that no help text shows English as the default of commands that recognise the language.
    language: str = Field(
        default_factory=lambda: FALLBACK_LANGUAGE,
        description="A code such as en or de, for stems, stop words, case and elision. By default it is recognised.",
    )
    # Models keep their tokenizer for good, so a change to how text is cut needs a new number here.
    rules: Literal[1, 2] = 2

    @field_validator("language")
    @classmethod
    def _primary_subtag(cls, code: str) -> str:
        if not (match := re.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)*", code.lower())):
            raise ValueError("must be a language code such as en, de or tr")
        return match[1]

    @property
    def needs_language(self) -> bool:
        """Whether the language matters, and nobody has named it."""
        return self.kind == "words" and "language" not in self.model_fields_set

    def in_language(self, language: str | None) -> "Tokenizer":
        return self.model_copy(update={"language": language or FALLBACK_LANGUAGE})

    def cuts_like(self, other: "Tokenizer") -> bool:
        """Whether two tokenizers that differ at most in language give the same tokens."""
        groups = ELIDING_LANGUAGES, _DOTLESS_I_LANGUAGES
        return all((self.language in group) == (other.language in group) for group in groups)

    def tokenize(self, text: str) -> list[str]:
        return self.split(self.scrub(text))

    def scrub(self, text: str) -> str:
        """Apply the rules that look across white space: blank out markup, long numbers and disguised addresses."""
        if self.kind == "whitespace":
            return text
        if self.rules == 1:
            return scrubbing.without_long_numbers_1(text)
        return scrubbing.without_long_numbers(_readable(text))

    def scrub_lines(self, block: str) -> str:
        """Scrub each line as a text of its own, so that a tag that is never closed cannot take the next with it."""
        if self.kind == "whitespace" or self.rules == 1:
            return self.scrub(block)
        return scrubbing.without_long_numbers("\n".join(map(_readable, block.split("\n"))))

    def split(self, text: str) -> list[str]:
        """The tokens of each space-separated string, which never depend on the strings around it."""
        if self.kind == "whitespace":
            return self.normalize(text).split()
        tokens = []
        lower = self.lower if self.language in _DOTLESS_I_LANGUAGES else str.lower
        cased = str if self.case == "keep" else lower
        for string in text.split():
            # Most strings are a plain word or number, perhaps between marks, and need no pattern.
            word = string if string.isalpha() else string.strip(_MARKS)
            if word.isascii() and word.isalnum() and (word is string or word.lower() != "www"):
                if len(word) <= LONGEST_WORD:
                    tokens.append(cased(word))
            else:
                tokens += self._words(self._without_addresses(string))
        return tokens

    def split_each(self, texts: list[str]) -> tuple[list[str], list[int]]:
        """The tokens of many short texts that hold no line feed, end to end, and how many each has."""
        found: list[str] = []
        # No other thread runs during one call of a pattern, so each gets only some.
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            some = texts[start : start + _TEXTS_AT_ONCE]
            if self.kind == "whitespace":
                found += _STRING_OR_LINE_END.findall(self.normalize("\n".join(some) + "\n"))
            else:
                found += self._words("\n".join(map(self._without_addresses, some)) + "\n")
        ends = [at for at, token in enumerate(found) if token == "\n"]
        sizes = [end - before - 1 for before, end in pairwise([-1, *ends])]
        return [token for token in found if token != "\n"], sizes

    @property
    def marks(self) -> tuple[str, str]:
        """What may stand before a plain word, and what after. A ) before it may end a disguised address."""
        return ('("', _MARKS) if self.kind == "words" else ("", "")

    @property
    def lowers_ascii(self) -> bool:
        return self.case == "lower" and self.language not in _DOTLESS_I_LANGUAGES

    def is_plain(self, word: str) -> bool:
        """Whether a word is its own one token, between any `marks`, and whatever stands around those."""
        # The exceptions may be part of an address or a long number.
        is_harmless = word.isalpha() and not word.lower().endswith("www") and word.lower() != "at" and "ー" not in word
        return (is_harmless or self.kind == "whitespace") and self.split(word) == [word]

    def normalize(self, word: str) -> str:
        """Spell a word as this tokenizer would, without cutting it."""
        if self.kind == "words" and not word.isascii():
            word = _INVISIBLE.sub("", word.replace("\u2019", "'"))
            word = unicodedata.normalize("NFC", HEAP_OF_MARKS.sub("", word, concurrent=False))
        return word if self.case == "keep" else self.lower(word)

    def lower(self, word: str) -> str:
        if self.language in _DOTLESS_I_LANGUAGES:
            return word.translate(_DOTLESS_I).lower()
        # Python would lower İ to i plus a combining dot, which nobody types.
        return word.replace("İ", "i").lower()

    @property
    def _without_addresses(self) -> Callable[[str], str]:
        return scrubbing.without_addresses_1 if self.rules == 1 else scrubbing.without_addresses

    def _words(self, text: str) -> list[str]:
        """Cut a text by the pattern. Each line feed is a word too."""
        text = self.normalize(text)
        words = _TOKEN.findall(text, concurrent=False)
        if self.language in ELIDING_LANGUAGES and "'" in text:
            words = [part for word in words for part in _with_article_apart(word)]
        if not text.isascii() and UNSPACED_CHARACTER.search(text, concurrent=False):
            words = self._with_runs_cut(words)
        return [word for word in words if len(word) <= LONGEST_WORD]

    def _with_runs_cut(self, words: list[str]) -> list[str]:
        """Cut the runs of unspaced scripts into words. ICU is slow to start, so it gets all of them at once."""
        is_run = [not word.isascii() and _is_unspaced(word[0]) for word in words]
        pieces = iter(WordBreaker("\n".join(compress(words, is_run)) + "\n", self.language))
        cut: list[str] = []
        for word, needs_cutting in zip(words, is_run, strict=True):
            cut += iter(pieces.__next__, "\n") if needs_cutting else (word,)
        return cut


@functools.lru_cache(2**14)
def _is_unspaced(character: str) -> bool:
    return bool(UNSPACED_CHARACTER.match(character))


def _with_article_apart(word: str) -> tuple[str, ...]:
    article = "'" in word and _ELISION.match(word)
    return (article[0], word[article.end() :]) if article else (word,)


def _readable(text: str) -> str:
    return scrubbing.without_disguised_addresses(without_markup(text))


def keep_strongest(strengths: MutableSequence[int]) -> None:
    """Zero each pair that gives way to a stronger one. strengths[i] rates tokens i and i + 1, and is 0 for no phrase.

    This is what taking the strongest pair first, again and again, comes to: along each rise the peak wins, and
    so does every second pair below it. The trainer compiles this same function.
    """
    start = 0
    while start < len(strengths):
        if strengths[start] == 0:
            start += 1
            continue
        peak = start
        while peak + 1 < len(strengths) and strengths[peak + 1] > strengths[peak]:
            peak += 1
        for loser in range(peak + 1, start - 1, -2):
            if loser < len(strengths):
                strengths[loser] = 0
        start = peak + 2


class Phrases:
    """The pairs of tokens to join. Stored as text: a pair a line with a space between, an empty line between rounds."""

    def __init__(self, text: bytes | memoryview) -> None:
        self._text = text

    @staticmethod
    def encode(rounds: Iterable[Round]) -> bytes:
        return "\n\n".join("\n".join(map(" ".join, pairs)) for pairs in rounds).encode()

    @functools.cached_property
    def rounds(self) -> list[Round]:
        parts = str(self._text, "utf-8").split("\n\n")
        return [[line.partition(" ")[::2] for line in part.split("\n")] for part in parts]

    @functools.cached_property
    def _strengths(self) -> list[dict[tuple[str, str], int]]:
        return [{pair: len(pairs) - rank for rank, pair in enumerate(pairs)} for pairs in self.rounds]

    def join(self, tokens: Sequence[str]) -> list[str]:
        joined = list(tokens)
        for table in self._strengths:
            strengths = [table.get(pair, 0) for pair in pairwise(joined)]
            if any(strengths):
                keep_strongest(strengths)
                for at in compress(count(), strengths):
                    joined[at], joined[at + 1] = joined[at] + JOINER + joined[at + 1], ""
                joined = list(filter(None, joined))
        return joined
