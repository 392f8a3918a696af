"""Turning text into the terms that keyword search matches."""

import functools
import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import chain
from typing import NamedTuple

import orjson

from wordkin.collections.words import word_spans
from wordkin.text.folding import folded, parts, without_particles
from wordkin.text.markup import masked
from wordkin.text.stems import stems_of
from wordkin.text.stop_words import stop_words
from wordkin.text.tokenizer import LONGEST_WORD, Tokenizer, TokenizerKind

RULES = 2
"""A new number has every collection make its terms again."""

# A term's place holds its word's position in the text, a hash of that word's spelling, and whether it has a capital.
POSITION_BITS = 24
POSITION, SPELLING, CAPITAL = (1 << POSITION_BITS) - 1, 0x7F << POSITION_BITS, 0x80 << POSITION_BITS

# Keeps the stop word "will" apart from the stem of "willing".
_STOP_MARK = "§"
_CACHED = 32_768
_STRING = re.compile(r"\S+")


class Word(NamedTuple):
    spelling: str
    """As written, in lower case."""
    is_stop: bool
    forms: tuple[str, ...]
    """Its stem, and any other term that stands for it. Two words match if they share one."""
    parts: tuple[str, ...]
    """A text that holds all of these terms holds the word too: max and retri, for max_retries."""
    terms: tuple[str, ...]
    """All that it is indexed under."""
    fingerprint: int
    """The upper bits of its places."""


class Terms(NamedTuple):
    """A text's terms in order, each with its place."""

    terms: list[str]
    places: list[int]
    length: int
    """In words, not counting stop words."""


class Analyzer:
    def __init__(self, kind: TokenizerKind, language: str) -> None:
        self.tokenizer, self._stops = Tokenizer(kind=kind, case="lower", language=language), stop_words(language)
        self._folded_stops = frozenset(map(folded, self._stops))
        self.word = functools.lru_cache(_CACHED)(self._word)
        self._in_short_string = functools.lru_cache(_CACHED)(self._in_string)
        self.recipe = orjson.dumps(
            {
                "tokenizer": {"kind": kind, "language": language},
                "stemmer": version("PyStemmer"),
                "stop_words": zlib.crc32(" ".join(sorted(self._stops)).encode()),
                "rules": RULES,
            }
        ).decode()
        """Everything that a text's terms depend on. Terms are made anew when any of it changes."""

    @staticmethod
    def of(tokenizer: Tokenizer) -> "Analyzer":
        return _analyzer(tokenizer.kind, tokenizer.language)

    @staticmethod
    def from_recipe(recipe: str) -> "Analyzer":
        """The present analyzer for a recipe's language. Its terms for plain words are those of earlier rules too."""
        tokenizer = orjson.loads(recipe)["tokenizer"]
        return _analyzer(tokenizer["kind"], tokenizer["language"])

    def words(self, text: str) -> list[Word]:
        return list(chain.from_iterable(self._cut(string)[0] for string in masked(text).split()))

    def located(self, text: str) -> Iterator[tuple[Word, int, int]]:
        """Each word with its start and end."""
        for string in _STRING.finditer(masked(text)):
            words, spans = self._cut(string[0])
            for at, (start, end) in enumerate(spans):
                yield words[at], start + (origin := string.start()), end + origin

    def terms(self, texts: Sequence[str]) -> list[Terms]:
        return [
            Terms(
                [term for word in words for term in word.terms],
                [word.fingerprint | at & POSITION for at, word in enumerate(words) for _ in word.terms],
                sum(not word.is_stop for word in words),
            )
            for words in map(self.words, texts)
        ]

    def _cut(self, string: str) -> tuple[list[Word], list[tuple[int, int]]]:
        return self._in_short_string(string) if len(string) <= LONGEST_WORD else self._in_string(string)

    def _in_string(self, string: str) -> tuple[list[Word], list[tuple[int, int]]]:
        is_whole = self.tokenizer.kind == "whitespace" or (_is_plain(string) and len(string) <= LONGEST_WORD)
        spans = [(0, len(string))] if is_whole else list(word_spans(string, self.tokenizer.language))
        return [self.word(string[start:end]) for start, end in spans], spans

    def _word(self, written: str) -> Word:
        spelling = self.tokenizer.normalize(written)
        fingerprint = zlib.crc32(spelling.encode()) & SPELLING | (CAPITAL if written[:1].isupper() else 0)
        if spelling in self._stops:
            term = (_STOP_MARK + folded(spelling),)
            return Word(spelling, True, term, (), term, fingerprint)
        forms, stems, whole = self._forms(spelling), tuple[str, ...](), False
        if self.tokenizer.kind == "words" and not (_is_plain(written) and written[1:].islower()):
            cut = list(map(self.tokenizer.normalize, parts(unicodedata.normalize("NFKC", written))))
            shortest = 3 if "'" in spelling else 2
            kept = [part for part in cut if (len(part) >= shortest or part.isdigit()) and part not in self._stops]
            stems = tuple(dict.fromkeys(self._forms(folded(part))[0] for part in kept))
            # An iPhone is a phone, but not every phone is an iPhone.
            whole = kept == cut or (kept == cut[1:] and cut[0] == "v" and "." in cut[1])
        return Word(spelling, False, forms, stems if whole else (), tuple(dict.fromkeys(forms + stems)), fingerprint)

    def _forms(self, spelling: str) -> tuple[str, ...]:
        """A stemmer needs the accents, so a word is stemmed both with them and as it is typed without."""
        plain, others = folded(spelling), []
        if not spelling.isascii():
            others = [plain, *without_particles(plain)]
        if plain.endswith("n't") or plain == "cannot":
            others.append("not")
        elif plain[1:2] == "." and plain[0].isalpha():
            others.append(plain.replace(".", ""))
        stems = map(folded, stems_of([unicodedata.normalize("NFKC", spelling), *others], self.tokenizer.language))
        unaccented_stop = [_STOP_MARK + plain] if plain == spelling and plain in self._folded_stops else []
        return tuple(dict.fromkeys([*stems, *unaccented_stop]))


def _is_plain(string: str) -> bool:
    return string.isascii() and string.isalpha()


_analyzer = functools.cache(Analyzer)
