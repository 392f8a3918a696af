"""A text's vector: the weighted centroid of its words' vectors, scaled to length 1."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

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
    """A unit row for each text, or zeros where the model knows none of its words."""
    unknown: list[list[str]]
    """Each text's unknown tokens, once each."""
    tokens: int


def embed(lexicon: Lexicon, corpus: CorpusInfo, texts: Iterable[str], weighting: Weighting) -> Embeddings:
    if weighting not in get_args(Weighting):
        raise InputError(f"There is no weighting {weighting!r}. Choose from {get_args(Weighting)}.", "weighting")
    centroids, unknown, total = [], [], 0
    for text in texts:
        tokens = lexicon.tokenizer.tokenize(text)
        found = list(map(lexicon.vocabulary.find, tokens))
        # Each word once, so that memory follows the vocabulary however long the text is.
        rows, repeats = np.unique(np.array([row for row in found if row is not None], np.intp), return_counts=True)
        weights = repeats * _weights(lexicon, corpus, rows, weighting) * lexicon.vectors.norms[rows]
        centroids.append(weights.astype(np.float32) @ lexicon.vectors.units[rows])
        unknown.append(list(dict.fromkeys(token for token, row in zip(tokens, found, strict=True) if row is None)))
        total += len(tokens)
    return Embeddings(unit(np.array(centroids, np.float32).reshape(-1, lexicon.vectors.dim)), unknown, total)


def _weights(lexicon: Lexicon, corpus: CorpusInfo, rows: Ints, weighting: Weighting) -> NDArray[np.float64]:
    if weighting == "sif":
        weights = SIF_SMOOTHING / (SIF_SMOOTHING + lexicon.vocabulary.counts[rows] / corpus.tokens)
    elif weighting == "idf":
        weights = np.log((1 + corpus.documents) / lexicon.vocabulary.document_counts[rows])
    else:
        weights = np.ones(len(rows))
    return weights
