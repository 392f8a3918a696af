"""The terms under which each written word is indexed and looked for."""

import functools
import re
import unicodedata
import zlib
from collections.abc import Callable
from typing import NamedTuple

from wordkin import lazy
from wordkin.collections.word_spans import word_spans
from wordkin.text.folding import folded, parts, without_particles
from wordkin.text.stems import stems_of
from wordkin.text.stop_words import stop_words
from wordkin.text.tokenizer import LONGEST_WORD, Tokenizer

# A term's place holds its word's position in the text, a hash of that word's spelling, and whether it has a capital.
POSITION_BITS = 20
POSITION, SPELLING, CAPITAL = (1 << POSITION_BITS) - 1, 0x7FF << POSITION_BITS, 1 << 31

# Keeps the stop word "will" apart from the stem of "willing".
_STOP_MARK = "§"
_REMEMBERED_STRINGS, _REMEMBERED_WORDS = 65_536, 16_384
_CONTRACTION = re.compile(r"(do|does|did|is|are|was|were|has|have|had|could|should|would|must|ca|wo)n'?t|(can)not")
_UNCONTRACTED = {"ca": "can", "wo": "will"}
# What people leave out of O'Brien, max_retries, U.S.A. and 1,000.
_JOINT = re.compile(r"['_·]|(?<=[^\W\d])\.|,(?=\d{3}\b)")
_IDEOGRAPHS = lazy.pattern(r"\p{Han}{2,}")


class Word(NamedTuple):
    spelling: str
    """As written, in lower case."""
    is_stop: bool
    forms: tuple[str, ...]
    """Its stem, and any other term that stands for it."""
    parts: tuple[str, ...]
    """A text that holds all of these terms holds the word too: max and retri, for max_retries."""
    terms: tuple[str, ...]
    """All that it is indexed under."""
    fingerprint: int
    """The upper bits of its places."""


Cut = tuple[list[Word], list[tuple[int, int]]]
"""Words, and where each starts and ends."""


class _Cuts(dict[str, Cut]):
    """Remembers short strings. A hit in a plain dict is several times quicker than a call to a cached function."""

    def __init__(self, cut: Callable[[str], Cut]) -> None:
        self._cut = cut

    def __missing__(self, string: str) -> Cut:
        if len(self) >= _REMEMBERED_STRINGS:
            self.clear()
        cut = self._cut(string)
        return self.setdefault(string, cut) if len(string) <= LONGEST_WORD else cut


class WordForms:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self.stops = tokenizer, stop_words(tokenizer.language)
        self._folded_stops = frozenset(map(folded, self.stops))
        self.word = functools.lru_cache(_REMEMBERED_WORDS)(self._word)
        self.cuts = _Cuts(self._cut)
        """The words of any string that has no white space."""

    def _cut(self, string: str) -> Cut:
        language = self._tokenizer.language
        is_word = _is_plain(string) and len(string) <= LONGEST_WORD and not _CONTRACTION.fullmatch(string.lower())
        if is_word or self._tokenizer.kind == "whitespace":
            return [self._word(string)], [(0, len(string))]
        words: list[Word] = []
        spans: list[tuple[int, int]] = []
        for start, end in word_spans(string, language):
            word = self.word(string[start:end])
            if language == "en" and (found := _CONTRACTION.fullmatch(word.spelling)):
                # So "wouldn't recommend" is "would not recommend", in another spelling.
                verb = found[1] or found[2]
                pair = self.word(_UNCONTRACTED.get(verb, verb)), self.word("not")
                words += (one._replace(fingerprint=word.fingerprint) for one in pair)
                spans += (start, start + len(verb)), (start + len(verb), end)
            else:
                words.append(word)
                spans.append((start, end))
        if len(spans) == 2 and string[spans[0][1] : spans[1][0]] == "-":
            joined = self.word(words[0].spelling + words[1].spelling).forms[0]
            words = [word if word.is_stop else _also_as(word, joined) for word in words]
        return words, spans

    def _word(self, written: str) -> Word:
        spelling = self._tokenizer.normalize(written)
        fingerprint = zlib.crc32(spelling.encode()) & SPELLING | (CAPITAL if written[:1].isupper() else 0)
        if spelling in self.stops:
            term = (_STOP_MARK + folded(spelling),)
            return Word(spelling, True, term, (), term, fingerprint)
        forms = self._forms(spelling)
        if self._tokenizer.kind == "whitespace" or (_is_plain(written) and written[1:].islower()):
            return Word(spelling, False, forms, (), forms, fingerprint)
        within, is_whole = self._parts(written, spelling)
        terms = tuple(dict.fromkeys((*forms, *within)))
        return Word(spelling, False, forms, tuple(within) if is_whole else (), terms, fingerprint)

    def _forms(self, spelling: str) -> tuple[str, ...]:
        """A stemmer needs the accents, so a word is stemmed both with them and as it is typed without."""
        plain = folded(spelling)
        others = [] if spelling.isascii() else [plain, *without_particles(plain)]
        if not plain.isalnum() and (joined := _JOINT.sub("", plain)):
            others.append(joined)
        stems = map(folded, stems_of([unicodedata.normalize("NFKC", spelling), *others], self._tokenizer.language))
        unaccented_stop = [_STOP_MARK + plain] if plain == spelling and plain in self._folded_stops else []
        return tuple(dict.fromkeys([*stems, *unaccented_stop]))

    def _parts(self, written: str, spelling: str) -> tuple[list[str], bool]:
        """The terms within a word, and whether they are all of it. An iPhone is a phone, but not the reverse."""
        if _IDEOGRAPHS.fullmatch(spelling):
            return [*spelling, *(spelling[at : at + 2] for at in range(len(spelling) - 1))], False
        cut = list(map(self._tokenizer.normalize, parts(unicodedata.normalize("NFKC", written))))
        shortest = 3 if "'" in spelling else 2
        kept = [part for part in cut if (len(part) >= shortest or part.isdigit()) and part not in self.stops]
        is_whole = kept == cut or (kept == cut[1:] and cut[0] == "v" and "." in cut[1])
        return list(dict.fromkeys(self._forms(folded(part))[0] for part in kept)), is_whole


def _also_as(word: Word, term: str) -> Word:
    """Both halves of Wi-Fi are wifi too."""
    return word if term in word.terms else word._replace(forms=(*word.forms, term), terms=(*word.terms, term))


def _is_plain(string: str) -> bool:
    return string.isascii() and string.isalpha()
