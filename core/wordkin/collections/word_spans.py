"""Finding the words of a document where they stand.

Unlike a model's tokenizer, this keeps long numbers and the parts of addresses: people search their own text for them.
"""

from collections.abc import Iterator

import regex
from icu4py.breakers import WordBreaker

from wordkin import lazy
from wordkin.text.characters import LETTER, UNSPACED
from wordkin.text.tokenizer import ELIDED, ELIDING_LANGUAGES, LONGEST_WORD

_ATTACHED = r"\p{M}\xad\u200c-\u200f\u2060\ufeff"
# Folding makes plain digits of raised ones and of fractions, so 10⁶ and 1½ must be two words each.
_APART = r"(?<=\d)[²³¹\u2070-\u208e¼-¾\u2150-\u215e]"
_RUN = rf"{LETTER}(?:(?!{_APART})[{LETTER}{_ATTACHED}])*+"
_WORD = lazy.pattern(
    rf"""
      (?P<unspaced> [{UNSPACED}&&[\p{{L}}\p{{N}}]] [[{UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}]*+ )
    | (?: [\p{{Lu}}\p{{Ll}}]\. ){{2,8}} (?: [\p{{Lu}}\p{{Ll}}] (?!\w) )?
    | {_RUN} (?: (?: ['’_·]\u2060*+ | (?<=\d)[.,．](?=\d) ) {_RUN} )*+ (?: (?<=[a-zA-Z]) (?:\+\+|\#) (?![^\W\d]) )?
    | \p{{Regional_Indicator}}{{1,2}}    # \X would count back through a whole run of flags.
    | (?=[\p{{Extended_Pictographic}}--[©®™]]) \X
    """,
    regex.VERBOSE | regex.VERSION1,
)
_ELISION = lazy.pattern(rf"{ELIDED}['’]\u2060*+(?=\w)")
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
        elif language in ELIDING_LANGUAGES and (article := _ELISION.match(string, start, end)):
            yield from (article.span(), (article.end(), end))
        else:
            yield start, end
