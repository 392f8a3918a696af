"""Which words of a source sentence are carried over as they are, and which the network translates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wordkin import lazy
from wordkin.arrays import Bools, Keys, rows_of
from wordkin.translator.spelling import CARRIED, LOWER, TITLE, Pieces, Token, carried, case_of, lower
from wordkin.translator.words import Word, joined
from wordkin.words.hashing import keys_of

_TELLING_PIECE, _TELLING_SHARE = 4, 0.6
"""A new word is worth a guess if pieces of so many letters make up this share of it, as in a compound or a plural."""
_NO_NAME = lazy.pattern(r"\p{Hiragana}|^\p{Han}$")
"""So is one with a Japanese ending, or of one Chinese character, since such characters mean something alone."""
_LONGEST_NAME = 500
_JOINERS, _OPENERS = set("-'._&/"), set(':"«„“‘(¿¡–—>')


class Spelt(NamedTuple):
    word: Word
    tokens: tuple[Token, ...]
    """Its pieces, or one CARRIED token."""

    @property
    def is_carried(self) -> bool:
        return self.tokens[0].piece == CARRIED

    @property
    def is_name(self) -> bool:
        return self.is_carried and case_of(self.word.text) != LOWER


@dataclass(frozen=True)
class Carrier:
    pieces: Pieces
    keys: Keys
    """The sorted hashes of the words that training settled, each in its own case."""
    is_carried: Bools
    capitals_are_names: bool
    """False for a language such as German."""

    def spelt(self, words: Sequence[Word]) -> list[Spelt]:
        """Carried words that make one name, such as New York, become one word. Apart, they might change places."""
        spellings = [spelling for word in words for spelling in (word.text, lower(word.text))]
        rows, found = rows_of(keys_of(spellings), self.keys).reshape(-1, 2).tolist(), list[Spelt]()
        names = _like_names(words) if self.capitals_are_names else ()
        for place, (word, (own, plain)) in enumerate(zip(words, rows, strict=True)):
            row = own if own >= 0 or place in names else plain
            is_translated = not self.is_carried[row] if row >= 0 else self._is_worth_a_guess(word)
            found.append(Spelt(word, (is_translated and self.pieces.cut(word)) or (carried(word),)))
            if size := _size_of_name(found[-3:]):
                parts = found[-size:]
                found[-size:] = [parts[0]._replace(word=parts[0].word._replace(text=joined(one.word for one in parts)))]
        return found

    def _is_worth_a_guess(self, word: Word) -> bool:
        if word.literal or (self.capitals_are_names and case_of(word.text) != LOWER):
            return False
        if _NO_NAME.search(word.text):
            return True
        lengths = (len(self.pieces.spelling(token)) for token in self.pieces.cut(word))
        return sum(length for length in lengths if length >= _TELLING_PIECE) >= _TELLING_SHARE * len(word.text)


def _size_of_name(last: Sequence[Spelt]) -> int:
    """How many of the last three words belong together, or 0."""
    if len(last) < 2 or sum(len(one.word.text) for one in last) > _LONGEST_NAME:
        return 0
    if not (last[-1].is_carried and last[-1].word.text[0].isalnum()):
        return 0
    *_, before, own = last
    if before.is_carried and before.word.text[0].isalnum():
        return 2 * (not own.word.spaced or (before.is_name and own.is_name))
    is_joined = len(last) == 3 and last[0].is_carried and before.word.text in _JOINERS and not before.word.spaced
    return 3 * (is_joined and (not own.word.spaced or (before.word.text == "." and own.is_name)))


def _like_names(words: Sequence[Word]) -> set[int]:
    """The places of the capitals that mark a name even on a known word, as in "Rose Smith met Bill"."""
    cases = [case_of(word.text) for word in words if word.text.isalpha()]
    if 3 * cases.count(LOWER) < len(cases):
        return set()
    is_title = [case_of(word.text) == TITLE and len(word.text) > 1 for word in words] + [False]
    first = next((place for place, word in enumerate(words) if word.text[0].isalpha()), 0)
    is_inside = [place > first and words[place - 1].text[-1] not in _OPENERS for place in range(len(words))]
    return {place for place in range(len(words)) if is_title[place] and (is_inside[place] or is_title[place + 1])}
