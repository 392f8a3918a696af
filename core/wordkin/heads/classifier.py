"""A linear classifier over a text's word n-grams, its character n-grams and its embedding."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from wordkin.arrays import Doubles, Floats
from wordkin.encoders.files import ENCODER
from wordkin.encoders.interface import TextEncoder
from wordkin.folder.capability import Capabilities, Capability, Columns
from wordkin.folder.draft import Draft
from wordkin.folder.manifest import Description
from wordkin.heads.linear import FEATURE_WEIGHTS, FEATURES, VECTOR_WEIGHTS, Linear, labels_of
from wordkin.heads.ngrams import count_ngrams
from wordkin.text.features import readable, unless_blank

_SCORES_AT_ONCE = 500_000
_LABELS_DESCRIBED = 5
_IDF, _OFFSETS = "feature-idf.npy", "label-offsets.npy"
_SECTION = "classifier"

Marks = NDArray[np.bool_]
"""A row for each text and a column for each label, true where the text has the label."""


class ClassifierInfo(BaseModel):
    """A classifier of format 1 has no such section: it gives the one likeliest label, and takes HTML for words."""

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
        logits, names = self._logits(texts).astype(np.float64), self.weights.labels
        shares = probabilities(logits, self.info.multi_label)
        given = decisions(logits, self.offsets, self.info.multi_label)
        blank = [place for place, text in enumerate(texts) if not text]
        shares[blank], given[blank] = 0, False
        order = np.argsort(-shares, kind="stable")
        ranked = np.array(names, object)[order].tolist()
        shares, given = np.take_along_axis(shares, order, 1), np.take_along_axis(given, order, 1)
        found = []
        for own_names, own_shares, own_given in zip(ranked, shares.tolist(), given.tolist(), strict=True):
            labels = list(compress(own_names, own_given))
            found.append(
                Classification(labels[0] if labels else None, dict(zip(own_names, own_shares, strict=True)), labels)
            )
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
    stored, encoder = model.stored, model.require(ENCODER)
    weights, info = Linear.open(stored, encoder.dim + 1), stored.manifest.section(_SECTION, ClassifierInfo)
    idf, count = stored.array(_IDF, np.float32, len(weights.features)), len(weights.labels)
    offsets = stored.array(_OFFSETS, np.float32, count) if info else np.zeros(count, np.float32)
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
    open=_open,
    lacking="is not a classifier. Make one with `wordkin train-classifier`.",
    files=(FEATURES, _IDF, FEATURE_WEIGHTS, VECTOR_WEIGHTS, _OFFSETS),
    identity=_identity,
    describe=_describe,
    columns=_columns,
)
