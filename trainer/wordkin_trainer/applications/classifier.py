"""Training a classifier: logistic regression over n-grams and embeddings, by L-BFGS in single precision.

Held-out examples set its confidence and its decisions, and give its scores.

scikit-learn's solver keeps over 25 copies of the weights in double precision: gigabytes, where labels are many.
"""

import dataclasses
import os
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import NamedTuple, Self

import numpy as np
from scipy import optimize, sparse, special
from scipy.linalg.blas import saxpy, sdot
from threadpoolctl import threadpool_limits

from wordkin import Model
from wordkin.encoders.files import ENCODER
from wordkin.encoders.interface import TextEncoder
from wordkin.folder.manifest import Manifest
from wordkin.heads.classifier import (
    Classifier,
    ClassifierInfo,
    Confusion,
    LabelScore,
    LabelScores,
    Marks,
    NgramCounts,
    count_ngrams,
    decisions,
    probabilities,
)
from wordkin.heads.linear import Linear
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_file
from wordkin.support.arrays import Bools, Doubles, Floats, Ints
from wordkin.support.progress import Progress, Report, silent
from wordkin.text.features import Hashes
from wordkin_trainer.applications.base_model import adopt_base, drafting, publish_head
from wordkin_trainer.applications.labelled import ClassifierSettings, Labelled, labelled_in
from wordkin_trainer.job import refuse_unless_small

_PENALTY = 1 / 30
_PRETRAINED_SHARE = 2
"""How much more an embedding counts if a large model taught it."""
_MOST_WEIGHTS = 10_000_000
_MOST_FEATURES = 500_000
_ABSENT_LOGIT = -30

_FAR = 15
_LOWEST_THRESHOLD = 0.15
"""A label that cannot be learnt has its best F1 when every text gets it, which helps nobody."""
_ROUNDS = 8
_WORTHWHILE_GAIN = 0.01
"""For less macro F1 than this, a text that has one label keeps the likeliest."""

_FOLDS = 5
_ALL_FOLDS_UP_TO = 2_000
_STANDARD_ERRORS = 2
_ENOUGH_TO_JUDGE = 300
"""So many examples if the labels are balanced, and more if one label has most of them."""

_REMEMBERED = 4
_MOST_STEPS = 300
_FLAT_GRADIENT = 1e-4
_ENOUGH_DESCENT = 1e-4
_STEP_LENGTHS = [0.5**halvings for halvings in range(20)]

_Loss = Callable[[Floats], tuple[float, Floats]]
"""From the logits to the mean loss and its gradient by them."""

_CONFUSIONS_KEPT = 20


@dataclass(frozen=True)
class Examples:
    """Labelled texts as n-grams and embeddings, which are found once for all the fits."""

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

    def marks(self, chosen: Bools) -> Marks:
        return np.asarray(self.answers[chosen].toarray())

    def rarest_labels(self) -> Ints:
        """Number each text by its rarest label."""
        return np.asarray(self.answers.multiply(1 / self.label_counts).argmax(axis=1))

    def fit(self, chosen: Bools) -> Classifier:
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

    def logits(self, chosen: Bools, fitted: Classifier) -> Floats:
        weights = np.vstack([fitted.weights.feature_weights, fitted.weights.vector_weights])
        return np.asarray(self._matrix(chosen, fitted.weights.features, fitted.idf) @ weights[:-1] + weights[-1])

    def _features(self, chosen: Bools) -> tuple[Hashes, Floats]:
        """The n-grams that the most of the chosen texts hold, and their IDF."""
        held = [ngrams.hashes[chosen[batch][ngrams.texts]] for batch, ngrams in self.batches]
        hashes, holders = np.unique(np.concatenate(held), return_counts=True)
        kept = np.sort(np.argsort(-holders, kind="stable")[: min(_MOST_FEATURES, _MOST_WEIGHTS // len(self.labels))])
        return hashes[kept], (1 + np.log((1 + chosen.sum()) / (1 + holders[kept]))).astype(np.float32)

    def _matrix(self, chosen: Bools, features: Hashes, idf: Floats, share: float = 1) -> sparse.csr_array:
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


@dataclass(frozen=True)
class Calibration:
    factor: float
    shifts: Floats

    def __call__(self, logits: Floats) -> Doubles:
        return np.asarray(self.factor * logits + self.shifts, np.float64)


def calibrate(logits: Floats, truth: Marks, counts: Ints, multi_label: bool) -> Calibration:
    """Find the factor and the shifts of the logits that make the held-out labels likeliest.

    A penalised fit leans by how common a label is, so the shifts lie on a line in the logarithm of the `counts` of
    examples. Shifts that were free would follow the luck of each label's few held-out texts. As in Platt's scaling, no
    label is taken for certain, so a few right answers do not make every probability 1.
    """
    doubt = 1 / (len(truth) + 2)
    commonness = np.log(counts, dtype=np.float32)
    commonness -= commonness.mean()
    wanted = np.where(truth, 1 - doubt, doubt / (len(counts) - 1)).astype(np.float32)
    logits = (logits if multi_label else logits - logits.max(axis=1, keepdims=True)).clip(-_FAR, _FAR)

    def loss_and_gradient(tried: Doubles) -> tuple[float, Doubles]:
        factor, slope, level = tried.tolist()
        moved = factor * logits + (slope * commonness + level)
        odds = np.exp(moved)
        totals = 1 + odds if multi_label else odds.sum(axis=1, keepdims=True)
        errors = odds / totals - wanted
        loss = np.log(totals).sum(dtype=np.float64) - (wanted * moved).sum(dtype=np.float64)
        by_label = errors.sum(axis=0, dtype=np.float64)
        gradient = (errors * logits).sum(dtype=np.float64), by_label @ commonness + slope, by_label.sum() + level
        return loss + (slope**2 + level**2) / 2, np.array(gradient)

    bounds = [(0.3, 4), (-2, 2), (-5, 5)]  # Within these, no odds overflow single precision.
    factor, slope, level = optimize.minimize(loss_and_gradient, [1, 0, 0], jac=True, bounds=bounds).x.tolist()
    return Calibration(factor, slope * commonness + level)


def offsets_for_f1(logits: Doubles, multi_label: bool) -> Floats:
    """Find the offsets that favour macro F1, from calibrated logits.

    A label's F1 is highest if it is given wherever its probability exceeds half that F1 (Lipton et al. 2014). The F1 is
    the one that the probabilities lead us to expect, so the luck of a few examples cannot move a threshold far.
    """
    shares = probabilities(logits, multi_label)
    thresholds = np.full(logits.shape[1], 0.5)
    for _ in range(_ROUNDS):
        thresholds = (_expected_f1(shares, shares > thresholds) / 2).clip(_LOWEST_THRESHOLD)
    offsets = np.asarray(-special.logit(thresholds), np.float32)
    none = np.zeros_like(offsets)
    before, after = (_expected_f1(shares, decisions(logits, tried, multi_label)).mean() for tried in (none, offsets))
    return offsets if multi_label or after - before >= _WORTHWHILE_GAIN else none


def _expected_f1(shares: Doubles, given: Marks) -> Doubles:
    return np.asarray(2 * shares.sum(axis=0, where=given) / (shares.sum(axis=0) + given.sum(axis=0)).clip(1e-9))


class HeldOut(NamedTuple):
    """The logits and the true labels of texts that their fit did not see."""

    logits: Floats
    truth: Marks
    parts: Ints
    """A second division, across the folds, for scoring what is learnt from these logits."""
    counts: Ints
    """How many of all the examples have each label."""
    multi_label: bool

    def rule(self, rows: Marks | slice, optimize: str) -> tuple[Calibration, Floats]:
        """Learn from some of the texts how to calibrate logits, and the offsets by which labels are then given."""
        logits = self.logits[rows]
        calibration = calibrate(logits, self.truth[rows], self.counts, self.multi_label)
        if optimize == "accuracy":
            return calibration, np.zeros(len(self.counts), np.float32)
        return calibration, offsets_for_f1(calibration(logits), self.multi_label)

    def given_labels(self, optimize: str) -> Marks:
        """Label each part by a rule learnt from the others, so that no text's own label plays a part in its answer."""
        given = np.zeros_like(self.truth)
        for part in np.unique(self.parts):
            own = self.parts == part
            calibration, offsets = self.rule(~own, optimize)
            given[own] = decisions(calibration(self.logits[own]), offsets, self.multi_label)
        return given


def train_classifier(
    file: str | os.PathLike[str],
    base: Model,
    out: str | os.PathLike[str],
    *,
    reading: ReadingOptions | None = None,
    settings: ClassifierSettings | None = None,
    report: Report = silent,
) -> Manifest:
    reading = reading or ReadingOptions()
    settings = settings or ClassifierSettings()
    with drafting(out, base) as draft:
        labelled = labelled_in(read_file(file, reading), str(file), reading, settings)
        adopt_base(draft, base, "classifier")
        report(Progress("Scoring on held-out examples"))
        examples = Examples.of(labelled, base.require(ENCODER))
        held = _held_out(labelled, examples)
        _require_better_than_chance(held, len(labelled.texts))
        given = held.given_labels(settings.optimize)
        label_scores(held.truth, given, examples.labels).add_to(draft)
        report(Progress("Training on all examples"))
        fitted = examples.fit(np.full(len(labelled.texts), True))
        _finished(fitted, *held.rule(slice(None), settings.optimize)).add_to(draft)
        training = {"examples": len(labelled.texts), "multi_label": held.multi_label, "optimize": settings.optimize}
        return publish_head(draft, base, "classifier", training, overall_scores(held.truth, given, held.multi_label))


def _held_out(labelled: Labelled, examples: Examples) -> HeldOut:
    """Hold out one fold, or each of the five if examples are few. Labels are spread evenly, and copies share a fold."""
    count = len(labelled.texts)
    numbers: dict[str, int] = {}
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
    return HeldOut(logits, truth, parts, examples.label_counts, labelled.multi_label)


def _blind_to(held: Marks, examples: Examples, written: list[str]) -> Examples:
    """Tune the table anew without the held-out texts, if it was tuned on some and so has seen their labels."""
    encoder = examples.encoder
    if not encoder.tuned or not (is_seen := encoder.tuned.has_seen(written))[held].any():
        return examples
    from wordkin_trainer.texts import examples as tuning

    texts = tuning.Texts.of(encoder, written).untuned(encoder)
    if len(places := np.flatnonzero(is_seen & ~held)):
        seen = tuning.Examples(places, places, examples.answers.astype(np.float32))
        texts = tuning.tuned(texts, seen, tuning.RECIPES[encoder.tuned.recipe])
    return dataclasses.replace(examples, embeddings=texts.embeddings())


def _require_better_than_chance(held: HeldOut, examples: int) -> None:
    """Refuse a classifier that guesses. Its logits tell, since it may know a rare label and still never give it."""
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


def _finished(fitted: Classifier, calibration: Calibration, offsets: Floats) -> Classifier:
    by_feature = fitted.weights.feature_weights * calibration.factor
    by_vector = fitted.weights.vector_weights * calibration.factor
    by_vector[-1] += calibration.shifts
    weights = dataclasses.replace(fitted.weights, feature_weights=by_feature, vector_weights=by_vector)
    return dataclasses.replace(fitted, weights=weights, offsets=offsets)


class _Step(NamedTuple):
    move: Floats
    gradient_change: Floats
    curvature: float
    """The dot product of the move and the gradient's change."""


def fit_logistic(matrix: sparse.csr_array, answers: Ints, penalty: float) -> Floats:
    """Find the weights W that minimise the summed cross-entropy plus penalty / 2 * |W|^2.

    They have a column for each answer from 0, a row for each column of the matrix, and last the unpenalised bias.
    """
    return _minimise(matrix, int(answers.max()) + 1, lambda logits: _cross_entropy(logits, answers), penalty)


def fit_each_label(matrix: sparse.csr_array, marks: Marks, penalty: float, scales: Floats) -> Floats:
    """Like `fit_logistic`, but each label is a question of yes or no, and the penalty is on W / scales.

    A rare label's examples together count as much as all the others.
    """
    holders = marks.sum(axis=0)
    boosts = ((len(marks) - holders) / holders.clip(1)).clip(1).astype(np.float32)
    shares = np.where(marks, boosts, np.float32(1)) / len(marks)

    def loss(logits: Floats) -> tuple[float, Floats]:
        losses = shares * (np.log1p(np.exp(-np.abs(logits))) + logits.clip(0) - marks * logits)
        return float(losses.sum(dtype=np.float64)), shares * (special.expit(logits) - marks)

    return _minimise(matrix, marks.shape[1], loss, penalty, scales)


def _minimise(
    matrix: sparse.csr_array, labels: int, loss_of: _Loss, penalty: float, scales: Floats | None = None
) -> Floats:
    count = matrix.shape[0]
    matrix = sparse.hstack([matrix, sparse.csr_array(np.ones((count, 1), np.float32))], "csr")
    penalty /= count
    penalised = (matrix.shape[1] - 1) * labels
    weights, logits = np.zeros(penalised + labels, np.float32), np.zeros((count, labels), np.float32)
    steps: deque[_Step] = deque(maxlen=_REMEMBERED)

    def scaled(rows: Floats) -> Floats:
        return rows if scales is None else rows * scales

    def gradient_of(errors: Floats) -> Floats:
        return saxpy(weights, scaled(matrix.T @ errors).ravel(), penalised, penalty)  # type: ignore[no-any-return]

    # More threads only wait for memory, and would make the rounding depend on their number.
    with threadpool_limits(1, "blas"):
        loss, errors = loss_of(logits)
        gradient = gradient_of(errors)
        for _ in range(_MOST_STEPS):
            if max(gradient.max(), -gradient.min()) <= _FLAT_GRADIENT:
                break
            move = _direction(gradient, steps)
            if len(steps) == _REMEMBERED:
                steps.popleft()
            # Along a line the logits are linear and the penalty is quadratic, so trying a length needs no product.
            shift, slope = matrix @ scaled(move.reshape(-1, labels)), sdot(gradient, move)
            linear, square = penalty * sdot(weights, move, penalised), penalty * sdot(move, move, penalised) / 2
            for length in _STEP_LENGTHS:
                tried, errors = loss_of(logits + length * shift)
                if tried + length * linear + length**2 * square <= loss + _ENOUGH_DESCENT * length * slope:
                    break
            else:
                break  # What is left to gain is lost in rounding.
            move *= length
            weights += move
            logits += length * shift
            loss, change, gradient = tried, gradient, gradient_of(errors)
            np.subtract(gradient, change, out=change)
            if (curvature := sdot(move, change)) > 0:
                steps.append(_Step(move, change, curvature))
    return scaled(weights.reshape(-1, labels))


def _cross_entropy(logits: Floats, answers: Ints) -> tuple[float, Floats]:
    right = np.arange(len(answers)), answers
    shares = logits - logits.max(axis=1, keepdims=True)
    of_answers = shares[right]
    totals = np.exp(shares, out=shares).sum(axis=1)
    shares /= totals[:, None]
    shares[right] -= 1
    shares /= len(answers)
    return float(np.mean(np.log(totals) - of_answers, dtype=np.float64)), shares


def _direction(gradient: Floats, steps: Sequence[_Step]) -> Floats:
    """Estimate Newton's step from the latest steps, by the two-loop recursion. `saxpy` adds in place."""
    direction, shares = -gradient, []
    if not steps:
        return direction / float(np.sqrt(sdot(gradient, gradient)))
    for move, change, curvature in reversed(steps):
        shares.append(sdot(move, direction) / curvature)
        saxpy(change, direction, a=-shares[-1])
    direction *= steps[-1].curvature / sdot(steps[-1].gradient_change, steps[-1].gradient_change)
    for move, change, curvature in steps:
        saxpy(move, direction, a=shares.pop() - sdot(change, direction) / curvature)
    return direction


def overall_scores(truth: Marks, given: Marks, multi_label: bool) -> dict[str, float]:
    """Macro F1 is the mean over the labels that some text has or was given."""
    right, either = (truth & given).sum(axis=0), truth.sum(axis=0) + given.sum(axis=0)
    exact = (truth == given).all(axis=1).mean()
    macro = _ratio(2 * right, either).sum() / max((either > 0).sum(), 1)
    if multi_label:
        scores = {"micro F1": _ratio(2 * right.sum(), either.sum()), "macro F1": macro, "all labels right": exact}
    else:
        scores = {"accuracy": exact, "macro F1": macro, "accuracy of the commonest label": truth.mean(axis=0).max()}
    return {name: round(float(score), 4) for name, score in scores.items()} | {"examples": len(truth)}


def label_scores(truth: Marks, given: Marks, labels: Sequence[str]) -> LabelScores:
    right, support, claimed = (marks.sum(axis=0) for marks in (truth & given, truth, given))
    figures = np.column_stack([_ratio(right, claimed), _ratio(right, support), _ratio(2 * right, support + claimed)])
    scores = {
        label: LabelScore(precision=precision, recall=recall, f1=f1, support=count)
        for label, (precision, recall, f1), count in zip(labels, figures.round(4), support.tolist(), strict=True)
    }
    missed, mistaken = (sparse.csr_array(marks, dtype=np.int32) for marks in (truth & ~given, given & ~truth))
    pairs = (missed.T @ mistaken).tocoo()
    confusions = [
        Confusion(label=labels[pairs.row[at]], taken_for=labels[pairs.col[at]], texts=int(pairs.data[at]))
        for at in np.lexsort((pairs.col, pairs.row, -pairs.data))[:_CONFUSIONS_KEPT]
    ]
    return LabelScores(labels=scores, confusions=confusions)


def _ratio(part: Ints, whole: Ints) -> Doubles:
    return np.asarray(part / np.maximum(whole, 1))
