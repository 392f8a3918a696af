"""Cutting text into words. A model stores its tokenizer, so that queries are cut exactly as its corpus was."""

import re
import unicodedata
from typing import Literal

import regex
from icu4py.breakers import WordBreaker
from pydantic import BaseModel, ConfigDict, Field, field_validator

TokenizerKind = Literal["words", "whitespace"]
Case = Literal["lower", "keep"]

LONGEST_WORD = 64
LONG_NUMBER_DIGITS = 7

# Scripts written without spaces, which ICU cuts with its dictionaries.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}\u200c\u200d]*+"
_ADDRESS = rf"[{_LETTER}\p{{M}}_.%+'\-]"
_TOKEN = regex.compile(
    rf"""
      (?P<unspaced> [{_UNSPACED}&&[\p{{L}}\p{{N}}]] [[{_UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}]*+ )
    | (?: [\p{{Lu}}\p{{Ll}}]\. ){{2,8}} (?: [\p{{Lu}}\p{{Ll}}] (?!\w) )?    # u.s., u.s.a
    | {_RUN} (?: (?: ['_·] | (?<=\d)[.,](?=\d) ) {_RUN} )*+                 # don't, new_york, 3.14
      (?: (?<=[a-zA-Z]) (?:\+\+|\#) (?!\w) )?                               # c++, c#
    | [\p{{Extended_Pictographic}}--[©®™]]
    """,
    regex.VERBOSE | regex.VERSION1,
)
# The look-behind lets an address start only where its run of characters does, which keeps the scan linear.
_EMAIL_OR_URL = regex.compile(
    rf"""
      (?: \b(?:https?|s?ftp|file|wss?):// | https?:// | \bmailto: | \bwww\. ) [\S--{_UNSPACED}]*+
    | (?<!{_ADDRESS}) {_ADDRESS}++ (?: @{_ADDRESS}++ | (?<=\w\.[a-z]{{2,6}}) / [\S--{_UNSPACED}]*+ )
    """,
    regex.VERBOSE | regex.VERSION1 | regex.IGNORECASE,
)
_DIGIT_GROUPS = regex.compile(
    rf"\d(?:[ \t\xa0\u2009\u202f\u3000\u2010-\u2015\u2212－ー（）().,/_'-]{{0,3}}+\d){{{LONG_NUMBER_DIGITS - 1},}}+"
)
# In no word, but allowed in an address: one that holds a long number must stay whole, to be dropped whole.
_BLANK = "%"
_CLOSING_MARKS = '.,;!?)"'
_TWO_YEARS = re.compile(r"(?:1\d|20)\d\d\D+(?:1\d|20)\d\d")
_ELISION = re.compile(r"(?i)(?:[cdjlmnst]|qu|\w+qu|un|\w{0,3}ll)'(?=\w)")
_ELIDING_LANGUAGES = {"ca", "fr", "it"}
_DOTLESS_I_LANGUAGES = {"az", "tr"}
_DOTLESS_I = str.maketrans("Iİ", "ıi")
# No script stacks so many, and normalising them takes quadratic time.
_HEAP_OF_MARKS = regex.compile(r"\p{M}{31,}+")
# Curly apostrophes become straight; soft hyphens and direction marks vanish.
_TYPOGRAPHY = str.maketrans("\u2019", "'", "\xad\u200e\u200f\u2060\ufeff")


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
    language: str = Field(default="en", description="The text's language, for its rules of case and elision.")
    # Models keep their tokenizer for good, so a change to how text is cut needs a new number here.
    rules: Literal[1] = 1

    @field_validator("language")
    @classmethod
    def _primary_subtag(cls, code: str) -> str:
        if not (match := re.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)*", code.lower())):
            raise ValueError("must be a language code such as en, de or tr")
        return match[1]

    def tokenize(self, text: str) -> list[str]:
        return self.split(self.drop_long_numbers(text))

    def drop_long_numbers(self, text: str) -> str:
        """Blank out phone, card and account numbers: the one rule that looks across white space."""
        if self.kind == "whitespace":
            return text
        # Other threads run while a corpus block is scanned; for a query, handing over would cost more than the scan.
        return _DIGIT_GROUPS.sub(
            lambda found: found[0] if _TWO_YEARS.fullmatch(found[0]) else _BLANK, text, concurrent=len(text) > 100_000
        )

    def split(self, text: str) -> list[str]:
        """The tokens of each space-separated string, which never depend on the strings around it."""
        if self.kind == "whitespace":
            return self.normalize(text).split()
        tokens = []
        cased = str if self.case == "keep" else self.lower if self.language in _DOTLESS_I_LANGUAGES else str.lower
        for string in text.split():
            # Most strings are a plain word, perhaps with a mark after it, and need no pattern.
            word = string if string.isalpha() else string.rstrip(_CLOSING_MARKS)
            if word.isascii() and word.isalpha() and (word is string or word.lower() != "www"):
                if len(word) <= LONGEST_WORD:
                    tokens.append(cased(word))
            else:
                tokens += [word for word in self._words(string) if len(word) <= LONGEST_WORD]
        return tokens

    def split_each(self, texts: list[str]) -> list[list[str]]:
        return list(map(self.split, texts))

    def normalize(self, word: str) -> str:
        """Spell a word as this tokenizer would, without cutting it."""
        if self.kind == "words" and not word.isascii():
            word = unicodedata.normalize("NFC", _HEAP_OF_MARKS.sub("", word.translate(_TYPOGRAPHY)))
        return word if self.case == "keep" else self.lower(word)

    def lower(self, word: str) -> str:
        if self.language in _DOTLESS_I_LANGUAGES:
            return word.translate(_DOTLESS_I).lower()
        # Python would lower İ to i plus a combining dot, which nobody types.
        return word.replace("İ", "i").lower()

    def _words(self, string: str) -> list[str]:
        if "@" in string or "/" in string or "." in string:
            string = _EMAIL_OR_URL.sub(" ", string)
        words: list[str] = []
        for match in _TOKEN.finditer(self.normalize(string)):
            word = match[0]
            if match.lastgroup == "unspaced":
                words += WordBreaker(word, self.language)
            elif self.language in _ELIDING_LANGUAGES and (article := _ELISION.match(word)):
                words += article[0], word[article.end() :]
            else:
                words.append(word)
        return words
