"""Finding a text's words where they stand, and the terms under which each is indexed and looked for.

Unlike a model's tokenizer, this keeps long numbers and the parts of addresses: people search their own text for them.
"""

import functools
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.metadata import version
from typing import NamedTuple

import regex
from icu4py.breakers import WordBreaker

from wordkin.support import lazy
from wordkin.text.folding import folded, parts, stems_of, without_particles
from wordkin.text.language import stop_words
from wordkin.text.markup import masked
from wordkin.text.scripts import LETTER, UNSPACED
from wordkin.text.tokenizer import ELIDED, ELIDING_LANGUAGES, LONGEST_WORD, Tokenizer

RULES = 4
"""A new number has every keyword index made again."""
CAPITAL, SPELLING = 0x001, 0x3FE
"""The bits of a word's fingerprint: whether it begins with a capital, and a hash of its spelling."""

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
# Keeps the stop word "will" apart from the stem of "willing".
STOP_MARK = "§"
_STRING = re.compile(r"\S+")
_MARKS = '.,:;!?()"'
_REMEMBERED_STRINGS, _REMEMBERED_WORDS = 65_536, 16_384
_CONTRACTION = re.compile(r"(do|does|did|is|are|was|were|has|have|had|could|should|would|must|ca|wo)n'?t|(can)not")
# It leaves out what may be a contraction.
_PLAIN = re.compile(rf"[{_MARKS}]*+([a-zA-Z][a-z]{{1,{LONGEST_WORD - 1}}}+)(?<!nt)(?<!not)[{_MARKS}]*+")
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
    halves: tuple[str, ...] = ()
    """In a query, two terms that stand for it where they are side by side: head and phone, for headphones."""

    @property
    def sought(self) -> tuple[str, ...]:
        return self.forms + self.parts + self.halves


class Cut(NamedTuple):
    """The words of a string that has no white space."""

    words: tuple[Word, ...]
    spans: tuple[tuple[int, int], ...]


class _Cuts(dict[str, Cut]):
    """Remembers short strings. A hit in a plain dict is several times quicker than a call to a cached function."""

    def __init__(self, cut: Callable[[str], Cut]) -> None:
        self._cut = cut

    def __missing__(self, string: str) -> Cut:
        if len(self) >= _REMEMBERED_STRINGS:
            self.clear()
        cut = self._cut(string)
        return self.setdefault(string, cut) if len(string) <= LONGEST_WORD else cut


class Analyzer:
    def __init__(self, name: str) -> None:
        kind, language = name.split()
        self.tokenizer = Tokenizer.model_validate({"kind": kind, "case": "lower", "language": language})
        self.word = functools.lru_cache(_REMEMBERED_WORDS)(self._word)
        self.cuts = _Cuts(self.cut)
        self._language = language
        self._cuts_words = kind == "words"
        self._stops = stop_words(language)
        self._folded_stops = frozenset(map(folded, self._stops))
        self.recipe = zlib.crc32(" ".join([name, version("PyStemmer"), str(RULES), *sorted(self._stops)]).encode())
        """A hash of everything that a text's terms depend on."""

    @staticmethod
    @functools.cache
    def named(name: str) -> "Analyzer":
        """The one analyzer of a name that `name_for` gave."""
        return Analyzer(name)

    @staticmethod
    def name_for(tokenizer: Tokenizer) -> str:
        return f"{tokenizer.kind} {tokenizer.language}"

    def words(self, text: str) -> list[Word]:
        return [word for cut in map(self.cuts.__getitem__, masked(text).split()) for word in cut.words]

    def located(self, text: str, spans: Iterable[Sequence[int]] | None = None) -> list[tuple[Word, int, int]]:
        """Each word with its start and end: in all the text, or in some spans of it once it is `masked`."""
        if spans is None:
            text, spans = masked(text), [(0, len(text))]
        found = []
        for first, last in spans:
            for string in _STRING.finditer(text, first, last):
                origin = string.start()
                for word, (start, end) in zip(*self.cuts[string[0]], strict=True):
                    found.append((word, origin + start, origin + end))
        return found

    def written_at(self, text: str, position: int) -> str:
        """A text's word at some position, as it is written there."""
        for string in _STRING.finditer(masked(text)):
            spans = self.cuts[string[0]].spans
            if position < len(spans):
                return string[0][slice(*spans[position])]
            position -= len(spans)
        return ""

    def plain_words(self, strings: list[str]) -> list[tuple[str, str, int] | None]:
        """A short cut for the strings that are one content word in a to z: its spelling, term and fingerprint."""
        if not self._cuts_words or not self.tokenizer.lowers_ascii:
            return [None] * len(strings)
        bare = [found[1] if (found := _PLAIN.fullmatch(string)) else "" for string in strings]
        spellings = list(map(str.lower, bare))
        stops = self._folded_stops
        return [
            (spelling, folded(stem), _fingerprint(word, spelling)) if word and spelling not in stops else None
            for word, spelling, stem in zip(bare, spellings, stems_of(spellings, self._language), strict=True)
        ]

    def cut(self, string: str) -> Cut:
        bare = string.strip(_MARKS) if self._cuts_words else string
        is_word = _is_plain(bare) and len(bare) <= LONGEST_WORD and not _CONTRACTION.fullmatch(bare.lower())
        if is_word or not self._cuts_words:
            word = self._word(bare) if bare is string else self.word(bare)
            start = string.index(bare)
            return Cut((word,), ((start, start + len(bare)),))
        words: list[Word] = []
        spans: list[tuple[int, int]] = []
        for start, end in _word_spans(string, self._language):
            word = self.word(string[start:end])
            if self._language == "en" and (found := _CONTRACTION.fullmatch(word.spelling)):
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
            words = [word if word.is_stop else also_as(word, joined) for word in words]
        return Cut(tuple(words), tuple(spans))

    def _word(self, written: str) -> Word:
        is_small = written.isascii() and written.isalpha() and written.islower()
        spelling = written if is_small else self.tokenizer.normalize(written)
        fingerprint = _fingerprint(written, spelling)
        if spelling in self._stops:
            term = (STOP_MARK + folded(spelling),)
            return Word(spelling, True, term, (), term, fingerprint)
        if _is_plain(spelling) and spelling not in self._folded_stops:
            forms: tuple[str, ...] = (folded(stems_of([spelling], self._language)[0]),)
        else:
            forms = self._forms(spelling)
        if is_small or not self._cuts_words or (_is_plain(written) and written[1:].islower()):
            return Word(spelling, False, forms, (), forms, fingerprint)
        within, is_whole = self._parts(written, spelling)
        terms = tuple(dict.fromkeys((*forms, *within)))
        return Word(spelling, False, forms, tuple(within) if is_whole else (), terms, fingerprint)

    def _forms(self, spelling: str) -> tuple[str, ...]:
        """Stem a word both with its accents, which a stemmer needs, and as it is typed without."""
        plain = folded(spelling)
        others = [] if spelling.isascii() else [plain, *without_particles(plain)]
        if not plain.isalnum() and (joined := _JOINT.sub("", plain)):
            others.append(joined)
        stems = map(folded, stems_of([unicodedata.normalize("NFKC", spelling), *others], self._language))
        unaccented_stop = [STOP_MARK + plain] if plain == spelling and plain in self._folded_stops else []
        return tuple(dict.fromkeys([*stems, *unaccented_stop]))

    def _parts(self, written: str, spelling: str) -> tuple[list[str], bool]:
        """The terms within a word, and whether they are all of it. An iPhone is a phone, but not the reverse."""
        if _IDEOGRAPHS.fullmatch(spelling):
            return [*spelling, *(spelling[at : at + 2] for at in range(len(spelling) - 1))], False
        cut = list(map(self.tokenizer.normalize, parts(unicodedata.normalize("NFKC", written))))
        shortest = 3 if "'" in spelling else 2
        kept = [part for part in cut if (len(part) >= shortest or part.isdigit()) and part not in self._stops]
        is_whole = kept == cut or (kept == cut[1:] and cut[0] == "v" and "." in cut[1])
        return list(dict.fromkeys(self._forms(folded(part))[0] for part in kept)), is_whole


def also_as(word: Word, term: str) -> Word:
    """Let another term stand for a word, as wifi does for either half of Wi-Fi."""
    return word if term in word.terms else word._replace(forms=(*word.forms, term), terms=(*word.terms, term))


def _fingerprint(written: str, spelling: str) -> int:
    return zlib.crc32(spelling.encode()) & SPELLING | (CAPITAL if written[:1].isupper() else 0)


def _is_plain(string: str) -> bool:
    return string.isascii() and string.isalpha()


def _word_spans(string: str, language: str) -> Iterator[tuple[int, int]]:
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
