"""What a classifier learns from held-out logits: how sure to be, and how far to favour each label."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from wordkin.arrays import Doubles, Floats, Ints
from wordkin.heads.classifier import Marks, decisions, probabilities

_FAR = 15
_LOWEST_THRESHOLD = 0.15
"""A label that cannot be learnt has its best F1 when every text gets it, which helps nobody."""
_ROUNDS = 8
_WORTHWHILE_GAIN = 0.01
"""For less macro F1 than this, a text that has one label keeps the likeliest."""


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
    doubt, commonness = 1 / (len(truth) + 2), np.log(counts, dtype=np.float32)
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
    shares, thresholds = probabilities(logits, multi_label), np.full(logits.shape[1], 0.5)
    for _ in range(_ROUNDS):
        thresholds = (_expected_f1(shares, shares > thresholds) / 2).clip(_LOWEST_THRESHOLD)
    offsets = np.asarray(-special.logit(thresholds), np.float32)
    none = np.zeros_like(offsets)
    before, after = (_expected_f1(shares, decisions(logits, tried, multi_label)).mean() for tried in (none, offsets))
    return offsets if multi_label or after - before >= _WORTHWHILE_GAIN else none


def _expected_f1(shares: Doubles, given: Marks) -> Doubles:
    return np.asarray(2 * shares.sum(axis=0, where=given) / (shares.sum(axis=0) + given.sum(axis=0)).clip(1e-9))
