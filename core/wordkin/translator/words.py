"""Converting between a sentence and the pieces that the network reads and writes.

A sentence is cut into words and marks that join up again as it was written. A word is spelt as pieces in lower case,
each with a shape. Names and numbers are not translated, but copied.

Stored translators depend on these rules, so they may never change.

A shape is a piece's letter case and whether a space comes before it. So `The`, `the` and `THE` share all that is learnt
about them, and a piece that is a whole word can start from that word's vector.
"""

import functools
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex
from icu4py.breakers import WordBreaker

from wordkin.support import lazy
from wordkin.support.arrays import Bools, Keys, rows_of
from wordkin.text.scripts import HEAP_OF_MARKS, UNSPACED
from wordkin.words.subwords import keys_of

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

_NUMBER = re.compile(r"\d+(?:[.,\s]\d+)*")
_MARK = re.compile(r"\D(?=(\d+))")

END, COPIED, FIRST_PIECE = range(3)
"""END begins a translation too. COPIED stands for a word that is copied as it is."""
LOWER, TITLE, UPPER, NUMBER = range(4)
SHAPES = 8

_OF_ONE_CASE = lazy.pattern(r"(?s)\p{Lu}+(?!\p{Ll})|.\P{Lu}*")
_LONGEST_PIECE = 32
_WORDS_REMEMBERED = 1 << 15

_TELLING_PIECE, _TELLING_SHARE = 4, 0.6
"""A new word is worth a guess if pieces of so many letters make up this share of it, as in a compound or a plural."""
_NO_NAME = lazy.pattern(r"\p{Hiragana}|^\p{Han}$")
"""So is one with a Japanese ending, or of one Chinese character, since such characters mean something alone."""
_LONGEST_NAME = 500
_JOINERS, _OPENERS = set("-'._&/"), set(':"«„“‘(¿¡–—>')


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
    """Cut a sentence into words, levelling the kinds of apostrophe and the spaces in Chinese or Japanese."""
    return words_of(without_cjk_spaces(" ".join(sentence.replace("’", "'").split())))


def without_cjk_spaces(text: str) -> str:
    return text if text.isascii() else _CJK_SPACE.sub("", text)


def with_links_masked(text: str) -> str:
    """Put letters for each link and tag, so that a mark within one ends no sentence."""
    return _WHOLE.sub(lambda whole: "X" * len(whole[0]), text)


def joined(words: Iterable[Word]) -> str:
    return "".join(" " * word.spaced + word.text for word in words).strip()


def marks_alike(source: str, target: str) -> Iterator[tuple[str, str]]:
    """Compare two spellings of one number: each kind of mark in the first, and what the second has in its place."""
    if _NUMBER.fullmatch(source) and _NUMBER.fullmatch(target):
        theirs = {mark.start() - before: mark[0] for before, mark in enumerate(_MARK.finditer(target))}
        for before, mark in enumerate(_MARK.finditer(source)):
            yield _kind(mark), theirs.get(mark.start() - before, "")


def with_marks(word: str, marks: Mapping[str, str]) -> str:
    return _MARK.sub(lambda mark: marks.get(_kind(mark), mark[0]), word) if _NUMBER.fullmatch(word) else word


def _kind(mark: re.Match[str]) -> str:
    """Name a mark together with what follows, since before three digits it may part thousands and not decimals."""
    return mark[0] + ("000" if len(mark[1]) == 3 else "0")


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
    if lower(part[0]) == part[0]:
        return LOWER
    return UPPER if len(part) > 1 and part.isupper() else TITLE


def copied(word: Word) -> Token:
    """A copied word's token, which tells only whether it is a number, a name or another word. An address is a name."""
    if word.text[0].isdigit():
        return Token.of(COPIED, NUMBER, word.spaced)
    is_name = word.literal or case_of(word.text) != LOWER
    return Token.of(COPIED, TITLE if is_name else LOWER, word.spaced)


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
        """Spell a word as tokens. There are none if it has a character that no piece has."""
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


class Spelt(NamedTuple):
    word: Word
    tokens: tuple[Token, ...]
    """Its pieces, or one COPIED token."""

    @property
    def is_copied(self) -> bool:
        return self.tokens[0].piece == COPIED

    @property
    def is_name(self) -> bool:
        return self.is_copied and case_of(self.word.text) != LOWER


@dataclass(frozen=True)
class Copier:
    """Decides which of a sentence's words are translated, and which are copied."""

    pieces: Pieces
    keys: Keys
    """The sorted hashes of the words that training settled, each in its own case."""
    is_copied: Bools
    capitals_are_names: bool
    """False for a language such as German."""

    def spelt(self, words: Sequence[Word]) -> list[Spelt]:
        """Give each word its tokens. Copied words that make one name are joined, or they might change places."""
        spellings = [spelling for word in words for spelling in (word.text, lower(word.text))]
        rows = rows_of(keys_of(spellings), self.keys).reshape(-1, 2).tolist()
        found = list[Spelt]()
        names = _like_names(words) if self.capitals_are_names else ()
        for place, (word, (own, plain)) in enumerate(zip(words, rows, strict=True)):
            row = own if own >= 0 or place in names else plain
            is_translated = not self.is_copied[row] if row >= 0 else self._is_worth_a_guess(word)
            found.append(Spelt(word, (is_translated and self.pieces.cut(word)) or (copied(word),)))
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
    if not (last[-1].is_copied and last[-1].word.text[0].isalnum()):
        return 0
    *_, before, own = last
    if before.is_copied and before.word.text[0].isalnum():
        return 2 * (not own.word.spaced or (before.is_name and own.is_name))
    is_joined = len(last) == 3 and last[0].is_copied and before.word.text in _JOINERS and not before.word.spaced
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
