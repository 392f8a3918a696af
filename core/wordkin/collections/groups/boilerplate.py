"""Finding the text that many documents repeat, such as footers and templates, and a letter's formalities."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from wordkin import lazy
from wordkin.arrays import Bools, Ints

RUN = 8
"""Texts seldom have so many words in a row in common by chance."""
_POWERS = np.int64(1_000_003) ** np.arange(RUN)
_CAPITALISED = r"\p{Lu}(?:\w?\.|[\w'’-]*+)"
_NAME = rf"{_CAPITALISED}(?:,?[ ]{_CAPITALISED}){{0,5}}"
_GREETING = lazy.pattern(
    rf"""(?x) \s*+ (?: (?i:dear|lieber?|cher|chère|estimad[oa]|prezad[oa]|gentile|уважаем\w+) (?:\ [^\s,:]++){{1,3}}
        | (?i:hi|hello|hallo|hola|olá|bonjour|ciao|sehr\ geehrter?) \ {_NAME} ) [,:!\r\n]"""
)
_SIGNATURE = lazy.pattern(
    rf"""(?x) (?: \sSent\ from\ my (?:\ \w++){{1,2}} | [.!?\n] \s?+ (?: -- | (?:\w++\ ){{0,2}}
        (?i:regards|wishes|sincerely|faithfully|truly|respectfully|yours|best|cheers|thanks|thank\ you|signed
          |grüßen?|gruß|cordialement|saludos|atentamente|atenciosamente|saluti|groeten?|уважением) [,\r\n]
    ) \s*+ {_NAME} (?:\ \d++)? (?:\r?\n{_NAME})? ) (?= \.\s | \.?\ *+(?:[\r\n]|$) )"""
)


class Boilerplate:
    """Counts how many of some texts hold each run of words. A text is a list of words, cut in any way."""

    def __init__(self, texts: Iterable[Sequence[str]]) -> None:
        hashes = np.fromiter(chain.from_iterable(set(_runs(words).tolist()) for words in texts), np.int64)
        hashes.sort()
        # Most runs are in one text, and are not kept. The greatest hash ends every search.
        again = np.append(hashes[1:][hashes[1:] == hashes[:-1]], np.iinfo(np.int64).max)
        self._runs, self._others = np.unique(again, return_counts=True)

    def holders(self, words: Sequence[str]) -> Ints:
        """For each run of one of the texts, count the texts that hold it. The first run begins before the text."""
        hashes = _runs(words)
        places = self._runs.searchsorted(hashes)
        return np.where(self._runs[places] == hashes, self._others[places] + 1, 1)

    def repeated(self, words: Sequence[str], more_than: float = 2) -> Bools:
        """Mark the words that lie in a run which more than so many texts hold."""
        return np.convolve(self.holders(words) > more_than, np.ones(RUN, bool))[1 : len(words) + 1]


def runs_over(part: slice) -> slice:
    """Find the runs that take in some of these words or, if there are none, the words on both sides."""
    return slice(max(part.start + 2 - RUN, 0), part.stop + 1)


def letter_parts(text: str) -> tuple[str, str, str, str]:
    """Cut a text into its greeting, its message, its signature and the rest. Any may be empty."""
    start = greeting.end() if (greeting := _GREETING.match(text)) else 0
    end, rest = signature.span() if (signature := _SIGNATURE.search(text, start)) else (len(text), len(text))
    return text[:start], text[start:end], text[end:rest], text[rest:]


def _runs(words: Sequence[str]) -> Ints:
    """Hash each run, as a polynomial that wraps around. The start and end count as words. A short text is one run."""
    hashes = np.fromiter(map(hash, ["^", *words, "$"]), np.int64)
    return np.convolve(hashes, _POWERS[: len(hashes)], "valid")
