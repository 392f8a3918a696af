"""Cutting a text into what the network translates at once: its sentences, or parts of one that is too long."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, takewhile

from wordkin import lazy
from wordkin.text.sentences import sentences
from wordkin.translator.carrying import Carrier, Spelt
from wordkin.translator.spelling import Token
from wordkin.translator.words import Word, joined, source_words, with_links_masked

PAUSE = lazy.pattern(r"\p{Terminal_Punctuation}|[–—]")
_SHARE_OF_LONGEST = 0.6


@dataclass(frozen=True)
class Segment:
    gap: str
    """The white space before it."""
    as_written: str
    tokens: tuple[Token, ...]
    """None at all, if it has no word to translate."""
    owners: list[Word]
    """For each token, the word that it is part of."""
    opening: list[Word]
    closing: list[Word]
    """Unknown marks and emoji at its ends. The network would take them for names, so they are kept from it."""


def segments_of(text: str, carrier: Carrier, language: str, longest: int) -> Iterator[Segment]:
    reached = 0
    for start, end in sentences(with_links_masked(text), language):
        gap, spelt, reached = text[reached:start], carrier.spelt(source_words(text[start:end])), end
        for part in (parts := list(_parts(spelt, longest))):
            yield _segment(gap, joined(one.word for one in part) if len(parts) > 1 else text[start:end], part, carrier)
            gap = " "


def _segment(gap: str, as_written: str, spelt: Sequence[Spelt], carrier: Carrier) -> Segment:
    if not any(one.word.text[0].isalpha() and not one.is_carried for one in spelt):
        return Segment(gap, as_written, (), [], [], [])
    opening, closing = ([one.word for one in takewhile(_is_unknown_mark, end)] for end in (spelt, spelt[::-1]))
    body = list(spelt[len(opening) : len(spelt) - len(closing)])
    if closing and PAUSE.match(closing[-1].text):
        # A network that has only seen sentences end in a full stop would not know when to end this one.
        body += [one for one in carrier.spelt([closing[-1]._replace(text=".")]) if not one.is_carried]
    first = body[0].tokens[0]
    tokens = Token.of(first.piece, first.case, spaced=False), *list(chain(*(one.tokens for one in body)))[1:]
    return Segment(gap, as_written, tokens, [one.word for one in body for _ in one.tokens], opening, closing[::-1])


def _is_unknown_mark(one: Spelt) -> bool:
    return one.is_carried and not (one.word.literal or any(map(str.isalnum, one.word.text)))


def _parts(spelt: Sequence[Spelt], longest: int) -> Iterator[Sequence[Spelt]]:
    """Cut a sentence that is too long after its last comma or the like that fits, or else between two words."""
    ends, start, pause = [0, *accumulate(len(one.tokens) for one in spelt)], 0, 0
    # The network is at its weakest near its limit, so the parts stay well below that.
    most = longest if ends[-1] <= longest else _SHARE_OF_LONGEST * longest
    for place, one in enumerate(spelt):
        while start < place and ends[place + 1] - ends[start] > most:
            yield spelt[start : (start := pause if pause > start else place)]
        pause = place + 1 if PAUSE.match(one.word.text) else pause
    yield spelt[start:]
