"""Between words and what the network reads and writes: pieces in lower case, each with a shape.

A shape is a piece's letter case and whether a space comes before it. So `The`, `the` and `THE` share all that is learnt
about them, and a piece that is a whole word can start from that word's vector.
"""

import functools
import math
from collections.abc import Mapping
from typing import NamedTuple

from wordkin import lazy
from wordkin.translator.words import Word

END, CARRIED, FIRST_PIECE = range(3)
"""END begins a translation too. CARRIED stands for a word that is copied as it is."""
LOWER, TITLE, UPPER, NUMBER = range(4)
SHAPES = 8

_OF_ONE_CASE = lazy.pattern(r"(?s)\p{Lu}+(?!\p{Ll})|.\P{Lu}*")
_LONGEST_PIECE = 32
_WORDS_REMEMBERED = 1 << 15


class Token(NamedTuple):
    piece: int
    shape: int

    @classmethod
    def of(cls, piece: int, case: int, spaced: bool) -> "Token":
        return cls(piece, 2 * case + spaced)

    @property
    def case(self) -> int:
        return self.shape // 2

    @property
    def spaced(self) -> bool:
        return bool(self.shape % 2)


def lower(text: str) -> str:
    """Lower only the letters that would come back as they were, which İ and ẞ would not."""
    if text.isascii():
        return text.lower()
    return "".join(letter.lower() if letter.lower().upper() == letter else letter for letter in text)


def parts_of(word: str) -> list[str]:
    """Cut where the case changes, as in `iPhone`, so that each part has one."""
    return _OF_ONE_CASE.findall(word)


def case_of(part: str) -> int:
    return LOWER if lower(part[0]) == part[0] else UPPER if len(part) > 1 and part.isupper() else TITLE


def carried(word: Word) -> Token:
    """The network is told only whether it is a number, a name or another word. An address acts as a name."""
    is_name = word.literal or case_of(word.text) != LOWER
    return Token.of(CARRIED, NUMBER if word.text[0].isdigit() else TITLE if is_name else LOWER, word.spaced)


class Pieces:
    """One language's pieces. A word is cut into those that are likeliest together (Kudo 2018)."""

    def __init__(self, scores: Mapping[str, float]) -> None:
        """`scores` has each piece's log probability."""
        self.scores, self.spellings = scores, list(scores)
        self._known = {spelling: (place, score) for place, (spelling, score) in enumerate(scores.items())}
        self.cut = functools.lru_cache(_WORDS_REMEMBERED)(self._cut)

    def __len__(self) -> int:
        return FIRST_PIECE + len(self.spellings)

    def spelling(self, token: Token) -> str:
        return self.spellings[token.piece - FIRST_PIECE]

    def written(self, token: Token) -> Word:
        text = self.spelling(token)
        capitals = len(text) if token.case == UPPER else int(token.case == TITLE)
        return Word("".join(map(_upper, text[:capitals])) + text[capitals:], token.spaced)

    def _cut(self, word: Word) -> tuple[Token, ...]:
        """No tokens, if the word has a character that no piece has."""
        tokens: list[Token] = []
        for part in parts_of(word.text):
            if not (places := self._likeliest(lower(part))):
                return ()
            case = case_of(part)
            for place in places:
                tokens.append(Token.of(FIRST_PIECE + place, case, word.spaced and not tokens))
                case = LOWER if case == TITLE else case
        return tuple(tokens)

    def _likeliest(self, text: str) -> tuple[int, ...]:
        best: list[tuple[float, tuple[int, ...]]] = [(0, ())]
        for end in range(1, len(text) + 1):
            starts = range(max(end - _LONGEST_PIECE, 0), end)
            found = ((best[start], self._known.get(text[start:end])) for start in starts)
            ways = ((score + last[1], (*before, last[0])) for (score, before), last in found if last)
            best.append(max(ways, default=(-math.inf, ())))
        return best[-1][1] if best[-1][0] > -math.inf else ()


def _upper(letter: str) -> str:
    return letter.upper() if len(letter.upper()) == 1 else letter
