"""Logistic regression over n-grams and centroids, with its confidence set on held-out examples."""

import dataclasses
import os
import warnings
from collections.abc import Sequence

import numpy as np
from scipy import optimize, sparse, special
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from wordkin import Model
from wordkin.applications.classifier import Classifier, Grams, grams_in
from wordkin.applications.pieces import Hashes
from wordkin.arrays import Floats, Ints
from wordkin.folder.manifest import Manifest
from wordkin.progress import Progress, Report, silent
from wordkin.records.options import ReadingOptions
from wordkin_trainer.applications.deriving import drafting
from wordkin_trainer.applications.labelled import read_labelled

_FOLDS = 5
_ALL_FOLDS_UP_TO = 2_000
_INVERSE_PENALTY = 30
_MOST_WEIGHTS = 10_000_000
_MOST_FEATURES = 500_000
_ABSENT_LOGIT = -30


def train_classifier(
    file: str | os.PathLike[str],
    base: Model,
    out: str | os.PathLike[str],
    *,
    reading: ReadingOptions | None = None,
    label_column: str | None = None,
    report: Report = silent,
) -> Manifest:
    with drafting(out, base) as draft:
        texts, named = read_labelled(file, reading or ReadingOptions(), label_column)
        draft.adopt_vectors(base)
        labels = sorted(set(named))
        answers, centroids = (
            np.searchsorted(np.array(labels, object), np.array(named, object)),
            base.embed(texts).vectors,
        )
        report(Progress("Scoring on held-out examples"))
        logits, truth = _held_out(texts, centroids, answers, labels)
        report(Progress("Training on all examples"))
        calibrated = _calibrated(_fit(texts, centroids, answers, labels), logits, truth)
        scores = {
            "accuracy": np.mean(logits.argmax(axis=1) == truth),
            "macro F1": f1_score(truth, logits.argmax(axis=1), average="macro", zero_division=0),
            "accuracy of the commonest label": np.bincount(truth).max() / len(truth),
        }
        held_out = {name: round(float(score), 4) for name, score in scores.items()} | {"examples": len(truth)}
        return draft.publish_learnt(base, calibrated, {"examples": len(texts)}, held_out)


def _held_out(texts: Sequence[str], centroids: Floats, answers: Ints, labels: list[str]) -> tuple[Floats, Ints]:
    """A fifth of many examples, or each fifth of a few in turn. Copies of a text stay on one side."""
    numbers: dict[str, int] = {}
    firsts = np.array([numbers.setdefault(text, place) for place, text in enumerate(texts)])
    if len(numbers) < _FOLDS:
        firsts = np.arange(len(texts))
    distinct = np.random.default_rng(0).permutation(np.unique(firsts))
    folds = np.zeros(len(texts), int)
    folds[distinct[np.argsort(answers[distinct], kind="stable")]] = np.arange(len(distinct)) % _FOLDS
    logits, truth = [], []
    for fold in range(_FOLDS if len(texts) <= _ALL_FOLDS_UP_TO else 1):
        kept, held = np.flatnonzero(folds[firsts] != fold), np.flatnonzero(folds[firsts] == fold)
        fitted = _fit([texts[at] for at in kept.tolist()], centroids[kept], answers[kept], labels)
        logits.append(fitted.logits([texts[at] for at in held.tolist()], centroids[held]))
        truth.append(answers[held])
    return np.concatenate(logits), np.concatenate(truth)


def _fit(texts: Sequence[str], centroids: Floats, answers: Ints, labels: list[str]) -> Classifier:
    stretches = list(grams_in(texts))
    features, idf = _features([grams for _, grams in stretches], len(texts), len(labels))
    blocks = []
    for stretch, grams in stretches:
        owners, rows, values = grams.weighted(features, idf)
        places = owners.astype(np.int32), rows.astype(np.int32)
        blocks.append(sparse.csr_array((values, places), (stretch.stop - stretch.start, len(features))))
    # Vectors carry a few examples far. With thousands, the n-grams know better.
    share = np.float32(np.clip((500 / len(texts)) ** 0.25, 0.5, 1))
    matrix = sparse.hstack([sparse.vstack(blocks), sparse.csr_array(centroids * share)], "csr")
    weights = np.zeros((matrix.shape[1] + 1, len(labels)), np.float32)
    weights[-1] = _ABSENT_LOGIT
    if len(present := np.unique(answers)) == 1:
        weights[-1, present] = 0
    else:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            # Beside the warning above, scikit-learn has one for many labels in few examples.
            warnings.filterwarnings("ignore", "The number of unique classes")
            # Weighing every example up is weakening the penalty, whose own option differs between versions.
            learner = LogisticRegression(max_iter=300).fit(matrix, answers, np.full(len(texts), _INVERSE_PENALTY))
        learnt = np.vstack([learner.coef_.T, learner.intercept_])
        weights[:, present] = learnt if len(present) > 2 else learnt * [-0.5, 0.5]
    weights[len(features) : -1] *= share
    return Classifier(labels, features, idf, weights[: len(features)], weights[len(features) :])


def _features(stretches: list[Grams], texts: int, labels: int) -> tuple[Hashes, Floats]:
    """The n-grams that the most texts hold."""
    hashes, holders = np.unique(np.concatenate([grams.hashes for grams in stretches]), return_counts=True)
    kept = np.sort(np.argsort(-holders, kind="stable")[: min(_MOST_FEATURES, _MOST_WEIGHTS // labels)])
    return hashes[kept], (1 + np.log((1 + texts) / (1 + holders[kept]))).astype(np.float32)


def _calibrated(fitted: Classifier, logits: Floats, truth: Ints) -> Classifier:
    """Scale and shift the logits so that the held-out labels are likeliest.

    The shift matters where one label is rare, since a penalised fit leans to the common one. As in Platt's scaling, no
    label is taken for certain, so a few right answers do not make every probability 1.
    """
    doubt, labels = 1 / (len(truth) + 2), logits.shape[1]
    wanted = np.full(logits.shape, doubt / (labels - 1))
    wanted[np.arange(len(truth)), truth] = 1 - doubt
    logits = (logits - logits.max(axis=1, keepdims=True)).clip(-15)

    def loss_and_gradient(tried: Floats) -> tuple[float, Floats]:
        factor, shifts = tried[0], tried[1:]
        logs = special.log_softmax(factor * logits + shifts, axis=1)
        errors = np.exp(logs) - wanted
        return -(wanted * logs).sum() + shifts @ shifts / 2, np.r_[(errors * logits).sum(), errors.sum(axis=0) + shifts]

    bounds = [(0.3, 5), *[(None, None)] * labels]
    found = optimize.minimize(loss_and_gradient, np.r_[1, np.zeros(labels)], jac=True, bounds=bounds).x.astype(
        np.float32
    )
    by_vector = fitted.vector_weights * found[0]
    by_vector[-1] += found[1:]
    return dataclasses.replace(fitted, feature_weights=fitted.feature_weights * found[0], vector_weights=by_vector)
