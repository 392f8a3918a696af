"""Cutting a sentence into words and marks, so that nothing is lost: they join up again as it was written.

Stored translators depend on these rules, so they may never change.
"""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import regex
from icu4py.breakers import WordBreaker

from wordkin import lazy
from wordkin.text.characters import HEAP_OF_MARKS, UNSPACED

# Scripts without case, such as Korean and Arabic, join their particles to a number or an address.
_CASED = r"[\p{Lu}\p{Ll}\d]"
_IN_LINK = rf"[\S--{UNSPACED}--[\p{{Hangul}}()<>\"«»“”、。]]"
_LINK_OR_TAG = rf"""
      (?i: https?:// | www\. )
      (?: {_IN_LINK} | \({_IN_LINK}{{1,200}}\) | (?<=[/=]) {UNSPACED}++ ){{1,2000}} (?<![.,;:!?])
    | </?[a-zA-Z][^<>\n]{{0,200}}+>
"""
_LITERAL = rf"""
      {_LINK_OR_TAG}
    | {_CASED} [{_CASED}_.+\-]{{0,63}}+ @ {_CASED} [{_CASED}.\-]{{1,200}} (?<![.\-])
    | \$?\{{\{{?[ ]?[\w.:]{{0,40}}+[ ]?\}}\}}?                                                 # {{name}}
    | &\#?\w{{2,8}}; | [@\#] [a-zA-Z] [{_CASED}_]{{1,63}}+                                              # &amp;, @name
    | (?<!\d) % (?: \d\$ | \(\w{{1,40}}\) )? (?: (?:\d?\.\d)? [sdf] \b | @ )                            # %s, %.2f
    | (?<![\w/]) ~? (?: /[{_CASED}_.\-]{{1,64}}+ ){{2,20}} (?<!\.)                                      # /usr/bin
    | {_CASED}{{1,64}}+ (?: (?: _++ {_CASED}++ )++ | \+\+ | (?<=[A-Z]) (?: & [A-Z]++ | -\d++ | \# ) )   # a_b, C++, AT&T
    | (?: [a-z\d\-]{{2,63}}+ \. ){{1,4}} [a-z]{{2,4}} \b                                                # example.org
    | \d{{1,3}} (?: [ \xa0\u202f] \d{{3}} ){{1,6}} (?: [.,]\d++ )? (?!{_CASED})                         # 10 000
    | [\p{{Lu}}\p{{Ll}}]{{0,64}}+ \d {_CASED}*+ (?: (?<=\d) [.,:/\-] \d {_CASED}*+ )*+                  # 3.14, B52
"""
_LETTER = rf"[\p{{L}}--{UNSPACED}]"
_WORD = lazy.pattern(
    rf"""
    (?P<space> \s*+ )
    (?: (?P<literal> {_LITERAL} )
      | (?P<unspaced> [{UNSPACED}&&[\p{{L}}\p{{Nl}}]] [[{UNSPACED}&&[\p{{L}}\p{{Nl}}]]\p{{M}}]{{0,999}}+ )
      | (?: O' (?=\p{{Lu}}) )? {_LETTER} [{_LETTER}\p{{M}}\u200c\u200d]{{0,63}}+
      | \p{{Regional_Indicator}}{{2}} | \S (?: [\p{{M}}\p{{Emoji_Modifier}}] | \u200d \p{{Extended_Pictographic}} )*+
    )
    """,
    regex.VERBOSE | regex.VERSION1,
)
_WHOLE = lazy.pattern(_LINK_OR_TAG, regex.VERBOSE | regex.VERSION1)
_UNSEEN = lazy.pattern(r"[\p{Cs}\xad\u200b\u200e\u200f\u2060\ufeff[\p{Cc}--\s]]", regex.VERSION1)
_CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\u3001-\u301f\uff01-\uff0f\uff1a-\uff20]"
_CJK_SPACE = lazy.pattern(f"(?<={_CJK}) | (?={_CJK})")
_FULL_WIDTH = re.compile(r"[０-９Ａ-Ｚａ-ｚ]|(?<=\d)[，．：／－](?=\d)")


class Word(NamedTuple):
    text: str
    spaced: bool
    """Whether a space comes before it."""
    literal: bool = False
    """A number, an address, a tag, a placeholder or the like, which is the same in any language."""


def words_of(sentence: str) -> list[Word]:
    sentence = unicodedata.normalize("NFC", HEAP_OF_MARKS.sub("", _UNSEEN.sub("", sentence)))
    words = []
    for match in _WORD.finditer(_FULL_WIDTH.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), sentence.strip())):
        text, spaced = match[0].lstrip(), bool(match["space"])
        if match["unspaced"]:
            words += [Word(word, spaced and not place) for place, word in enumerate(WordBreaker(text, "und"))]
        else:
            words.append(Word(text, spaced, bool(match["literal"])))
    return words


def source_words(sentence: str) -> list[Word]:
    """Without differences that do not change the meaning: the kind of apostrophe, and spaces in Chinese or Japanese."""
    return words_of(without_cjk_spaces(" ".join(sentence.replace("’", "'").split())))


def without_cjk_spaces(text: str) -> str:
    return text if text.isascii() else _CJK_SPACE.sub("", text)


def with_links_masked(text: str) -> str:
    """Put letters for each link and tag, so that a mark within one ends no sentence."""
    return _WHOLE.sub(lambda whole: "X" * len(whole[0]), text)


def joined(words: Iterable[Word]) -> str:
    return "".join(" " * word.spaced + word.text for word in words).strip()
