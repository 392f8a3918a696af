"""A linear classifier over a text's word n-grams, character n-grams and embedding, with its held-out scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from wordkin.encoders.files import ENCODER
from wordkin.encoders.interface import TextEncoder
from wordkin.folder.manifest import Description
from wordkin.folder.reading import Capabilities, Capability, Columns
from wordkin.folder.writing import Draft
from wordkin.heads.linear import FEATURE_WEIGHTS, FEATURES, VECTOR_WEIGHTS, Linear, labels_of
from wordkin.support.arrays import Doubles, Floats, Ints, batch_slices, rows_of
from wordkin.text.features import RAW_TOKEN, Hashes, hashed, plain, readable, unless_blank
from wordkin.words.subwords import ngram_hashes

_SCORES_AT_ONCE = 500_000
_LABELS_DESCRIBED = 5
_IDF, _OFFSETS = "feature-idf.npy", "label-offsets.npy"
_SECTION = "classifier"
_SCORES_SECTION = "label_scores"

Marks = NDArray[np.bool_]
"""A row for each text and a column for each label, true where the text has the label."""

CHARACTERS_READ = 100_000
_CHARACTERS_AT_ONCE = 200_000
_PAIR_FACTOR, _SKIP_FACTOR = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B)
_EDGE = " "
"""Stands before a text's first token and after its last. No token is spelt like it."""


class ClassifierInfo(BaseModel):
    """A classifier's settings. One of format 1 stores none: it gives one label, and takes HTML for words."""

    multi_label: bool = Field(default=False, description="Whether each label is given or not, whatever the others.")
    wide_pairs: bool = Field(default=False, description="Whether words also pair across a word, and with the edges.")
    plain_text: bool = Field(default=False, description="Whether HTML is taken out, and bare punctuation is blank.")


@dataclass(frozen=True)
class Classification:
    label: str | None
    """The first of `labels`, if there are any."""
    scores: dict[str, float]
    """Every label's probability, the likeliest first. For a blank text all are 0."""
    labels: list[str]
    """The labels that the text gets, the likeliest first."""


def probabilities(logits: Doubles, multi_label: bool) -> Doubles:
    if multi_label:
        return np.exp(-np.logaddexp(0, -logits))
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def decisions(logits: Doubles, offsets: Floats, multi_label: bool) -> Marks:
    """Mark the labels that each text gets: all whose logit plus offset is above 0, or else the one with the highest."""
    if multi_label:
        return logits + offsets > 0
    return np.asarray((logits + offsets).argmax(axis=1, keepdims=True) == np.arange(len(offsets)))


@dataclass(frozen=True)
class Classifier:
    weights: Linear
    """Its vector weights have a row for each dimension of the embedding, and last the bias."""
    idf: Floats
    offsets: Floats
    """How much each label is favoured when labels are chosen. The probabilities are left as they are."""
    info: ClassifierInfo
    encoder: TextEncoder

    def classify(self, texts: Sequence[str]) -> list[Classification]:
        texts = list(map(readable if self.info.plain_text else unless_blank, texts))
        logits = self._logits(texts).astype(np.float64)
        shares = probabilities(logits, self.info.multi_label)
        given = decisions(logits, self.offsets, self.info.multi_label)
        blank = [place for place, text in enumerate(texts) if not text]
        shares[blank], given[blank] = 0, False
        order = np.argsort(-shares, kind="stable")
        ranked = np.array(self.weights.labels, object)[order].tolist()
        shares, given = np.take_along_axis(shares, order, 1), np.take_along_axis(given, order, 1)
        found = []
        for own_names, own_shares, own_given in zip(ranked, shares.tolist(), given.tolist(), strict=True):
            labels = list(compress(own_names, own_given))
            scores = dict(zip(own_names, own_shares, strict=True))
            found.append(Classification(labels[0] if labels else None, scores, labels))
        return found

    def add_to(self, draft: Draft) -> None:
        self.weights.add_to(draft)
        draft.generation.save(_IDF, self.idf)
        draft.generation.save(_OFFSETS, self.offsets)
        draft.sections[_SECTION] = self.info.model_dump()

    def _logits(self, texts: Sequence[str]) -> Floats:
        by_vector = self.weights.vector_weights
        logits = np.einsum("ti,il->tl", self.encoder.embed(texts).vectors, by_vector[:-1]) + by_vector[-1]
        for batch, ngrams in count_ngrams(texts, self.info.wide_pairs):
            owners, rows, values = ngrams.weighted(self.weights.features, self.idf)
            bounds = np.searchsorted(owners, np.arange(batch.stop - batch.start + 1)).tolist()
            for place, (start, end) in enumerate(pairwise(bounds), batch.start):
                logits[place] += values[start:end] @ self.weights.feature_weights[rows[start:end]]
        return np.asarray(logits)


def _open(model: Capabilities) -> Classifier:
    encoder = model.require(ENCODER)
    weights = Linear.open(model.stored, encoder.dim + 1)
    info = model.stored.manifest.section(_SECTION, ClassifierInfo)
    idf = model.stored.array(_IDF, np.float32, len(weights.features))
    count = len(weights.labels)
    offsets = model.stored.array(_OFFSETS, np.float32, count) if info else np.zeros(count, np.float32)
    return Classifier(weights, idf, offsets, info or ClassifierInfo(), encoder)


def _identity(model: Description) -> list[str]:
    info = model.section(_SECTION, ClassifierInfo)
    return [*labels_of(model), *([info.model_dump_json(exclude_defaults=True)] if info else [])]


def _describe(model: Description) -> dict[str, str]:
    labels, info = labels_of(model), model.section(_SECTION, ClassifierInfo)
    listed = ", ".join(labels[:_LABELS_DESCRIBED]) + (", ..." if len(labels) > _LABELS_DESCRIBED else "")
    return {"Classifier": f"{'any' if info and info.multi_label else 'one'} of {len(labels):,} labels: {listed}"}


def _columns(classifier: Classifier, weighting: object) -> Columns:
    def answer(texts: list[str]) -> dict[str, Any]:
        found = classifier.classify(texts)
        return {column: [getattr(one, column) for one in found] for column in ("label", "scores", "labels")}

    def parquet_types(arrow: Any) -> dict[str, Any]:
        scores = arrow.struct(dict.fromkeys(labels, arrow.float64()))
        return {"label": arrow.string(), "scores": scores, "labels": arrow.list_(arrow.string())}

    def csv_rows(row: dict[str, Any]) -> list[tuple[object, ...]]:
        probability = round(row["scores"][row["label"]], 4) if row["labels"] else None
        return [(row["label"], probability, separator.join(row["labels"]))]

    labels = classifier.weights.labels
    separator = "\n" if any(";" in label for label in labels) else ";"
    return Columns(
        "labels",
        answer,
        parquet_types,
        csv_header=("label", "probability", "labels"),
        csv_rows=csv_rows,
        batch_size=min(Columns.batch_size, _SCORES_AT_ONCE // len(labels)),
    )


CLASSIFIER = Capability(
    name="classify",
    open=_open,
    lacking="is not a classifier. Make one with `wordkin train-classifier`.",
    files=(FEATURES, _IDF, FEATURE_WEIGHTS, VECTOR_WEIGHTS, _OFFSETS),
    identity=_identity,
    describe=_describe,
    columns=_columns,
)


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


def count_ngrams(texts: Sequence[str], wide_pairs: bool) -> Iterator[tuple[slice, NgramCounts]]:
    """Count n-grams a batch at a time. Texts are numbered from their batch's start.

    With `wide_pairs`, a word also pairs with the next but one, and with the text's start and end.
    """
    for batch in batch_slices([min(len(text), CHARACTERS_READ) + 100 for text in texts], _CHARACTERS_AT_ONCE):
        yield batch, _counted(texts[batch], wide_pairs)


def _counted(texts: Sequence[str], wide_pairs: bool) -> NgramCounts:
    split = [RAW_TOKEN.findall(text[:CHARACTERS_READ], concurrent=False) for text in texts]
    if wide_pairs:
        split = [[_EDGE, *own, _EDGE] for own in split]
    numbers: dict[str, int] = {}
    tokens = np.array([numbers.setdefault(token, len(numbers)) for token in chain.from_iterable(split)], np.int64)
    if not numbers:
        return NgramCounts(tokens, hashed([]), tokens)
    owners = np.repeat(np.arange(len(texts)), list(map(len, split)))
    spellings = list(map(plain, numbers))
    words = hashed(spellings)[tokens]
    parts, sizes = ngram_hashes([spelling.encode(errors="replace") for spelling in spellings], 3, 5)
    starts, sizes = (np.cumsum(sizes) - sizes)[tokens], sizes[tokens]
    characters = parts[np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())]
    keys = [owners << 32 | words << 1, np.repeat(owners, sizes) << 32 | (characters << 1 | 1)]
    for gap, factor in enumerate([_PAIR_FACTOR, _SKIP_FACTOR] if wide_pairs else [_PAIR_FACTOR], 1):
        pairs = owners[gap:] << 32 | (words[:-gap] * factor + words[gap:]) << 1
        keys.append(pairs[owners[gap:] == owners[:-gap]])
    distinct, counts = np.unique(np.concatenate(keys), return_counts=True)
    return NgramCounts(distinct >> 32, distinct.astype(np.uint32), counts)


class LabelScore(BaseModel):
    precision: float
    recall: float
    f1: float
    support: int = Field(description="How many of the held-out texts have the label.")


class Confusion(BaseModel):
    """How many texts did not get their `label`, and wrongly got the one that it was `taken_for`."""

    label: str
    taken_for: str
    texts: int


class LabelScores(BaseModel):
    labels: dict[str, LabelScore]
    confusions: list[Confusion] = Field(description="The commonest, in order.")

    @classmethod
    def of(cls, model: Description) -> Self | None:
        return model.section(_SCORES_SECTION, cls)

    def add_to(self, draft: Draft) -> None:
        draft.sections[_SCORES_SECTION] = self.model_dump()
