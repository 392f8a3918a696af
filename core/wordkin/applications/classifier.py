"""A linear classifier over a text's word n-grams, its character n-grams and its centroid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from wordkin.applications.pieces import PIECE, Hashes, hashed, plain, rows_of
from wordkin.arrays import Floats, Ints
from wordkin.results import Classification
from wordkin.subwords import ngram_hashes
from wordkin.vectors import stretches

CHARACTERS_READ = 100_000
_CHARACTERS_AT_ONCE = 200_000
_PAIR_FACTOR = np.uint32(0x9E3779B1)


class Grams(NamedTuple):
    """One entry for each distinct n-gram of each text, in order of text. A hash is odd if it is of characters."""

    texts: Ints
    hashes: Hashes
    counts: Ints

    def weighted(self, known: Hashes, idf: Floats) -> tuple[Ints, Ints, Floats]:
        """Text, feature and TF-IDF value, with a text's words and its characters each at length 1."""
        rows = rows_of(self.hashes, known)
        texts, hashes, counts, rows = (column[rows >= 0] for column in (*self, rows))
        values, halves = (1 + np.log(counts)) * idf[rows], 2 * texts + (hashes & 1)
        return texts, rows, (values / np.sqrt(np.bincount(halves, values**2))[halves]).astype(np.float32)


def grams_in(texts: Sequence[str]) -> Iterator[tuple[slice, Grams]]:
    """For one stretch of the texts after another, which are numbered from its start."""
    for stretch in stretches([min(len(text), CHARACTERS_READ) + 100 for text in texts], _CHARACTERS_AT_ONCE):
        yield stretch, _grams(texts[stretch])


def _grams(texts: Sequence[str]) -> Grams:
    split = [PIECE.findall(text[:CHARACTERS_READ]) for text in texts]
    numbers: dict[str, int] = {}
    pieces = np.array([numbers.setdefault(piece, len(numbers)) for piece in chain.from_iterable(split)], np.int64)
    if not numbers:
        return Grams(pieces, hashed([]), pieces)
    owners, spellings = np.repeat(np.arange(len(texts)), list(map(len, split))), list(map(plain, numbers))
    words, within = hashed(spellings)[pieces], owners[1:] == owners[:-1]
    pairs = (words[:-1] * _PAIR_FACTOR + words[1:])[within]
    parts, sizes = ngram_hashes([spelling.encode(errors="replace") for spelling in spellings], 3, 5)
    starts, sizes = (np.cumsum(sizes) - sizes)[pieces], sizes[pieces]
    characters = parts[np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())]
    hashes = np.concatenate([words << 1, pairs << 1, characters << 1 | 1])
    keys = np.concatenate([owners, owners[1:][within], np.repeat(owners, sizes)]) << 32 | hashes
    keys, counts = np.unique(keys, return_counts=True)
    return Grams(keys >> 32, keys.astype(np.uint32), counts)


@dataclass(frozen=True)
class Classifier:
    labels: Sequence[str]
    features: Hashes
    idf: Floats
    feature_weights: Floats
    vector_weights: Floats
    """A row for each dimension of the centroid, and last the bias."""

    def logits(self, texts: Sequence[str], centroids: Floats) -> Floats:
        logits = np.einsum("ti,il->tl", centroids, self.vector_weights[:-1]) + self.vector_weights[-1]
        for stretch, grams in grams_in(texts):
            owners, rows, values = grams.weighted(self.features, self.idf)
            bounds = np.searchsorted(owners, np.arange(stretch.stop - stretch.start + 1)).tolist()
            for place, (start, end) in enumerate(pairwise(bounds), stretch.start):
                logits[place] += values[start:end] @ self.feature_weights[rows[start:end]]
        return np.asarray(logits)

    def classify(self, texts: Sequence[str], centroids: Floats) -> list[Classification]:
        logits = self.logits(texts, centroids).astype(np.float64)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        found = []
        for shares in odds / odds.sum(axis=1, keepdims=True):
            scores = {self.labels[at]: float(shares[at]) for at in np.argsort(-shares, kind="stable")}
            found.append(Classification(next(iter(scores)), scores))
        return found
