"""Telling from a text's space-separated strings alone that `Tokenizer.scrub` would leave the text as it is.

Each string has a suspicion, which adds up along the text until a string has none. Scrubbing changes a text only if
the sum reaches `ENOUGH`. That holds for every number of `Tokenizer.rules`, and must hold for any new one.
"""

import regex

from wordkin import lazy

ENOUGH = 28
"""A long number has seven digits, and each counts four. The marks between them count one, to keep the sum going."""

_SIGN = lazy.pattern(
    r"""
      [<&]                                                  # markup
    | [%\[({] (?:25)?40 | (?:^|[%\[({]) [aA][tT] [\])}]     # a disguised address
    | ^[\])}]                                               # the end of "( at )"
    | [A-Z]{2}\d\d                                          # an IBAN
    """,
    regex.VERBOSE,
)
_DIGIT = lazy.pattern(r"\d")
# Alone among letters, the long vowel mark may be a dash between digits.
_WORD = lazy.pattern(r"[^\P{L}ー]")


def suspicions_of(strings: list[str]) -> list[int]:
    return [0 if one.rstrip(".,;:!?").isalpha() and "ー" not in one else _suspicion(one) for one in strings]


def _suspicion(string: str) -> int:
    if _SIGN.search(string):
        return ENOUGH
    if digits := len(_DIGIT.findall(string)):
        # Six digits make a long number if they are written as in "+12. 34. 56".
        return min(4 * (digits + (len(string) == 3 and string[2] == ".")), ENOUGH)
    return 0 if _WORD.search(string) else 1
