"""Phone, card and account numbers, which must never become words.

A run of digit groups is taken for one unless it shows itself to be something else: dates, amounts, or a list.
Models tokenize by these rules for good, so a change needs a new number in `Tokenizer.rules`.
"""

import math
import re
import unicodedata
from itertools import pairwise

import regex

from wordkin import lazy
from wordkin.text.characters import BLANK

_FEWEST_DIGITS = 7

_DASH = r"[\u2010-\u2015\u2212－ー-]"
# A comma or full stop with a space after it ends a run, as it ends a clause.
_GAP = rf"(?: [ \t\xa0\u2009\u202f\u3000（）()/_'’·．] | {_DASH} | [.,](?!\s) ){{0,3}}+"
# Every branch begins after one digit, so that the scan can skip from digit to digit, and soon leave a short number.
_RUN = lazy.pattern(
    rf"""
    \d (?=[^a-z\n]{{6}}) (?:
        (?P<iban> (?<=\b[A-Z]{{2}}\d) \d
            (?: [ ]?[A-Z\d]{{4}} ){{3,7}}+ (?<=\d{{4}}.{{0,15}}) (?: [ ]?[A-Z\d]{{1,3}} )? \b )
      | \d{{1,3}}+ (?: \.[ ] \d{{2,4}}+ ){{2,}}+
      | (?: {_GAP} \d ){{{_FEWEST_DIGITS - 1},}}+
    )
    """,
    regex.VERBOSE,
)

_YEAR, _MONTH, _DAY = r"(?:1\d|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = "|".join(
    rf"{_YEAR}{gap}{_MONTH}{gap}{_DAY} | (?:{_DAY}{gap}{_MONTH}|{_MONTH}{gap}{_DAY}){gap}(?:{_YEAR}|\d\d)"
    for gap in (r"\.[ ]?", "/", _DASH)
)
_AMOUNT = r"""
      [1-9]\d{0,2} (?: (?:,\d{3}){1,2} | (?:,\d{3}){2,4}(?<=,000) | (?:,\d\d){1,2},\d{3} ) (?:\.\d{1,2})?
    | [1-9]\d{0,2} (?:[.'’]\d{3}){1,3} (?: (?<=\D000) | [,.]\d{1,2} ) | [1-9] (?:[.'’]\d{3}){1,2}
    | [1-9]\d{0,5} [.,]\d{1,2} | (?:0|[1-9]\d?) \.\d{1,6} | \d\.\d{1,8}
    | [1-9]\d{0,2} 0{4,9}
"""
_SELF_EVIDENT = re.compile(
    rf"""
    (?<![^\s(（]) (?:
        (?:{_DATE}) (?: {_DASH} (?:{_DATE}) )?
      | (?: [1-9]\d{{0,2}} {_DASH} (?=\d+,) )? (?:{_AMOUNT}) (?: (?:{_DASH}|/) (?:{_AMOUNT}) )?
      | {_YEAR} (?:{_DASH}|/) (?:{_YEAR}|\d\d)
      | \d{{1,3}} \.\d \.\d{{1,5}}                                     # a version
      | \d\d? (?:,\d\d?)+
    ) (?![^\s)）])
    """,
    re.VERBOSE,
)
# These could be the end of a phone number, so they count only with no other digits beside them.
_EVIDENT_ALONE = re.compile(
    rf"""
      (?:1[5-9]|20)\d\d (?: \D+ (?:1[5-9]|20)\d\d )+ | {_YEAR} \D+ {_YEAR}
    | (?:19|20)\d\d \s [1-9]\d\d0 | [1-9]\d\d \s\( {_YEAR} | [1-9]\d{{3}} \s [1-9]\d\d
    | {_YEAR} \s {_MONTH} \s {_DAY} | {_DAY} \s {_DAY} \s {_YEAR}
    | [1-9] (?:\s\d{{3}}){{2}} | [1-9]\d{{0,2}} (?:\s\d{{3}}){{1,3}} (?: \s000 | ,\d\d? )
    """,
    re.VERBOSE,
)
_DIALLED = re.compile(r"0\d\d|0\d\D+\d{3}")
_LAST_QUANTITY = re.compile(r"\s(?:0\d|[1-9]\d{0,3})$")
_UNIT = lazy.pattern(r"[%°:]|(?!(?i:ext?|x|or|and|to)\b)[\p{Lu}\p{Ll}]{1,3}\b")
_DIGITS = re.compile(r"\d+")
_LONGEST_IN_A_LIST = 6


def without_long_numbers(text: str) -> str:
    # Other threads run while a corpus block is scanned; for a query, handing over would cost more than the scan.
    return _RUN.sub(_kept, text, concurrent=len(text) > 100_000)


def _kept(run: regex.Match[str]) -> str:
    if run["iban"]:
        # With the country's letters before it, this reads as an address, so they are dropped too.
        return f"@{BLANK}"
    digits = run[0] if run[0].isascii() else "".join(str(unicodedata.decimal(one, one)) for one in run[0])
    if run.string.endswith(("+", "＋"), 0, run.start()) and "," not in digits:
        return BLANK
    if _EVIDENT_ALONE.fullmatch(digits):
        return run[0]
    if _UNIT.match(run.string, run.end()):
        digits = _LAST_QUANTITY.sub("", digits)
    stretches = _SELF_EVIDENT.split(digits)
    return BLANK if _DIALLED.match(stretches[0]) or not all(map(_is_harmless, stretches)) else run[0]


def _is_harmless(stretch: str) -> bool:
    groups = _DIGITS.findall(stretch)
    return sum(map(len, groups)) < _FEWEST_DIGITS or _is_list(groups)


def _is_list(groups: list[str]) -> bool:
    """Whether the numbers are small, or are round or evenly spaced and in order, as few phone numbers' groups are."""
    lengths = list(map(len, groups))
    if max(lengths) > _LONGEST_IN_A_LIST or any(len(group) > 1 and group[0] == "0" for group in groups):
        return False
    if max(lengths) == 2 and lengths.count(1) >= 2:
        return True
    numbers = list(map(int, groups))
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if min(steps) <= 0 <= max(steps):
        return False
    if all(number.bit_count() == 1 for number in numbers):
        return True
    step, factor = max(map(abs, steps)), math.gcd(*numbers)
    if len(numbers) == 2:
        return factor % 100 == 0 or (factor % 10 == 0 and step <= 100)
    return factor % 10 == 0 or (len(steps) == 1 and step <= 10)
