"""What must never become a word: email and web addresses, and phone, card and account numbers.

Models tokenize by these rules for good, so a change needs a new number in `Tokenizer.rules`. The functions that end in
`_1` are the rules of wordkin 0.1.0.
"""

import functools
import math
import re
import unicodedata
from itertools import pairwise

import numpy as np
import regex

from wordkin.support import lazy
from wordkin.support.arrays import Bytes
from wordkin.text.scripts import IN_ADDRESS, UNSPACED

_BLANK = "%"
"""In no word, but allowed in an address: one that holds a long number must stay whole, to be dropped whole."""

# Without md and py, which end the names of files far more often.
_COUNTRIES = """
    ac ad ae af ag ai al am ao aq ar as at au aw ax az ba bb bd be bf bg bh bi bj bm bn bo br bs bt bw by bz ca cc cd cf
    cg ch ci ck cl cm cn co cr cu cv cw cx cy cz de dj dk dm do dz ec ee eg er es et eu fi fj fk fm fo fr ga gd ge gf gg
    gh gi gl gm gn gp gq gr gs gt gu gw gy hk hm hn hr ht hu id ie il im in io iq ir is it je jm jo jp ke kg kh ki km kn
    kp kr kw ky kz la lb lc li lk lr ls lt lu lv ly ma mc me mg mh mk ml mm mn mo mp mq mr ms mt mu mv mw mx my mz na nc
    ne nf ng ni nl no np nr nu nz om pa pe pf pg ph pk pl pm pn pr ps pt pw qa re ro rs ru rw sa sb sc sd se sg sh si sk
    sl sm sn so sr ss st su sv sx sy sz tc td tf tg th tj tk tl tm tn to tr tt tv tw tz ua ug uk us uy uz va vc ve vg vi
    vn vu wf ws ye yt za zm zw рф укр бел срб
"""
_GENERIC = """
    aero agency app art asia bio biz blog cat chat click cloud club com coop corp design dev digital edu email example
    fun gle goog google gov host icu info ink int jobs lan link live local media mil mobi museum name net network news
    one onion online org page pro pub shop site social space store studio tech test tools top travel vip website wiki
    world xyz zone
"""
_DOMAIN = "|".join((_COUNTRIES + _GENERIC).split())
_REST = rf"[\S--{UNSPACED}]*+"
_PART = rf"[{IN_ADDRESS}．＿－]"
_SIGN_OF_ADDRESS = re.compile(r"[@＠﹫/:=]|[wW]\.")
# The look-behind lets an address start only where its run of characters does, which keeps the scan linear.
_ADDRESS = lazy.pattern(
    rf"""
      (?i: \b(?:https?|s?ftp|file|wss?):// | https?:// | \bmailto: | \bwww\. ) {_REST}
    | (?<!{_PART}) {_PART}++ (?:
          [@＠﹫] (?![\d.]++(?!{_PART})) {_PART}++                          # but not recall@10
        | (?<=\w\.\p{{Ll}}{{2,24}}) (?= /[@~] | /?[\w/.-]{{0,200}}+\?\w++= ) {_REST}
        | (?=[/:]) (?<!(?i:\b(?:asp|ado|vb|ml)\.net))
          (?<= \w\.(?: {_DOMAIN} | (?i:com|org|net|edu|gov) (?:\.[a-z]{{2}})? )   # but not late.It/they
             | [\p{{Lu}}\d]\.(?:{_DOMAIN.upper()}) )
          (?::\d{{2,5}})? / {_REST}
      )
    """,
    regex.VERBOSE | regex.VERSION1,
)

_SIGN_OF_DISGUISE = re.compile(r"[%\[({](?:40|2540| ?[aA][tT] ?[\])}])")
_AT, _DOT = (rf"[ ]? [\[({{] [ ]? {word} [ ]? [\])}}] [ ]?" for word in ("at", "dot"))
_NAME = rf"(?: (?!%(?:25)?40) {IN_ADDRESS} )++"
_DISGUISED = lazy.pattern(
    rf"""
    (?<!{IN_ADDRESS}) {_NAME} (?: {_DOT} {_NAME} ){{0,4}}+ (?: {_AT} | %(?:25)?40 )
    [\w-]{{1,63}}+ (?: (?: \. | {_DOT} ) (?=[a-z]) [a-z0-9-]{{1,63}}+ ){{1,5}}+
    """,
    regex.VERBOSE | regex.VERSION1 | regex.IGNORECASE,
)


def without_addresses(string: str) -> str:
    """Put a space for each address in a string that has no line feed."""
    if string.isalpha() or not _SIGN_OF_ADDRESS.search(string):
        return string
    return _ADDRESS.sub(" ", " ".join(string.split()), concurrent=False)


def without_disguised_addresses(text: str) -> str:
    """Blank out `jane%40example.org` and `jane [at] example [dot] org`."""
    # Each test is many times quicker than the next, and all of a corpus passes through here.
    if ("%" in text or "(" in text or "[" in text or "{" in text) and _SIGN_OF_DISGUISE.search(text):
        return _DISGUISED.sub(_BLANK, text)
    return text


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
    """Blank out each long run of digit groups, unless it shows itself to be dates, amounts, or a list."""
    # Other threads run while a corpus block is scanned; for a query, handing over would cost more than the scan.
    return _RUN.sub(_kept, text, concurrent=len(text) > 100_000)


def _kept(run: regex.Match[str]) -> str:
    if run["iban"]:
        # With the country's letters before it, this reads as an address, so they are dropped too.
        return f"@{_BLANK}"
    digits = run[0] if run[0].isascii() else "".join(str(unicodedata.decimal(one, one)) for one in run[0])
    if run.string.endswith(("+", "＋"), 0, run.start()) and "," not in digits:
        return _BLANK
    if _EVIDENT_ALONE.fullmatch(digits):
        return run[0]
    if _UNIT.match(run.string, run.end()):
        digits = _LAST_QUANTITY.sub("", digits)
    stretches = _SELF_EVIDENT.split(digits)
    return _BLANK if _DIALLED.match(stretches[0]) or not all(map(_is_harmless, stretches)) else run[0]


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


_EMAIL_OR_URL = lazy.pattern(
    rf"""
      (?: \b(?:https?|s?ftp|file|wss?):// | https?:// | \bmailto: | \bwww\. ) [\S--{UNSPACED}]*+
    | (?<!{IN_ADDRESS}) {IN_ADDRESS}++ (?: @{IN_ADDRESS}++ | (?<=\w\.[a-z]{{2,6}}) / [\S--{UNSPACED}]*+ )
    """,
    regex.VERBOSE | regex.VERSION1 | regex.IGNORECASE,
)
_DIGIT_GROUPS = lazy.pattern(r"\d(?:[ \t\xa0\u2009\u202f\u3000\u2010-\u2015\u2212－ー（）().,/_'-]{0,3}+\d){6,}+")
_TWO_YEARS = re.compile(r"(?:1\d|20)\d\d\D+(?:1\d|20)\d\d")


def without_addresses_1(string: str) -> str:
    if "@" not in string and "/" not in string and "." not in string:
        return string
    return _EMAIL_OR_URL.sub(" ", " ".join(string.split()), concurrent=False)


def without_long_numbers_1(text: str) -> str:
    return _DIGIT_GROUPS.sub(
        lambda found: found[0] if _TWO_YEARS.fullmatch(found[0]) else _BLANK, text, concurrent=len(text) > 100_000
    )


MAY_BE_SCRUBBED = 28
"""A long number has seven digits, and each counts four. The marks between them count one, to keep the sum going."""

_SIGN_OF_RISK = re.compile(
    r"""
      [<&]                                                  # markup
    | [%\[({] (?:25)?40 | [ %\[({] [aA][tT] [\])}]          # a disguised address
    | [ ] [\])}]                                            # the end of "( at )"
    | [A-Z]{2} [0-9\u0660-\U0010ffff]{2}                    # an IBAN, in any digits
    """,
    re.VERBOSE,
)
# Alone among letters, the long vowel mark may be a dash between digits.
_DIGITS_OR_LETTERS = lazy.pattern(r"(\d+)|[^\P{L}ー]+")
_IS_DIGIT, _IS_LETTER = 1, 2
_PAST_BASIC_PLANE = 0x10000


def risks_of(strings: list[str]) -> Bytes:
    """Rate each space-separated string, so that most texts need not be scanned.

    The risks add up along a text until a string has none. Scrubbing changes a text only if the sum reaches
    `MAY_BE_SCRUBBED`. That holds for every number of `Tokenizer.rules`, and must hold for any new one.
    """
    block = " ".join(["", *strings])
    codes = np.frombuffer(block.encode("utf-32-le", "surrogatepass"), "<u4")
    starts = np.flatnonzero(codes == ord(" "))
    kinds = _kinds_of_characters().take(codes, mode="clip")
    digits = np.add.reduceat(kinds & _IS_DIGIT, starts, dtype=np.int64)
    has_letter = np.maximum.reduceat(kinds, starts) == _IS_LETTER
    # Six digits make a long number if they are written as in "+12. 34. 56".
    ends_pair = (np.diff(starts, append=len(codes)) == 4) & (codes.take(starts + 3, mode="clip") == ord("."))
    risks = np.where(digits, np.minimum(4 * (digits + ends_pair), MAY_BE_SCRUBBED), ~has_letter)
    signs = [sign.start() for sign in _SIGN_OF_RISK.finditer(block)]
    risks[starts.searchsorted(signs, "right") - 1] = MAY_BE_SCRUBBED
    return np.asarray(risks, np.uint8)


@functools.cache
def _kinds_of_characters() -> Bytes:
    """Each code point's kind. The last stands for all beyond the basic plane, which may be digits."""
    kinds = np.zeros(_PAST_BASIC_PLANE + 1, np.uint8)
    for run in _DIGITS_OR_LETTERS.finditer("".join(map(chr, range(_PAST_BASIC_PLANE)))):
        kinds[run.start() : run.end()] = _IS_DIGIT if run[1] else _IS_LETTER
    kinds[-1] = _IS_DIGIT
    return kinds
