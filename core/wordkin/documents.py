"""A text's vector: the weighted centroid of its words' vectors, scaled to length 1."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from wordkin.arrays import Floats, Ints
from wordkin.errors import InputError
from wordkin.folder.manifest import CorpusInfo
from wordkin.lexicon import Lexicon
from wordkin.vectors import unit

Weighting = Literal["sif", "idf", "mean"]
DEFAULT_WEIGHTING: Weighting = "sif"
SIF_SMOOTHING = 1e-3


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


def embed(lexicon: Lexicon, corpus: CorpusInfo, texts: Iterable[str], weighting: Weighting) -> Embeddings:
    if weighting not in get_args(Weighting):
        raise InputError(f"There is no weighting {weighting!r}. Choose from {get_args(Weighting)}.", "weighting")
    vocabulary, vectors = lexicon.vocabulary, lexicon.vectors
    unseen_weight = _weight(weighting, corpus, counts=0, document_counts=1)
    centroids, unknown, total = [], [], 0
    for text in texts:
        # Each word once, so that memory follows the vocabulary however long the text is.
        repeats = Counter(lexicon.tokenize(text))
        found = {token: lexicon.token_row(token) for token in repeats}
        rows = np.array([row for row in found.values() if row is not None], np.intp)
        weights = _weight(weighting, corpus, vocabulary.counts[rows], vocabulary.document_counts[rows])
        weights = weights * vectors.norms[rows] * [repeats[token] for token, row in found.items() if row is not None]
        centroid = weights.astype(np.float32) @ vectors.units[rows]
        missing = [token for token, row in found.items() if row is None]
        if lexicon.subwords and missing:
            for stretch, composed in lexicon.subwords.compose(missing):
                centroid += unseen_weight * np.array([repeats[token] for token in missing[stretch]]) @ composed
        centroids.append(centroid)
        unknown.append(missing)
        total += repeats.total()
    return Embeddings(unit(np.array(centroids, np.float32).reshape(-1, vectors.dim)), unknown, total)


def _weight(weighting: Weighting, corpus: CorpusInfo, counts: Ints | int, document_counts: Ints | int) -> Any:
    if weighting == "sif":
        return SIF_SMOOTHING / (SIF_SMOOTHING + counts / corpus.tokens)
    return np.log((1 + corpus.documents) / document_counts) if weighting == "idf" else 1.0
