"""Finding the text that many documents repeat, such as footers and templates, and a letter's formalities."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from pydantic import BaseModel, ConfigDict

from wordkin.encoders.interface import TextEncoder
from wordkin.support import lazy
from wordkin.support.arrays import Bools, Ints
from wordkin.text.language import stop_words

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
_SENTENCE_END = re.compile(r"\s*(?:\n|(?<=[.!?:])\s|(?<=[。！？]))\s*")
_MENTION = re.compile(r"(?<![\w.+-])@(\w+)")
_NO_LETTER = re.compile(r"[\W\d_]+")
_NO_NAME = lazy.pattern(r"(?<![\w'’-])[\p{Ll}\p{Lo}]\w")
_MOST_SENTENCES = 2_000
_WORD = re.compile(r"\w+")
_OFTEN, _FEWEST_TEXTS = 0.02, 5
_TELLS_NOTHING = 0.03
"""The share of the other words' variance that a name may account for."""


class Repeated(BaseModel):
    """The sentences that several texts have, and the names that many are addressed to. Neither tells a subject."""

    model_config = ConfigDict(frozen=True, strict=True)

    holders: dict[str, int]
    """How many distinct texts have each sentence, by its hash."""
    names: list[str]

    @staticmethod
    def among(texts: Sequence[str], encoder: TextEncoder) -> "Repeated":
        names = _addressees(list(dict.fromkeys(texts)), encoder)
        distinct = {frozenset(map(_hash, _sentences(text, names))) for text in texts}
        counts = sorted(Counter(chain.from_iterable(distinct)).items(), key=lambda entry: (-entry[1], entry[0]))
        return Repeated(holders={key: count for key, count in counts[:_MOST_SENTENCES] if count > 2}, names=names)

    def without(self, text: str) -> str:
        """Leave out the sentences that far more texts have than have the rest, if that rest is more than a name.

        So a request loses its footer, and a form letter stays whole.
        """
        sentences = _sentences(text, self.names)
        holders = [self.holders.get(_hash(sentence), 1) for sentence in sentences]
        if (most := max(holders, default=1)) > 1:
            for limit in (math.sqrt(most), most / 2):
                rest = "\n".join(one for one, count in zip(sentences, holders, strict=True) if count <= max(limit, 2))
                if _NO_NAME.search(rest):
                    return rest
        return "\n".join(sentences) or text


def _addressees(texts: list[str], encoder: TextEncoder) -> list[str]:
    """Find the names that many texts mention with an @, or that open many and say nothing of what follows."""
    lower = list(map(str.lower, texts))
    least = max(_FEWEST_TEXTS, _OFTEN * len(texts))
    mentioned = Counter(name for text in lower for name in set(_MENTION.findall(text)))
    names = {name for name, count in mentioned.items() if count >= least}
    firsts = [found[0] if found else "" for found in map(_WORD.search, lower)]
    often = {word: count for word, count in Counter(firsts).items() if count >= least and word.isalpha()}
    subjects = often.keys() - names - stop_words(encoder.tokenizer.language)
    openers = [word for word in subjects if sum(word in text for text in lower) < 2 * often[word]]
    if openers:
        rests = encoder.embed(["\n".join(_sentences(text, [*names, *openers])) for text in texts]).vectors
        rests -= rests.mean(axis=0)
        variance = (rests**2).sum() / len(rests)
        for word in openers:
            offset = rests[[first == word for first in firsts]].mean(axis=0)
            # By chance alone, a mean of n rows has a 1 / n of their variance.
            if offset @ offset < (_TELLS_NOTHING + 1 / often[word]) * variance:
                names.add(word)
    return sorted(names)


def _sentences(text: str, names: list[str]) -> list[str]:
    """Cut a text into sentences, without the names and any other mention."""
    if "@" in text:
        text = _MENTION.sub(" ", text)
    if names:
        text = re.sub(rf"(?i)\b(?:{'|'.join(map(re.escape, names))})\b", " ", text)
    return list(filter(None, _SENTENCE_END.split(text.strip())))


def _hash(sentence: str) -> str:
    """Hash a sentence without its numbers, alike in every process."""
    return f"{zlib.crc32(_NO_LETTER.sub('', sentence.lower()).encode()):x}"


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

    def repeated(self, words: Sequence[str], more_than: float) -> Bools:
        """Mark the words that lie in a run which more than so many texts hold."""
        return np.convolve(self.holders(words) > more_than, np.ones(RUN, bool))[1 : len(words) + 1]


def runs_over(part: slice) -> slice:
    """Find the runs that take in some of these words or, if there are none, the words on both sides."""
    return slice(max(part.start + 2 - RUN, 0), part.stop + 1)


def letter_parts(text: str) -> tuple[str, str, str, str]:
    """Cut a text into its greeting, its message, its signature and the rest. Any may be empty."""
    greeting = _GREETING.match(text)
    start = greeting.end() if greeting else 0
    signature = _SIGNATURE.search(text, start)
    end, rest = signature.span() if signature else (len(text), len(text))
    return text[:start], text[start:end], text[end:rest], text[rest:]


def _runs(words: Sequence[str]) -> Ints:
    """Hash each run, as a polynomial that wraps around. The start and end count as words. A short text is one run."""
    hashes = np.fromiter(map(hash, ["^", *words, "$"]), np.int64)
    return np.convolve(hashes, _POWERS[: len(hashes)], "valid")
