"""Logistic regression over n-grams and embeddings, with its confidence set on held-out examples."""

import dataclasses
import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special
from sklearn.metrics import f1_score

from wordkin import Model
from wordkin.arrays import Floats, Ints
from wordkin.encoders.files import ENCODER
from wordkin.encoders.interface import TextEncoder
from wordkin.folder.manifest import Manifest
from wordkin.heads.classifier import Classifier, NgramCounts, count_ngrams
from wordkin.heads.linear import Linear
from wordkin.progress import Progress, Report, silent
from wordkin.records.options import ReadingOptions
from wordkin.text.features import Hashes
from wordkin_trainer.applications.base_model import adopt_base, drafting, publish_head
from wordkin_trainer.applications.labelled import read_labelled
from wordkin_trainer.applications.logistic import fit_logistic

_FOLDS = 5
_ALL_FOLDS_UP_TO = 2_000
_PENALTY = 1 / 30
_PRETRAINED_SHARE = 2
"""How much more an embedding counts if a large model taught it."""
_MOST_WEIGHTS = 10_000_000
_MOST_FEATURES = 500_000
_ABSENT_LOGIT = -30


@dataclasses.dataclass(frozen=True)
class _Examples:
    """Labelled texts with their n-grams, which are found once for all the fits."""

    batches: list[tuple[slice, NgramCounts]]
    encoder: TextEncoder
    embeddings: Floats
    answers: Ints
    labels: list[str]

    def features(self, chosen: NDArray[np.bool_]) -> tuple[Hashes, Floats]:
        """The n-grams that the most of the chosen texts hold, and their IDF."""
        held = [ngrams.hashes[chosen[batch][ngrams.texts]] for batch, ngrams in self.batches]
        hashes, holders = np.unique(np.concatenate(held), return_counts=True)
        kept = np.sort(np.argsort(-holders, kind="stable")[: min(_MOST_FEATURES, _MOST_WEIGHTS // len(self.labels))])
        return hashes[kept], (1 + np.log((1 + chosen.sum()) / (1 + holders[kept]))).astype(np.float32)

    def matrix(self, chosen: NDArray[np.bool_], features: Hashes, idf: Floats, share: float = 1) -> sparse.csr_array:
        """A row for each chosen text: the TF-IDF of its n-grams, and then its embedding times `share`."""
        blocks = []
        for batch, ngrams in self.batches:
            wanted = chosen[batch][ngrams.texts]
            owners, rows, values = NgramCounts._make(column[wanted] for column in ngrams).weighted(features, idf)
            places = owners.astype(np.int32), rows.astype(np.int32)
            block = sparse.csr_array((values, places), (batch.stop - batch.start, len(features)))
            blocks.append(block[chosen[batch]])
        return sparse.hstack([sparse.vstack(blocks), sparse.csr_array(self.embeddings[chosen] * share)], "csr")

    def logits(self, chosen: NDArray[np.bool_], fitted: Classifier) -> Floats:
        weights = np.vstack([fitted.weights.feature_weights, fitted.weights.vector_weights])
        return np.asarray(self.matrix(chosen, fitted.weights.features, fitted.idf) @ weights[:-1] + weights[-1])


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
        adopt_base(draft, base, "classifier")
        labels = sorted(set(named))
        answers, encoder = np.searchsorted(np.array(labels, object), np.array(named, object)), base.require(ENCODER)
        report(Progress("Scoring on held-out examples"))
        examples = _Examples(list(count_ngrams(texts)), encoder, encoder.embed(texts).vectors, answers, labels)
        logits, truth = _held_out(texts, examples)
        report(Progress("Training on all examples"))
        calibrated = _calibrated(_fit(examples, np.full(len(texts), True)), logits, truth)
        scores = {
            "accuracy": np.mean(logits.argmax(axis=1) == truth),
            "macro F1": f1_score(truth, logits.argmax(axis=1), average="macro", zero_division=0),
            "accuracy of the commonest label": np.bincount(truth).max() / len(truth),
        }
        held_out = {name: round(float(score), 4) for name, score in scores.items()} | {"examples": len(truth)}
        calibrated.add_to(draft)
        return publish_head(draft, base, "classifier", {"examples": len(texts)}, held_out)


def _held_out(texts: Sequence[str], examples: _Examples) -> tuple[Floats, Ints]:
    """Give held-out logits and labels: of one fold, or of all five if examples are few. Copies share a fold."""
    numbers: dict[str, int] = {}
    firsts = np.array([numbers.setdefault(text, place) for place, text in enumerate(texts)])
    if len(numbers) < _FOLDS:
        firsts = np.arange(len(texts))
    distinct = np.random.default_rng(0).permutation(np.unique(firsts))
    folds = np.zeros(len(texts), int)
    folds[distinct[np.argsort(examples.answers[distinct], kind="stable")]] = np.arange(len(distinct)) % _FOLDS
    logits, truth = [], []
    for fold in range(_FOLDS if len(texts) <= _ALL_FOLDS_UP_TO else 1):
        held = folds[firsts] == fold
        logits.append(examples.logits(held, _fit(examples, ~held)))
        truth.append(examples.answers[held])
    return np.concatenate(logits), np.concatenate(truth)


def _fit(examples: _Examples, chosen: NDArray[np.bool_]) -> Classifier:
    answers, labels = examples.answers[chosen], examples.labels
    features, idf = examples.features(chosen)
    # Vectors carry a few examples far. With thousands, the n-grams know better.
    share = float(np.clip((500 / len(answers)) ** 0.25, 0.5, 1))
    share *= _PRETRAINED_SHARE if examples.encoder.is_pretrained else 1
    matrix = examples.matrix(chosen, features, idf, share)
    present, numbered = np.unique(answers, return_inverse=True)
    # With two labels, each column holds half of the one difference between them.
    learnt = fit_logistic(matrix, numbered, _PENALTY * (2 if len(present) == 2 else 1))
    weights = np.zeros((len(learnt), len(labels)), np.float32)
    weights[-1] = _ABSENT_LOGIT
    weights[:, present] = learnt
    weights[len(features) : -1] *= share
    linear = Linear(labels, features, weights[: len(features)], weights[len(features) :])
    return Classifier(linear, idf, examples.encoder)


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
    found = optimize.minimize(loss_and_gradient, np.r_[1, np.zeros(labels)], jac=True, bounds=bounds).x
    factor, shifts = np.float32(found[0]), found[1:].astype(np.float32)
    by_feature, by_vector = fitted.weights.feature_weights * factor, fitted.weights.vector_weights * factor
    by_vector[-1] += shifts
    weights = dataclasses.replace(fitted.weights, feature_weights=by_feature, vector_weights=by_vector)
    return dataclasses.replace(fitted, weights=weights)
