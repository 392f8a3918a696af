"""A linear-chain CRF over each token's spelling, shape and vector, and those of the tokens around it."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, groupby, islice, pairwise, repeat, tee
from typing import Any

import numpy as np
from icu4py.breakers import CharacterBreaker

from wordkin.elmo import ELMO, Elmo
from wordkin.folder.reading import Capabilities, Capability, Columns
from wordkin.folder.writing import Draft
from wordkin.heads.linear import FEATURE_WEIGHTS, FEATURES, VECTOR_WEIGHTS, Linear, labels_of
from wordkin.support import lazy
from wordkin.support.arrays import Bools, Floats, Ints, rows_of, starts_of, unit
from wordkin.text.features import RAW_TOKEN, Hashes, hashed, plain, without_emoji
from wordkin.text.markup import FILLER, masked
from wordkin.words.files import WORDS
from wordkin.words.lexicon import Lexicon

OUTSIDE = "O"
VECTORS_SEEN = 3
"""A token is tagged by its own vector and those of its two neighbours."""

Span = tuple[int, int, str]
"""The first token, the one past the last, and the label."""

_SHAPES = {"Lu": "A", "Lt": "A", "Ll": "a", "Lo": "x", "Nd": "0", "Mn": "", "Mc": ""}
_BLANK = re.compile(rf"(?:[\s{FILLER}]|&nbsp;)*")
_PARAGRAPH_END = lazy.pattern(r"\n[^\S\n]*\n")
_TOKENS_AT_ONCE = 1_000
_PASSAGES_AT_ONCE = 64
_BATCH_TOKENS = 16_000
_TRANSITIONS, _CONTEXT_WEIGHTS = "transitions.npy", "context-weights.npy"


@dataclass(frozen=True)
class Entity:
    text: str
    label: str
    start: int
    end: int


def features_of(tokens: Sequence[str], known: Sequence[bool] | Bools) -> Hashes:
    """Hash each token's features. Full stops pad both ends, so a sentence looks the same alone and after another."""
    numbers = {".": 0}
    padded = np.array([0, 0, *(numbers.setdefault(token, len(numbers)) for token in tokens), 0, 0])
    words, shapes = list(map(plain, numbers)), list(map(_shape, numbers))
    kinds = {shape: kind for kind, shape in enumerate(dict.fromkeys(shapes))}
    of_kind, spelt = np.array([kinds[shape] for shape in shapes])[padded], list(kinds)

    def shifted(values: Ints, offset: int) -> Ints:
        return values[2 + offset : 2 + offset + len(tokens)]

    own, kind = shifted(padded, 0), shifted(of_kind, 0)
    columns = []
    for offset in range(-2, 3):
        columns.append(hashed(f"w{offset} {word}" for word in words)[shifted(padded, offset)])
        columns.append(hashed(f"s{offset} {shape}" for shape in spelt)[shifted(of_kind, offset)])
    columns.append(hashed(["bias"]).repeat(len(tokens)))
    for name, part in (("p", slice(3)), ("e2", slice(-2, None)), ("e3", slice(-3, None))):
        columns.append(hashed(f"{name} {word[part]}" for word in words)[own])
    columns.append(
        hashed(f"k {flag} {shape}" for shape in spelt for flag in (False, True))[2 * kind + np.asarray(known, bool)]
    )
    sizes = (len(spelt),) * 3
    triples, places = np.unique(np.ravel_multi_index([shifted(of_kind, by) for by in (-1, 0, 1)], sizes), False, True)
    around = zip(*np.unravel_index(triples, sizes), strict=True)
    columns.append(hashed(f"sss {spelt[a]} {spelt[b]} {spelt[c]}" for a, b, c in around)[places])
    return np.column_stack(columns)


def vectors_of(tokens: Sequence[str], lexicon: Lexicon) -> Floats:
    """Look up unit vectors, with zeros for unknown tokens and a row of zeros at either end."""
    numbers: dict[str, int] = {}
    places = [numbers.setdefault(token, len(numbers)) for token in tokens]
    vectors = np.zeros((len(numbers) + 1, lexicon.vectors.dim), np.float32)
    for place, (token, entry) in enumerate(zip(numbers, lexicon.entries(list(numbers)), strict=True)):
        if entry:
            vectors[place] = entry.vector
        elif (row := lexicon.token_row(token)) is not None:
            vectors[place] = lexicon.vectors.units[row]
    return unit(vectors)[[-1, *places, -1]]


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
        """Find each text's names as if it had no emoji or HTML, except that none runs across an emoji or a tag."""
        seen = list(map(masked, texts))
        found: list[list[Span]] = [[] for _ in texts]
        passages, ahead, further = tee(((at, own) for at, text in enumerate(seen) for own in _passages(text)), 3)
        cut = ([seen[at][start:stop].rstrip(FILLER) for start, stop in places] for at, places in ahead)
        parted = ([not _BLANK.fullmatch(texts[at], a[1], b[0]) for a, b in pairwise(places)] for at, places in further)
        for (at, places), spans in zip(passages, self.spans(cut, parted), strict=True):
            found[at] += [(places[first][0], places[end - 1][1], label) for first, end, label in spans]
        return list(map(_entities, texts, found))

    def spans(self, passages: Iterable[Sequence[str]], parted: Iterable[list[bool]] = ()) -> Iterator[list[Span]]:
        """Tag passages. `parted` says of each token but a passage's first whether a name cannot go on into it."""
        batch, size = [], 0
        for (tokens, context), apart in zip(in_context(passages, self.elmo), chain(parted, repeat([])), strict=False):
            batch.append((tokens, context, apart or [False] * (len(tokens) - 1)))
            size += len(tokens)
            if size >= _BATCH_TOKENS:
                yield from self._spans(*zip(*batch, strict=True))
                batch, size = [], 0
        if batch:
            yield from self._spans(*zip(*batch, strict=True))

    @cached_property
    def _both_transitions(self) -> Floats:
        """The transitions, and a copy that lacks those by which a name goes on."""
        tags = self.weights.labels
        goes_on = [[after == f"I-{before[2:]}" for after in tags] for before in tags]
        return np.stack([self.transitions, np.where(goes_on, np.float32(-np.inf), self.transitions)])

    def _spans(
        self, passages: Sequence[Sequence[str]], contexts: Sequence[Floats], parted: Sequence[list[bool]]
    ) -> Iterator[list[Span]]:
        """Tag a batch of passages, laid end to end with the two full stops between them that would pad each alone."""
        tokens = [token for passage in passages for token in (*passage, ".", ".")]
        lengths = np.array(list(map(len, passages)))
        starts, vectors = starts_of(lengths + 2), vectors_of(tokens, self.lexicon)
        is_real = np.ones(len(tokens), bool)
        is_real[starts[1:] - 1] = is_real[starts[1:] - 2] = False
        vectors[1:-1][~is_real] = 0
        features = features_of(tokens, np.count_nonzero(vectors[1:-1], axis=1) > 0)
        hashes, places = np.unique(features, return_inverse=True)
        rows = rows_of(hashes, self.weights.features)
        by_feature = self.weights.feature_weights[rows] * (rows >= 0)[:, None]
        scores = np.zeros((len(tokens), len(self.transitions)), np.float32)
        for column in places.reshape(features.shape).T:
            scores += by_feature[column]
        for shift, weights in enumerate(self.weights.vector_weights):
            scores += vectors[shift : shift + len(tokens)] @ weights
        if self.context_weights is not None:
            scores[is_real] += np.concatenate(contexts) @ self.context_weights
        is_parted = np.array([apart for own in parted for apart in (False, *own, False, False)], np.intp)
        best = _viterbi(scores, self._both_transitions, is_parted, starts[:-1], lengths)
        tags = np.array(self.weights.labels, object)[best]
        return (spans_of(tags[start : start + length].tolist()) for start, length in zip(starts, lengths, strict=False))


def _viterbi(scores: Floats, transitions: Floats, kinds: Ints, starts: Ints, lengths: Ints) -> Ints:
    """Tag the rows of `scores`, for all the passages at once. A row is entered by transitions[kinds[row]]."""
    order = np.argsort(-lengths)
    starts, lengths = starts[order], lengths[order]
    going = [starts[:count] + step for step, count in enumerate(np.searchsorted(-lengths, -np.arange(lengths[0])))]
    best, came_from = scores[starts], np.zeros(scores.shape, np.intp)
    for rows in going[1:]:
        arrivals = best[: len(rows), :, None] + transitions[kinds[rows]]
        came_from[rows] = arrivals.argmax(axis=1)
        best[: len(rows)] = arrivals.max(axis=1) + scores[rows]
    tags = np.zeros(len(scores), np.intp)
    tags[starts + lengths - 1] = best.argmax(axis=1)
    for rows in reversed(going[1:]):
        tags[rows - 1] = came_from[rows, tags[rows]]
    return tags


def _passages(text: str) -> Iterator[list[tuple[int, int]]]:
    """Yield the tokens' offsets a paragraph at a time. A long one is cut at a full stop, if it has any."""
    text = without_emoji(text)
    places: list[tuple[int, int]] = []
    for match in RAW_TOKEN.finditer(text, concurrent=False):
        start, stop = match.span()
        if match[0] == FILLER:
            # It stands for the rest of an entity such as &amp;, which no name may cut.
            if places and places[-1][1] == start:
                places[-1] = places[-1][0], stop
            continue
        long = len(places) >= _TOKENS_AT_ONCE and (text[places[-1][0]] in ".。" or len(places) >= 2 * _TOKENS_AT_ONCE)
        gap = places and start - places[-1][1] > 1
        if long or (gap and _PARAGRAPH_END.search(text, places[-1][1], start)):
            yield places
            places = []
        places.append((start, stop))
    if places:
        yield places


def _entities(text: str, spans: list[Span]) -> list[Entity]:
    """Widen spans of characters to whole graphemes. In Thai, for one, a token may be only part of one."""
    edges: Sequence[int] = range(len(text) + 1)
    if spans and not text.isascii():
        edges = [0, *accumulate(map(len, CharacterBreaker(text.encode(errors="replace").decode(), "und")))]
    entities, taken = [], 0
    for start, stop, label in spans:
        start = max(edges[bisect_right(edges, start) - 1], taken)
        taken = edges[bisect_left(edges, stop)]
        if start < taken:
            entities.append(Entity(text[start:taken], label, start, taken))
    return entities


def _shape(token: str) -> str:
    """McDonald is AaAa, and 3.14 is 0.0."""
    kinds = (_SHAPES.get(unicodedata.category(character), character) for character in token)
    return "".join(kind for kind, _ in groupby(filter(None, kinds)))


def _open(model: Capabilities) -> Tagger:
    stored = model.stored
    lexicon = model.require(WORDS)
    elmo = model.get(ELMO)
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
    name="tag",
    open=_open,
    lacking="is not a tagger. Make one with `wordkin train-tagger`.",
    files=(FEATURES, FEATURE_WEIGHTS, VECTOR_WEIGHTS, _TRANSITIONS, _CONTEXT_WEIGHTS),
    identity=labels_of,
    describe=lambda model: {"Tagger": ", ".join(labels_of(model))},
    columns=_columns,
)
