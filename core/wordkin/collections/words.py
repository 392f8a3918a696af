"""Finding the words of a document where they stand.

Unlike a model's tokenizer, this keeps long numbers and the parts of addresses: people search their own text for them.
"""

from collections.abc import Iterator

import regex
from icu4py.breakers import WordBreaker

from wordkin.text.tokenizer import LONGEST_WORD

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
"""Scripts written without spaces, which ICU cuts with its dictionaries."""

_LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"
_ATTACHED = r"\p{M}\xad\u200c-\u200f\u2060\ufeff"
_RUN = rf"{_LETTER}[{_LETTER}{_ATTACHED}]*+"
_WORD = regex.compile(
    rf"""
      (?P<unspaced> [{UNSPACED}&&[\p{{L}}\p{{N}}]] [[{UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}]*+ )
    | (?: [\p{{Lu}}\p{{Ll}}]\. ){{2,8}} (?: [\p{{Lu}}\p{{Ll}}] (?!\w) )?
    | {_RUN} (?: (?: ['’_·]\u2060*+ | (?<=\d)[.,．](?=\d) ) {_RUN} )*+ (?: (?<=[a-zA-Z]) (?:\+\+|\#) (?!\w) )?
    | (?=[\p{{Extended_Pictographic}}\p{{Regional_Indicator}}--[©®™]]) \X
    """,
    regex.VERBOSE | regex.VERSION1,
)
_ELISION = regex.compile(r"(?i)(?:[cdjlmnst]|qu|\w+qu|un|\w{0,3}ll)['’]\u2060*+(?=\w)")
_ELIDING_LANGUAGES = {"ca", "fr", "it"}
# Entities and soft hyphens make a word longer as written than as read.
_LONGEST = 2 * LONGEST_WORD


def word_spans(string: str, language: str) -> Iterator[tuple[int, int]]:
    for match in _WORD.finditer(string):
        start, end = match.span()
        if match.lastgroup == "unspaced":
            for word in WordBreaker(match[0], language):
                if len(word) <= _LONGEST:
                    yield start, start + len(word)
                start += len(word)
        elif end - start > _LONGEST:
            continue
        elif language in _ELIDING_LANGUAGES and (article := _ELISION.match(string, start, end)):
            yield from (article.span(), (article.end(), end))
        else:
            yield start, end
