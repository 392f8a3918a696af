"""What the tokenizer of wordkin 0.1.0 drops. The models that it made are read this way for good."""

import re

import regex

from wordkin import lazy
from wordkin.text.characters import BLANK, IN_ADDRESS, UNSPACED

_EMAIL_OR_URL = lazy.pattern(
    rf"""
      (?: \b(?:https?|s?ftp|file|wss?):// | https?:// | \bmailto: | \bwww\. ) [\S--{UNSPACED}]*+
    | (?<!{IN_ADDRESS}) {IN_ADDRESS}++ (?: @{IN_ADDRESS}++ | (?<=\w\.[a-z]{{2,6}}) / [\S--{UNSPACED}]*+ )
    """,
    regex.VERBOSE | regex.VERSION1 | regex.IGNORECASE,
)
_DIGIT_GROUPS = lazy.pattern(r"\d(?:[ \t\xa0\u2009\u202f\u3000\u2010-\u2015\u2212－ー（）().,/_'-]{0,3}+\d){6,}+")
_TWO_YEARS = re.compile(r"(?:1\d|20)\d\d\D+(?:1\d|20)\d\d")


def without_addresses(string: str) -> str:
    return _EMAIL_OR_URL.sub(" ", string) if "@" in string or "/" in string or "." in string else string


def without_long_numbers(text: str) -> str:
    return _DIGIT_GROUPS.sub(
        lambda found: found[0] if _TWO_YEARS.fullmatch(found[0]) else BLANK, text, concurrent=len(text) > 100_000
    )
