"""A linear classifier over a text's word n-grams, its character n-grams and its embedding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from wordkin.arrays import Floats, Ints, batch_slices
from wordkin.encoders.files import ENCODER
from wordkin.encoders.interface import TextEncoder
from wordkin.folder.capability import Capabilities, Capability, Columns
from wordkin.folder.draft import Draft
from wordkin.heads.linear import FEATURE_WEIGHTS, FEATURES, VECTOR_WEIGHTS, Linear, labels_of
from wordkin.text.features import RAW_TOKEN, Hashes, hashed, plain, rows_of
from wordkin.words.subwords import ngram_hashes

CHARACTERS_READ = 100_000
_CHARACTERS_AT_ONCE = 200_000
_SCORES_AT_ONCE = 500_000
_IDF = "feature-idf.npy"
_PAIR_FACTOR = np.uint32(0x9E3779B1)


class NgramCounts(NamedTuple):
    """One entry for each distinct n-gram of each text, in order of text. A hash is odd if it is of characters."""

    texts: Ints
    hashes: Hashes
    counts: Ints

    def weighted(self, known: Hashes, idf: Floats) -> tuple[Ints, Ints, Floats]:
        """Give the text, feature and TF-IDF of each known n-gram. Word and character n-grams are normalised apart."""
        rows = rows_of(self.hashes, known)
        texts, hashes, counts, rows = (column[rows >= 0] for column in (*self, rows))
        values, halves = (1 + np.log(counts)) * idf[rows], 2 * texts + (hashes & 1)
        return texts, rows, (values / np.sqrt(np.bincount(halves, values**2))[halves]).astype(np.float32)


def count_ngrams(texts: Sequence[str]) -> Iterator[tuple[slice, NgramCounts]]:
    """Count n-grams a batch at a time. Texts are numbered from their batch's start."""
    for batch in batch_slices([min(len(text), CHARACTERS_READ) + 100 for text in texts], _CHARACTERS_AT_ONCE):
        yield batch, _counted(texts[batch])


def _counted(texts: Sequence[str]) -> NgramCounts:
    split = [RAW_TOKEN.findall(text[:CHARACTERS_READ]) for text in texts]
    numbers: dict[str, int] = {}
    tokens = np.array([numbers.setdefault(token, len(numbers)) for token in chain.from_iterable(split)], np.int64)
    if not numbers:
        return NgramCounts(tokens, hashed([]), tokens)
    owners, spellings = np.repeat(np.arange(len(texts)), list(map(len, split))), list(map(plain, numbers))
    words, within = hashed(spellings)[tokens], owners[1:] == owners[:-1]
    pairs = (words[:-1] * _PAIR_FACTOR + words[1:])[within]
    parts, sizes = ngram_hashes([spelling.encode(errors="replace") for spelling in spellings], 3, 5)
    starts, sizes = (np.cumsum(sizes) - sizes)[tokens], sizes[tokens]
    characters = parts[np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())]
    hashes = np.concatenate([words << 1, pairs << 1, characters << 1 | 1])
    keys = np.concatenate([owners, owners[1:][within], np.repeat(owners, sizes)]) << 32 | hashes
    keys, counts = np.unique(keys, return_counts=True)
    return NgramCounts(keys >> 32, keys.astype(np.uint32), counts)


@dataclass(frozen=True)
class Classification:
    label: str
    scores: dict[str, float]
    """Every label's probability, the likeliest first."""


@dataclass(frozen=True)
class Classifier:
    weights: Linear
    """Its vector weights have a row for each dimension of the embedding, and last the bias."""
    idf: Floats
    encoder: TextEncoder

    def classify(self, texts: Sequence[str]) -> list[Classification]:
        logits = self._logits(texts).astype(np.float64)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        found = []
        for shares in odds / odds.sum(axis=1, keepdims=True):
            scores = {self.weights.labels[at]: float(shares[at]) for at in np.argsort(-shares, kind="stable")}
            found.append(Classification(next(iter(scores)), scores))
        return found

    def add_to(self, draft: Draft) -> None:
        self.weights.add_to(draft)
        draft.generation.save(_IDF, self.idf)

    def _logits(self, texts: Sequence[str]) -> Floats:
        by_vector = self.weights.vector_weights
        logits = np.einsum("ti,il->tl", self.encoder.embed(texts).vectors, by_vector[:-1]) + by_vector[-1]
        for batch, ngrams in count_ngrams(texts):
            owners, rows, values = ngrams.weighted(self.weights.features, self.idf)
            bounds = np.searchsorted(owners, np.arange(batch.stop - batch.start + 1)).tolist()
            for place, (start, end) in enumerate(pairwise(bounds), batch.start):
                logits[place] += values[start:end] @ self.weights.feature_weights[rows[start:end]]
        return np.asarray(logits)


def _open(model: Capabilities) -> Classifier:
    encoder = model.require(ENCODER)
    weights = Linear.open(model.stored, encoder.dim + 1)
    return Classifier(weights, model.stored.array(_IDF, np.float32, len(weights.features)), encoder)


def _columns(classifier: Classifier, weighting: object) -> Columns:
    def answer(texts: list[str]) -> dict[str, Any]:
        found = classifier.classify(texts)
        return {"label": [one.label for one in found], "scores": [one.scores for one in found]}

    labels = classifier.weights.labels
    return Columns(
        "labels",
        answer,
        lambda arrow: {"label": arrow.string(), "scores": arrow.struct(dict.fromkeys(labels, arrow.float64()))},
        csv_header=("label", "probability"),
        csv_rows=lambda row: [(row["label"], round(row["scores"][row["label"]], 4))],
        batch_size=min(Columns.batch_size, _SCORES_AT_ONCE // len(labels)),
    )


CLASSIFIER = Capability(
    open=_open,
    lacking="is not a classifier. Make one with `wordkin train-classifier`.",
    files=(FEATURES, _IDF, FEATURE_WEIGHTS, VECTOR_WEIGHTS),
    identity=labels_of,
    describe=lambda model: {"Classifier": ", ".join(labels_of(model))},
    columns=_columns,
)
