"""What differs between writing systems: their sets of characters, and where their sentences end.

The sets need `regex.VERSION1`.
"""

import re

from icu4py.breakers import SentenceBreaker

from wordkin.support import lazy

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
"""Scripts written without spaces, which ICU cuts with its dictionaries."""
UNSPACED_CHARACTER = lazy.pattern(UNSPACED)
LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"
IN_ADDRESS = rf"[{LETTER}\p{{M}}_.%+'\-]"

HEAP_OF_MARKS = lazy.pattern(r"\p{M}{31,}+")
"""No script stacks so many, and normalising them takes quadratic time."""

# ICU cannot take half of a surrogate pair.
_HALF_A_PAIR = re.compile(r"[\ud800-\udfff]")
_INITIAL = lazy.pattern(r"(?r)(?<!\S)\p{Lu}\.[ \xa0]\Z")


def sentences(text: str, language: str = "en") -> list[tuple[int, int]]:
    """Each sentence's start and end, without the white space around it.

    A line break always ends a sentence, so join hard-wrapped lines first. The full stop of an initial ends none, nor
    does that of an abbreviation that ICU lists for the language, such as "Mr." or "z.B.".
    """
    spans: list[tuple[int, int]] = []
    offset, after_initial = 0, False
    for segment in SentenceBreaker(_HALF_A_PAIR.sub("\ufffd", text), f"{language}@ss=standard"):
        if stripped := segment.strip():
            start = offset + len(segment) - len(segment.lstrip())
            spans.append((spans.pop()[0] if after_initial else start, start + len(stripped)))
        offset += len(segment)
        after_initial = bool(_INITIAL.search(segment[-4:]))
    return spans
