"""Labelled texts as numbers, and a classifier fitted to any choice of them."""

from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from wordkin.arrays import Floats, Ints
from wordkin.encoders.interface import TextEncoder
from wordkin.heads.classifier import Classifier, ClassifierInfo, Marks
from wordkin.heads.linear import Linear
from wordkin.heads.ngrams import NgramCounts, count_ngrams
from wordkin.text.features import Hashes
from wordkin_trainer.applications.labelled import Labelled
from wordkin_trainer.applications.logistic import fit_each_label, fit_logistic

_PENALTY = 1 / 30
_PRETRAINED_SHARE = 2
"""How much more an embedding counts if a large model taught it."""
_MOST_WEIGHTS = 10_000_000
_MOST_FEATURES = 500_000
_ABSENT_LOGIT = -30

_Choice = NDArray[np.bool_]


@dataclass(frozen=True)
class Examples:
    """The n-grams and embeddings are found once, for all the fits."""

    info: ClassifierInfo
    batches: list[tuple[slice, NgramCounts]]
    encoder: TextEncoder
    embeddings: Floats
    answers: sparse.csr_array
    labels: list[str]

    @classmethod
    def of(cls, labelled: Labelled, encoder: TextEncoder) -> Self:
        # Wide pairs help to tell apart the several things that one text says. They would slow other classifiers.
        info = ClassifierInfo(multi_label=labelled.multi_label, wide_pairs=labelled.multi_label, plain_text=True)
        labels, columns = np.unique(np.array([*chain.from_iterable(labelled.labels)], object), return_inverse=True)
        answers = sparse.csr_array((np.full(len(columns), True), columns, [0, *accumulate(map(len, labelled.labels))]))
        batches = list(count_ngrams(labelled.texts, info.wide_pairs))
        return cls(info, batches, encoder, encoder.embed(labelled.texts).vectors, answers, labels.tolist())

    @property
    def label_counts(self) -> Ints:
        return np.bincount(self.answers.indices)

    def marks(self, chosen: _Choice) -> Marks:
        return np.asarray(self.answers[chosen].toarray())

    def rarest_labels(self) -> Ints:
        """Number each text by its rarest label."""
        return np.asarray(self.answers.multiply(1 / self.label_counts).argmax(axis=1))

    def fit(self, chosen: _Choice) -> Classifier:
        features, idf = self._features(chosen)
        # Vectors carry a few examples far. With thousands, the n-grams know better.
        share = float(np.clip((500 / chosen.sum()) ** 0.25, 0.5, 1))
        share *= _PRETRAINED_SHARE if self.encoder.is_pretrained else 1
        matrix = self._matrix(chosen, features, idf, share)
        if self.info.multi_label:
            scales = _log_count_ratios(matrix[:, : len(features)], self.answers[chosen], self.encoder.dim + 1)
            weights = fit_each_label(matrix, self.marks(chosen), _PENALTY, scales)
        else:
            weights = _fit_one_label(matrix, self.answers[chosen].indices, len(self.labels))
        weights[len(features) : -1] *= share
        linear = Linear(self.labels, features, weights[: len(features)], weights[len(features) :])
        return Classifier(linear, idf, np.zeros(len(self.labels), np.float32), self.info, self.encoder)

    def logits(self, chosen: _Choice, fitted: Classifier) -> Floats:
        weights = np.vstack([fitted.weights.feature_weights, fitted.weights.vector_weights])
        return np.asarray(self._matrix(chosen, fitted.weights.features, fitted.idf) @ weights[:-1] + weights[-1])

    def _features(self, chosen: _Choice) -> tuple[Hashes, Floats]:
        """The n-grams that the most of the chosen texts hold, and their IDF."""
        held = [ngrams.hashes[chosen[batch][ngrams.texts]] for batch, ngrams in self.batches]
        hashes, holders = np.unique(np.concatenate(held), return_counts=True)
        kept = np.sort(np.argsort(-holders, kind="stable")[: min(_MOST_FEATURES, _MOST_WEIGHTS // len(self.labels))])
        return hashes[kept], (1 + np.log((1 + chosen.sum()) / (1 + holders[kept]))).astype(np.float32)

    def _matrix(self, chosen: _Choice, features: Hashes, idf: Floats, share: float = 1) -> sparse.csr_array:
        """A row for each chosen text: the TF-IDF of its n-grams, and then its embedding times `share`."""
        blocks = []
        for batch, ngrams in self.batches:
            wanted = chosen[batch][ngrams.texts]
            owners, rows, values = NgramCounts._make(column[wanted] for column in ngrams).weighted(features, idf)
            places = owners.astype(np.int32), rows.astype(np.int32)
            block = sparse.csr_array((values, places), (batch.stop - batch.start, len(features)))
            blocks.append(block[chosen[batch]])
        return sparse.hstack([sparse.vstack(blocks), sparse.csr_array(self.embeddings[chosen] * share)], "csr")


def _fit_one_label(matrix: sparse.csr_array, answers: Ints, labels: int) -> Floats:
    present, numbered = np.unique(answers, return_inverse=True)
    # With two labels, each column holds half of the one difference between them.
    learnt = fit_logistic(matrix, numbered, _PENALTY * (2 if len(present) == 2 else 1))
    weights = np.zeros((len(learnt), labels), np.float32)
    weights[-1] = _ABSENT_LOGIT
    weights[:, present] = learnt
    return weights


def _log_count_ratios(ngrams: sparse.csr_array, answers: sparse.csr_array, other_rows: int) -> Floats:
    """How telling each n-gram is of each label, by naive Bayes (Wang and Manning 2012), and then rows of ones.

    Most of a text is about its other labels. Scaled by these, a label's weights go to the few n-grams that mark it.
    """
    held = (ngrams > 0).astype(np.float32)
    within = (held.T @ answers).toarray()
    without = held.sum(axis=0)[:, None] - within + 1
    within += 1
    ratios = np.log(within / without * (without.sum(axis=0) / within.sum(axis=0)))
    return np.vstack([np.abs(ratios), np.ones((other_rows, answers.shape[1]), np.float32)])
