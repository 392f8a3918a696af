"""A linear-chain CRF over each token's spelling, shape and vector, and those of the tokens around it."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, groupby, islice, pairwise, tee
from typing import Any

import numpy as np
from icu4py.breakers import CharacterBreaker

from wordkin import lazy
from wordkin.arrays import Floats, rows_of, unit
from wordkin.elmo.contextual import Elmo
from wordkin.elmo.files import ELMO
from wordkin.folder.capability import Capabilities, Capability, Columns
from wordkin.folder.draft import Draft
from wordkin.heads.linear import FEATURE_WEIGHTS, FEATURES, VECTOR_WEIGHTS, Linear, labels_of
from wordkin.text.features import RAW_TOKEN, Hashes, hashed, plain, without_emoji
from wordkin.words.files import WORDS
from wordkin.words.lexicon import Lexicon

OUTSIDE = "O"
VECTORS_SEEN = 3
"""A token is tagged by its own vector and those of its two neighbours."""

Span = tuple[int, int, str]
"""The first token, the one past the last, and the label."""

_SHAPES = {"Lu": "A", "Lt": "A", "Ll": "a", "Lo": "x", "Nd": "0", "Mn": "", "Mc": ""}
_PARAGRAPH_END = lazy.pattern(r"\n[^\S\n]*\n")
_TOKENS_AT_ONCE = 1_000
_PASSAGES_AT_ONCE = 64
_TRANSITIONS, _CONTEXT_WEIGHTS = "transitions.npy", "context-weights.npy"


@dataclass(frozen=True)
class Entity:
    text: str
    label: str
    start: int
    end: int


def features_of(tokens: Sequence[str], known: Sequence[bool]) -> Hashes:
    """Hash each token's features. Full stops pad both ends, so a sentence looks the same alone and after another."""
    padded = [".", ".", *tokens, ".", "."]
    words, shapes = list(map(plain, padded)), list(map(_shape, padded))

    def own(at: int) -> Iterator[str]:
        for offset in range(-2, 3):
            yield f"w{offset} {words[at + offset]}"
            yield f"s{offset} {shapes[at + offset]}"
        word = words[at]
        yield from ("bias", f"p {word[:3]}", f"e2 {word[-2:]}", f"e3 {word[-3:]}", f"k {known[at - 2]} {shapes[at]}")
        yield f"sss {' '.join(shapes[at - 1 : at + 2])}"

    return hashed(chain.from_iterable(map(own, range(2, len(padded) - 2)))).reshape(len(tokens), -1)


def vectors_of(tokens: Sequence[str], lexicon: Lexicon) -> Floats:
    """Look up unit vectors, with zeros for unknown tokens and a row of zeros at either end."""
    vectors = np.zeros((len(tokens) + 2, lexicon.vectors.dim), np.float32)
    for place, entry in enumerate(lexicon.entries(tokens), 1):
        if entry:
            vectors[place] = entry.vector
        elif (row := lexicon.token_row(tokens[place - 1])) is not None:
            vectors[place] = lexicon.vectors.units[row]
    return unit(vectors)


def in_context(passages: Iterable[Sequence[str]], elmo: Elmo | None) -> Iterator[tuple[Sequence[str], Floats]]:
    """Pair each passage with its tokens' ELMo vectors, which have no columns without ELMo."""
    waiting = iter(passages)
    while some := list(islice(waiting, _PASSAGES_AT_ONCE)):
        rows = elmo.for_tagging(some) if elmo else [np.zeros((len(tokens), 0), np.float32) for tokens in some]
        yield from zip(some, rows, strict=True)


def spans_of(tags: Sequence[str]) -> list[Span]:
    """Decode IO, BIO, BIOES or BILOU tags. An inner tag that continues nothing begins a span."""
    spans: list[Span] = []
    for place, tag in enumerate(tags):
        if tag != OUTSIDE:
            continues = tag[0] in "IELM" and spans and spans[-1][1:] == (place, tag[2:]) and tags[place - 1][0] in "BIM"
            spans.append((spans.pop()[0] if continues else place, place + 1, tag[2:]))
    return spans


@dataclass(frozen=True)
class Tagger:
    weights: Linear
    transitions: Floats
    context_weights: Floats | None
    """Only a tagger over ELMo has these."""
    lexicon: Lexicon
    elmo: Elmo | None

    def add_to(self, draft: Draft) -> None:
        self.weights.add_to(draft)
        draft.generation.save(_TRANSITIONS, self.transitions)
        if self.context_weights is not None:
            draft.generation.save(_CONTEXT_WEIGHTS, self.context_weights)

    def entities(self, texts: Sequence[str]) -> list[list[Entity]]:
        """A text is tagged as if it had no emoji, except that no name runs across one."""
        found: list[list[Span]] = [[] for _ in texts]
        passages, ahead = tee((at, places) for at, text in enumerate(texts) for places in _passages(text))
        cut = ([texts[at][start:stop] for start, stop in places] for at, places in ahead)
        for (at, places), (tokens, context) in zip(passages, in_context(cut, self.elmo), strict=True):
            after_emoji = [bool(texts[at][stop:start].strip()) for (_, stop), (start, _) in pairwise(places)]
            spans = self._spans(tokens, context, after_emoji)
            found[at] += [(places[first][0], places[end - 1][1], label) for first, end, label in spans]
        return list(map(_entities, texts, found))

    def spans(self, passages: Iterable[Sequence[str]]) -> Iterator[list[Span]]:
        for tokens, context in in_context(passages, self.elmo):
            yield self._spans(tokens, context, [False] * (len(tokens) - 1))

    @cached_property
    def _parting_transitions(self) -> Floats:
        """The transitions, less those by which a name goes on."""
        tags = self.weights.labels
        goes_on = [[after == f"I-{before[2:]}" for after in tags] for before in tags]
        return np.where(goes_on, np.float32(-np.inf), self.transitions)

    def _spans(self, tokens: Sequence[str], context: Floats, parted: Sequence[bool]) -> list[Span]:
        """`parted` says of each token but the first whether it is kept out of a name that the one before is in."""
        vectors = vectors_of(tokens, self.lexicon)
        rows = rows_of(features_of(tokens, [bool(row.any()) for row in vectors[1:-1]]), self.weights.features)
        scores = np.einsum("pft,pf->pt", self.weights.feature_weights[rows], (rows >= 0).astype(np.float32))
        for shift, weights in enumerate(self.weights.vector_weights):
            scores += vectors[shift : shift + len(tokens)] @ weights
        if self.context_weights is not None:
            scores += context @ self.context_weights
        transitions = [self._parting_transitions if apart else self.transitions for apart in parted]
        return spans_of([self.weights.labels[at] for at in _viterbi(scores, transitions)])


def _viterbi(scores: Floats, transitions: Sequence[Floats]) -> list[int]:
    best, steps = scores[0], []
    for row, into in zip(scores[1:], transitions, strict=True):
        arrivals = best[:, None] + into
        steps.append(arrivals.argmax(axis=0))
        best = arrivals.max(axis=0) + row
    path = [int(best.argmax())]
    for step in reversed(steps):
        path.append(int(step[path[-1]]))
    return path[::-1]


def _passages(text: str) -> Iterator[list[tuple[int, int]]]:
    """Yield the tokens' offsets a paragraph at a time. A long one is cut at a full stop, if it has any."""
    text = without_emoji(text)
    places: list[tuple[int, int]] = []
    for match in RAW_TOKEN.finditer(text):
        long = len(places) >= _TOKENS_AT_ONCE and (text[places[-1][0]] in ".。" or len(places) >= 2 * _TOKENS_AT_ONCE)
        gap = places and match.start() - places[-1][1] > 1
        if long or (gap and _PARAGRAPH_END.search(text, places[-1][1], match.start())):
            yield places
            places = []
        places.append(match.span())
    if places:
        yield places


def _entities(text: str, spans: list[Span]) -> list[Entity]:
    """Widen spans of characters to whole graphemes. In Thai, for one, a token may be only part of one."""
    edges: Sequence[int] = range(len(text) + 1)
    if spans and not text.isascii():
        edges = [0, *accumulate(map(len, CharacterBreaker(text.encode(errors="replace").decode(), "und")))]
    entities, taken = [], 0
    for start, stop, label in spans:
        start, taken = max(edges[bisect_right(edges, start) - 1], taken), edges[bisect_left(edges, stop)]
        if start < taken:
            entities.append(Entity(text[start:taken], label, start, taken))
    return entities


def _shape(token: str) -> str:
    """McDonald is AaAa, and 3.14 is 0.0."""
    kinds = (_SHAPES.get(unicodedata.category(character), character) for character in token)
    return "".join(kind for kind, _ in groupby(filter(None, kinds)))


def _open(model: Capabilities) -> Tagger:
    stored, lexicon, elmo = model.stored, model.require(WORDS), model.get(ELMO)
    weights = Linear.open(stored, VECTORS_SEEN, lexicon.vectors.dim)
    tags = len(weights.labels)
    by_context = stored.array(_CONTEXT_WEIGHTS, np.float32, elmo.numbers_per_token("all"), tags) if elmo else None
    return Tagger(weights, stored.array(_TRANSITIONS, np.float32, tags, tags), by_context, lexicon, elmo)


def _columns(tagger: Tagger, weighting: object) -> Columns:
    def answer(texts: list[str]) -> dict[str, Any]:
        found = tagger.entities([text.encode(errors="replace").decode() for text in texts])
        return {"entities": [list(map(vars, entities)) for entities in found]}

    types = {"text": "string", "label": "string", "start": "int64", "end": "int64"}
    return Columns(
        "rows' names",
        answer,
        lambda arrow: {"entities": arrow.list_(arrow.struct(types))},
        csv_header=list(types),
        csv_rows=lambda row: map(dict.values, row["entities"]),
    )


TAGGER = Capability(
    open=_open,
    lacking="is not a tagger. Make one with `wordkin train-tagger`.",
    files=(FEATURES, FEATURE_WEIGHTS, VECTOR_WEIGHTS, _TRANSITIONS, _CONTEXT_WEIGHTS),
    identity=labels_of,
    describe=lambda model: {"Tagger": ", ".join(labels_of(model))},
    columns=_columns,
)
