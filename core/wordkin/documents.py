"""A text's vector: the weighted centroid of its words' vectors, scaled to length 1."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from operator import itemgetter
from typing import Any, Literal, get_args

import numpy as np

from wordkin.arrays import Floats, Ints
from wordkin.errors import InputError
from wordkin.folder.manifest import CorpusInfo
from wordkin.lexicon import Lexicon
from wordkin.phrases import JOINER
from wordkin.vectors import unit

Weighting = Literal["sif", "idf", "mean"]
DEFAULT_WEIGHTING: Weighting = "sif"
SIF_SMOOTHING = 1e-3
_TEXTS_AT_ONCE = 2_048
_CHARACTERS_AT_ONCE = 1_000_000
_AFTER_SPACE = re.compile(r"(?<=\s)\S+")


@dataclass(frozen=True)
class Embeddings:
    vectors: Floats
    """A unit row for each text, or zeros where none of its words has a vector."""
    unknown: list[list[str]]
    """Each text's tokens outside the vocabulary, once each. They count only in a model with subwords."""
    tokens: int

    @property
    def empty(self) -> list[int]:
        """The texts whose vector is zero."""
        return [int(place) for place in np.flatnonzero(~self.vectors.any(axis=1))]


def embed(lexicon: Lexicon, corpus: CorpusInfo, texts: Sequence[str], weighting: Weighting) -> Embeddings:
    if weighting not in get_args(Weighting):
        raise InputError(f"There is no weighting {weighting!r}. Choose from {get_args(Weighting)}.", "weighting")
    centroids = np.zeros((len(texts), lexicon.vectors.dim), np.float32)
    unknown, total = [], 0
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        # Each word once, so that memory follows the vocabulary however long a text is.
        bags = [_bag(lexicon, text) for text in texts[start : start + _TEXTS_AT_ONCE]]
        unknown += _sum_into(centroids[start:], bags, lexicon, corpus, weighting)
        total += sum(bag.total() for bag in bags)
    return Embeddings(unit(centroids), unknown, total)


def _bag(lexicon: Lexicon, text: str) -> Counter[str]:
    if len(text) <= _CHARACTERS_AT_ONCE:
        return Counter(lexicon.tokenize(text))
    return Counter(chain.from_iterable(map(lexicon.tokenize, _parts(lexicon, text))))


def _parts(lexicon: Lexicon, text: str) -> Iterator[str]:
    """A long text in parts whose tokens are exactly those of the whole: none ends within a number or a phrase."""
    text, start = lexicon.tokenizer.drop_long_numbers(text), 0
    rounds = lexicon.phrases.rounds if lexicon.phrases else []
    seams = {_seam(left, right) for pairs in rounds for left, right in pairs}
    while len(text) - start > _CHARACTERS_AT_ONCE:
        pieces = _AFTER_SPACE.finditer(text, start + _CHARACTERS_AT_ONCE)
        worded = ((piece.start(), tokens) for piece in pieces if (tokens := lexicon.tokenizer.split(piece[0])))
        cuts = (at for (_, left), (at, right) in pairwise(worded) if _seam(left[-1], right[0]) not in seams)
        end = next(cuts, len(text))
        yield text[start:end]
        start = end
    yield text[start:]


def _seam(left: str, right: str) -> tuple[str, str]:
    """The two words that would meet if these tokens or phrases were joined."""
    return left.rpartition(JOINER)[2], right.partition(JOINER)[0]


def _sum_into(
    centroids: Floats, bags: list[Counter[str]], lexicon: Lexicon, corpus: CorpusInfo, weighting: Weighting
) -> list[list[str]]:
    """Words are looked up and weighed for all the bags at once; each sum still depends on its own bag alone."""
    vocabulary, vectors = lexicon.vocabulary, lexicon.vectors
    tokens = list(chain.from_iterable(bags))
    found = {token: -1 if (row := lexicon.token_row(token)) is None else row for token in set(tokens)}
    rows = np.fromiter(map(found.__getitem__, tokens), np.intp, len(tokens))
    repeats = np.fromiter(chain.from_iterable(bag.values() for bag in bags), np.int64, len(tokens))
    ends = np.cumsum([len(bag) for bag in bags])
    known, missing = np.flatnonzero(rows >= 0), np.flatnonzero(rows < 0)

    rows = rows[known]
    weights = _weight(weighting, corpus, vocabulary.counts[rows], vocabulary.document_counts[rows])
    weights = (weights * vectors.norms[rows] * repeats[known]).astype(np.float32)
    for place, (start, end) in enumerate(pairwise([0, *np.searchsorted(known, ends).tolist()])):
        centroids[place] = weights[start:end] @ vectors.units[rows[start:end]]

    unknown: list[list[str]] = [[] for _ in bags]
    for place, at in zip(np.searchsorted(ends, missing, "right").tolist(), missing.tolist(), strict=True):
        unknown[place].append(tokens[at])
    if lexicon.subwords:
        unseen_weight = _weight(weighting, corpus, counts=0, document_counts=1)
        for place, words in filter(itemgetter(1), enumerate(unknown)):
            for stretch, composed in lexicon.subwords.compose(words):
                centroids[place] += unseen_weight * np.array([bags[place][word] for word in words[stretch]]) @ composed
    return unknown


def sif_weights(counts: Ints | int, corpus_tokens: int) -> Any:
    return SIF_SMOOTHING / (SIF_SMOOTHING + counts / corpus_tokens)


def _weight(weighting: Weighting, corpus: CorpusInfo, counts: Ints | int, document_counts: Ints | int) -> Any:
    if weighting == "sif":
        return sif_weights(counts, corpus.tokens)
    return np.log((1 + corpus.documents) / document_counts) if weighting == "idf" else 1.0
