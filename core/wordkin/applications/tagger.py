"""A linear-chain CRF over each piece's spelling, shape and vector, and those of the pieces around it."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice, tee

import numpy as np
import regex

from wordkin.applications.pieces import PIECE, Hashes, hashed, plain, rows_of
from wordkin.arrays import Floats
from wordkin.elmo.contextual import Elmo
from wordkin.lexicon import Lexicon
from wordkin.results import Entity
from wordkin.vectors import unit

OUTSIDE = "O"
VECTORS_SEEN = 3
"""Those of the piece before, the piece itself and the piece after."""

Span = tuple[int, int, str]
"""The first piece, the one past the last, and the label."""

_SHAPES = {"Lu": "A", "Lt": "A", "Ll": "a", "Lo": "x", "Nd": "0", "Mn": "", "Mc": ""}
_PARAGRAPH_END = regex.compile(r"\n[^\S\n]*\n")
_PIECES_AT_ONCE = 1_000
_PASSAGES_AT_ONCE = 64


def features_of(pieces: Sequence[str], known: Sequence[bool]) -> Hashes:
    """A row for each piece. Beyond either end lie full stops, so a sentence looks the same alone and after another."""
    padded = [".", ".", *pieces, ".", "."]
    words, shapes = list(map(plain, padded)), list(map(_shape, padded))

    def own(at: int) -> Iterator[str]:
        for offset in range(-2, 3):
            yield f"w{offset} {words[at + offset]}"
            yield f"s{offset} {shapes[at + offset]}"
        word = words[at]
        yield from ("bias", f"p {word[:3]}", f"e2 {word[-2:]}", f"e3 {word[-3:]}", f"k {known[at - 2]} {shapes[at]}")
        yield f"sss {' '.join(shapes[at - 1 : at + 2])}"

    return hashed(chain.from_iterable(map(own, range(2, len(padded) - 2)))).reshape(len(pieces), -1)


def vectors_of(pieces: Sequence[str], lexicon: Lexicon) -> Floats:
    """Unit rows, or zeros for unknown pieces, with a row of zeros before and after."""
    vectors = np.zeros((len(pieces) + 2, lexicon.vectors.dim), np.float32)
    for place, entry in enumerate(lexicon.entries(pieces), 1):
        if entry:
            vectors[place] = entry.vector
        elif (row := lexicon.token_row(pieces[place - 1])) is not None:
            vectors[place] = lexicon.vectors.units[row]
    return unit(vectors)


def in_context(passages: Iterable[Sequence[str]], elmo: Elmo | None) -> Iterator[tuple[Sequence[str], Floats]]:
    """Each passage with a row for each piece, which has no columns without ELMo."""
    waiting = iter(passages)
    while some := list(islice(waiting, _PASSAGES_AT_ONCE)):
        rows = elmo.of_pieces(some) if elmo else [np.zeros((len(pieces), 0), np.float32) for pieces in some]
        yield from zip(some, rows, strict=True)


def spans_of(tags: Sequence[str]) -> list[Span]:
    """From IO, BIO, BIOES or BILOU tags. An inner tag that continues nothing begins a span."""
    spans: list[Span] = []
    for place, tag in enumerate(tags):
        if tag != OUTSIDE:
            continues = tag[0] in "IELM" and spans and spans[-1][1:] == (place, tag[2:]) and tags[place - 1][0] in "BIM"
            spans.append((spans.pop()[0] if continues else place, place + 1, tag[2:]))
    return spans


@dataclass(frozen=True)
class Tagger:
    tags: Sequence[str]
    features: Hashes
    feature_weights: Floats
    vector_weights: Floats
    transitions: Floats
    context_weights: Floats | None
    """For a tagger over ELMo."""

    def entities(self, texts: Sequence[str], lexicon: Lexicon, elmo: Elmo | None) -> list[list[Entity]]:
        found: list[list[Entity]] = [[] for _ in texts]
        passages, ahead = tee((at, places) for at, text in enumerate(texts) for places in _passages(text))
        pieces = ([texts[at][start:stop] for start, stop in places] for at, places in ahead)
        for (at, places), spans in zip(passages, self.spans(pieces, lexicon, elmo), strict=True):
            for first, end, label in spans:
                start, stop = places[first][0], places[end - 1][1]
                found[at].append(Entity(texts[at][start:stop], label, start, stop))
        return found

    def spans(self, passages: Iterable[Sequence[str]], lexicon: Lexicon, elmo: Elmo | None) -> Iterator[list[Span]]:
        return (self._spans(pieces, context, lexicon) for pieces, context in in_context(passages, elmo))

    def _spans(self, pieces: Sequence[str], context: Floats, lexicon: Lexicon) -> list[Span]:
        vectors = vectors_of(pieces, lexicon)
        rows = rows_of(features_of(pieces, [bool(row.any()) for row in vectors[1:-1]]), self.features)
        scores = np.einsum("pft,pf->pt", self.feature_weights[rows], (rows >= 0).astype(np.float32))
        for shift, weights in enumerate(self.vector_weights):
            scores += vectors[shift : shift + len(pieces)] @ weights
        if self.context_weights is not None:
            scores += context @ self.context_weights
        return spans_of([self.tags[at] for at in _best_path(scores, self.transitions)])


def _best_path(scores: Floats, transitions: Floats) -> list[int]:
    """Viterbi's algorithm."""
    best, steps = scores[0], []
    for row in scores[1:]:
        arrivals = best[:, None] + transitions
        steps.append(arrivals.argmax(axis=0))
        best = arrivals.max(axis=0) + row
    path = [int(best.argmax())]
    for step in reversed(steps):
        path.append(int(step[path[-1]]))
    return path[::-1]


def _passages(text: str) -> Iterator[list[tuple[int, int]]]:
    """The pieces' places, a paragraph at a time. A long one is cut at a full stop, if it has any."""
    places: list[tuple[int, int]] = []
    for match in PIECE.finditer(text):
        long = len(places) >= _PIECES_AT_ONCE and (text[places[-1][0]] in ".。" or len(places) >= 2 * _PIECES_AT_ONCE)
        if long or (
            places and match.start() - places[-1][1] > 1 and _PARAGRAPH_END.search(text, places[-1][1], match.start())
        ):
            yield places
            places = []
        places.append(match.span())
    if places:
        yield places


def _shape(piece: str) -> str:
    """McDonald is AaAa, and 3.14 is 0.0."""
    kinds = (_SHAPES.get(unicodedata.category(character), character) for character in piece)
    return "".join(kind for kind, _ in groupby(filter(None, kinds)))
