"""Telling a line that was wrapped from one that ends a paragraph, and joining the wrapped ones."""

from collections.abc import Sequence
from itertools import pairwise

from wordkin import lazy

WIDEST_WRAP = 200
"""Characters. A longer line is a paragraph of its own."""

_FULL = 0.8
_WIDE = lazy.pattern(r"[\p{East_Asian_Width=W}\p{East_Asian_Width=F}]+")
_UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u3001-\u303f\uff01-\uff60"
_UNSPACED = lazy.pattern(f"[{_UNSPACED_SCRIPTS}]")
_FIRST_WORD = lazy.pattern(rf"[^\s{_UNSPACED_SCRIPTS}]*")
_SENTENCE_END = lazy.pattern(r"(?r)[\p{Sentence_Terminal}…:：][\p{Pe}\p{Pf}\p{Pi}\"']*\Z")
_BULLET = lazy.pattern(r"[•◦▪▫‣●○■·]|[*+-]\s")
_NUMBER = lazy.pattern(r"\(?(?:\d{1,2}|[a-z])[.)]\s")


def wide_characters(text: str) -> int:
    """How many characters take two columns, as those of Chinese, Japanese and Korean do."""
    return 0 if text.isascii() else sum(map(len, _WIDE.findall(text)))


def columns(line: str) -> int:
    return len(line) + wide_characters(line)


def ends_sentence(line: str) -> bool:
    return bool(_SENTENCE_END.search(line[-8:]))


def is_full(line: str, following: str, width: int) -> bool:
    """Whether the line left no room, or little, for the first word of the following one."""
    word = _FIRST_WORD.match(following)
    return columns(line) + 1 + (word.end() if word else 0) >= _FULL * width


def runs_on(before: str, line: str, following: str) -> bool:
    """Whether a paragraph goes on from `line` to `following`. The lines around it show how wide the text is."""
    lines, ended = (before, line, following), ends_sentence(line)
    if _BULLET.match(following) or (_NUMBER.match(following) and (ended or _NUMBER.match(line))):
        return False
    if not ended and (following[0].islower() or (before and _UNSPACED.match(following))):
        return True
    return max(map(len, lines)) <= WIDEST_WRAP and is_full(line, following, max(map(columns, lines)))


def joined(lines: Sequence[str]) -> str:
    """Join lines that are stripped and not empty. No space comes after a word's hyphen, or in an unspaced script."""
    parts = list(lines[:1])
    for line, following in pairwise(lines):
        hyphenated = line[-1] in "-‐" and line[-2:-1].isalnum()
        unspaced = _UNSPACED.match(line[-1]) or _UNSPACED.match(following)
        parts += "" if hyphenated or unspaced else " ", following
    return "".join(parts)
