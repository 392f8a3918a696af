"""Text cut for classifiers and taggers, which need what the tokenizer drops: punctuation, capitals, numbers, places.

Stored weights belong to these tokens and to the hashes of features made from them, so neither may ever change.
"""

import unicodedata
import zlib
from collections.abc import Iterable

import numpy as np
import regex
from numpy.typing import NDArray

from wordkin.support import lazy
from wordkin.text.markup import FILLER, without_markup

Hashes = NDArray[np.uint32]

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}_\xad\u200c\u200d]--{_UNSPACED}]"
_CLITIC = rf"['’](?i:s|d|m|ll|re|ve)(?!{_LETTER})"
RAW_TOKEN = lazy.pattern(
    rf"""
      (?: \p{{Lu}}\. ){{2,8}}
    | {_CLITIC}
    | {_LETTER}{{1,64}} (?: (?: (?!{_CLITIC})['’] | (?<=\d)[.,](?=\d) ) {_LETTER}{{1,64}} ){{0,4}}
    | \S \p{{M}}{{0,8}}
    """,
    regex.VERBOSE | regex.VERSION1,
)

_DIGIT = lazy.pattern(r"\d")
_INVISIBLE = r"\s\p{Cc}\p{Default_Ignorable_Code_Point}"
_VISIBLE = lazy.pattern(rf"[^{_INVISIBLE}]")
_WORD_SYMBOL_OR_SMILEY = lazy.pattern(rf"[^{_INVISIBLE}\p{{P}}]|[:;]['-]?[()/*]")
# An emoji's joiners, skin tones and tags all extend it. A variation selector is often left behind alone.
_EMOJI = lazy.pattern(
    r"""
    (?: [0-9\#*] \ufe0f? \u20e3 | [©®™] \ufe0f
      | [[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}\ufe0e\ufe0f]--[©®™]]
    ) [\p{GCB=Extend}\p{GCB=SpacingMark}\u200d]*+
    """,
    regex.VERBOSE | regex.VERSION1,
)


def unless_blank(text: str) -> str:
    """Give the text, or nothing if none of it can be seen."""
    return text if _VISIBLE.search(text) else ""


def readable(text: str) -> str:
    """Give the text without its HTML, or nothing if only punctuation is left. A smiley says something, and stays."""
    text = without_markup(text).replace(FILLER, "")
    return text if _WORD_SYMBOL_OR_SMILEY.search(text) else ""


def without_emoji(text: str) -> str:
    """Put spaces for each emoji, so that the rest keeps its offsets."""
    return text if text.isascii() else _EMOJI.sub(lambda emoji: " " * len(emoji[0]), text)


def plain(token: str) -> str:
    """Lower-case a token, and make every digit a 0."""
    if token.isascii() and token.isalpha():
        return token.lower()
    return _DIGIT.sub("0", unicodedata.normalize("NFC", token).lower().replace("’", "'"))


def hashed(features: Iterable[str]) -> Hashes:
    """Hash features. A model holds only the hashes, so it does not spell out what it was trained on."""
    return np.fromiter((zlib.crc32(feature.encode(errors="replace")) for feature in features), np.uint32)
