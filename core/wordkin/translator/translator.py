"""From texts to their translations: searching for each segment's, and joining those up."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from wordkin.translator.beam import Hypothesis, search
from wordkin.translator.carrying import Carrier
from wordkin.translator.network import Network
from wordkin.translator.numbers import with_marks
from wordkin.translator.segments import PAUSE, Segment, segments_of
from wordkin.translator.spelling import Pieces, Token
from wordkin.translator.words import Word, joined, without_cjk_spaces


@dataclass(frozen=True)
class Translation:
    text: str
    score: float
    """From 0 to 1: the geometric mean of its pieces' probabilities. 0 if the model knew no word of the source."""


@dataclass(frozen=True)
class Translator:
    network: Network
    source: Carrier
    target: Pieces
    language: str
    """The source's, for its abbreviations."""
    longest: int
    """The most tokens that are translated at once. The network is no good on more than it was trained on."""
    stretch: float
    number_marks: Mapping[str, str]

    def translate(self, texts: Sequence[str]) -> list[Translation]:
        cut = [list(segments_of(text, self.source, self.language, self.longest)) for text in texts]
        wanted = list(dict.fromkeys(one.tokens for one in chain.from_iterable(cut) if one.tokens))
        found = dict(zip(wanted, search(self.network, wanted, self.stretch), strict=True))
        return [self._joined(text, segments, found) for text, segments in zip(texts, cut, strict=True)]

    def _joined(self, text: str, segments: list[Segment], found: dict[tuple[Token, ...], Hypothesis]) -> Translation:
        written, total, count = list[str](), 0.0, 0
        for segment in segments:
            written.append(_gap(written[-1], segment.gap) if written else segment.gap)
            if best := found.get(segment.tokens):
                written.append(self._written(best.tokens, segment))
                total, count = total + best.log_probability, count + len(best.tokens) + 1
            else:
                written.append(segment.as_written)
        whole = "".join(written) + text[len(text.rstrip()) :] if count else text
        # Half a surrogate pair could not be written out.
        return Translation(whole.encode(errors="replace").decode(), round(math.exp(total / count), 4) if count else 0.0)

    def _written(self, tokens: list[Token], segment: Segment) -> str:
        words = [
            Word(with_marks(segment.owners[token.piece].text, self.number_marks), token.spaced)
            if token.piece < 0
            else self.target.written(token)
            for token in tokens
        ]
        words[0] = words[0]._replace(spaced=segment.owners[0].spaced)
        if segment.closing and PAUSE.match(segment.closing[0].text) and PAUSE.match(words[-1].text):
            words.pop()
        return joined([*segment.opening, *words, *segment.closing])


def _gap(before: str, in_source: str) -> str:
    """Sentences have no space between them in Chinese and Japanese, and need one in most other languages."""
    return in_source if in_source not in ("", " ") else without_cjk_spaces(f"{before[-1:]} ")[1:]
