"""Logistic regression over n-grams and embeddings, with its confidence and its decisions set on held-out examples."""

import dataclasses
import os
from typing import NamedTuple

import numpy as np

from wordkin import Model
from wordkin.arrays import Floats, Ints
from wordkin.encoders.files import ENCODER
from wordkin.folder.manifest import Manifest
from wordkin.heads.classifier import Classifier, Marks, decisions
from wordkin.progress import Progress, Report, silent
from wordkin.records.options import ReadingOptions
from wordkin_trainer.applications.base_model import adopt_base, drafting, publish_head
from wordkin_trainer.applications.calibrating import Calibration, calibrate, offsets_for_f1
from wordkin_trainer.applications.classifier_settings import ClassifierSettings
from wordkin_trainer.applications.examples import Examples
from wordkin_trainer.applications.label_scoring import label_scores, overall_scores
from wordkin_trainer.applications.labelled import Labelled, read_labelled
from wordkin_trainer.run.outcome import refuse_unless_small

_FOLDS = 5
_ALL_FOLDS_UP_TO = 2_000
_STANDARD_ERRORS = 2
_ENOUGH_TO_JUDGE = 300
"""So many examples if the labels are balanced, and more if one label has most of them."""


class _HeldOut(NamedTuple):
    logits: Floats
    truth: Marks
    parts: Ints
    """A second division, across the folds, for scoring what is learnt from these logits."""
    counts: Ints
    """How many of all the examples have each label."""


def train_classifier(
    file: str | os.PathLike[str],
    base: Model,
    out: str | os.PathLike[str],
    *,
    reading: ReadingOptions | None = None,
    settings: ClassifierSettings | None = None,
    report: Report = silent,
) -> Manifest:
    settings = settings or ClassifierSettings()
    with drafting(out, base) as draft:
        labelled = read_labelled(file, reading or ReadingOptions(), settings)
        adopt_base(draft, base, "classifier")
        report(Progress("Scoring on held-out examples"))
        examples, multi_label = Examples.of(labelled, base.require(ENCODER)), labelled.multi_label
        held = _held_out(labelled, examples)
        _require_better_than_chance(held, len(labelled.texts))
        given = _given_labels(held, multi_label, settings)
        label_scores(held.truth, given, examples.labels).add_to(draft)
        report(Progress("Training on all examples"))
        fitted = examples.fit(np.full(len(labelled.texts), True))
        _finished(fitted, *_rule(held, slice(None), multi_label, settings)).add_to(draft)
        training = {"examples": len(labelled.texts), "multi_label": multi_label, "optimize": settings.optimize}
        return publish_head(draft, base, "classifier", training, overall_scores(held.truth, given, multi_label))


def _held_out(labelled: Labelled, examples: Examples) -> _HeldOut:
    """Hold out one fold, or each of the five if examples are few. Labels are spread evenly, and copies share a fold."""
    count, numbers = len(labelled.texts), dict[str, int]()
    firsts = np.array([numbers.setdefault(text, place) for place, text in enumerate(labelled.texts)])
    if len(numbers) < _FOLDS:
        firsts = np.arange(count)
    distinct = np.random.default_rng(0).permutation(np.unique(firsts))
    turns = np.zeros(count, int)
    turns[distinct[np.argsort(examples.rarest_labels()[distinct], kind="stable")]] = np.arange(len(distinct))
    rounds, folds = np.divmod(turns[firsts], _FOLDS)
    found = []
    for fold in range(_FOLDS if count <= _ALL_FOLDS_UP_TO else 1):
        held = folds == fold
        blind = _blind_to(held, examples, labelled.texts)
        found.append((blind.logits(held, blind.fit(~held)), examples.marks(held), (rounds[held] + fold) % _FOLDS))
    logits, truth, parts = map(np.concatenate, zip(*found, strict=True))
    return _HeldOut(logits, truth, parts, examples.label_counts)


def _blind_to(held: Marks, examples: Examples, written: list[str]) -> Examples:
    """A table that was tuned on some held-out texts has seen their labels. So it is tuned anew without them."""
    encoder = examples.encoder
    if not encoder.tuned or not (is_seen := encoder.tuned.has_seen(written))[held].any():
        return examples
    from wordkin_trainer.texts import examples as tuning

    texts = tuning.Texts.of(encoder, written).untuned(encoder)
    if len(places := np.flatnonzero(is_seen & ~held)):
        seen = tuning.Examples(places, places, examples.answers.astype(np.float32))
        texts = tuning.tuned(texts, seen, tuning.RECIPES[encoder.tuned.recipe])
    return dataclasses.replace(examples, embeddings=texts.embeddings())


def _require_better_than_chance(held: _HeldOut, examples: int) -> None:
    """Judged by the scores, since a classifier that knows something of a rare label may still never give it."""
    # Bounded, because a label that a fold never saw has a logit that would outweigh all the others.
    leanings = np.tanh(held.logits - np.median(held.logits, axis=0))
    leanings -= leanings.mean(axis=0)
    agreement = (leanings * (held.truth - held.truth.mean(axis=0, dtype=np.float32))).sum(axis=1)
    if agreement.sum() > _STANDARD_ERRORS * np.linalg.norm(agreement):
        return
    minorities = np.minimum(held.counts, examples - held.counts)
    refuse_unless_small(
        "On held-out examples, the classifier does no better than chance",
        "Check --text-column and --label-column, and that each label belongs to its text.",
        is_small=minorities.sum() < _ENOUGH_TO_JUDGE,
    )


def _rule(
    held: _HeldOut, rows: Marks | slice, multi_label: bool, settings: ClassifierSettings
) -> tuple[Calibration, Floats]:
    logits = held.logits[rows]
    calibration = calibrate(logits, held.truth[rows], held.counts, multi_label)
    if settings.optimize == "accuracy":
        return calibration, np.zeros(len(held.counts), np.float32)
    return calibration, offsets_for_f1(calibration(logits), multi_label)


def _given_labels(held: _HeldOut, multi_label: bool, settings: ClassifierSettings) -> Marks:
    """Label each part by a rule learnt from the other parts, so that no text's own label plays a part in its answer."""
    given = np.zeros_like(held.truth)
    for part in np.unique(held.parts):
        own = held.parts == part
        calibration, offsets = _rule(held, ~own, multi_label, settings)
        given[own] = decisions(calibration(held.logits[own]), offsets, multi_label)
    return given


def _finished(fitted: Classifier, calibration: Calibration, offsets: Floats) -> Classifier:
    by_feature = fitted.weights.feature_weights * calibration.factor
    by_vector = fitted.weights.vector_weights * calibration.factor
    by_vector[-1] += calibration.shifts
    weights = dataclasses.replace(fitted.weights, feature_weights=by_feature, vector_weights=by_vector)
    return dataclasses.replace(fitted, weights=weights, offsets=offsets)
