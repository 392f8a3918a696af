import numpy as np
import pytest
from scipy import special
from sklearn.metrics import f1_score

from wordkin.heads.classifier import decisions
from wordkin_trainer.applications.classifier import calibrate, offsets_for_f1


def drawn(means, multi_label, count=4_000):
    """Logits, and labels that are drawn with just those probabilities."""
    chance = np.random.default_rng(0)
    logits = chance.normal(means, 1.5, (count, len(means)))
    if multi_label:
        return logits, chance.random(logits.shape) < special.expit(logits)
    return logits, decisions(logits + chance.gumbel(size=logits.shape), np.zeros(len(means)), multi_label=False)


@pytest.mark.parametrize("multi_label", [False, True])
def test_calibration_undoes_a_stretch_and_a_shift(multi_label):
    logits, truth = drawn([0, -1, -2], multi_label)
    found = calibrate(logits / 2 + [0.5, 0, -0.5], truth, np.array([10, 100, 1_000]), multi_label)
    assert found.factor == pytest.approx(2, abs=0.15)
    assert found.shifts == pytest.approx([-1, 0, 1], abs=0.2)


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_offsets_come_near_the_best_that_a_search_finds(multi_label):
    logits, truth = drawn([0, -3.5], multi_label)

    def macro_f1(offsets):
        return f1_score(truth, decisions(logits, np.array(offsets), multi_label), average="macro")

    best = max(macro_f1([first, second]) for first in (0, 0.5) for second in np.arange(0, 3, 0.25))
    assert macro_f1(offsets_for_f1(logits, multi_label)) > max(best - 0.01, macro_f1([0, 0]) + 0.02)


@pytest.mark.parametrize("count", [30, 2_000])
def test_balanced_labels_keep_the_likeliest(count):
    assert not offsets_for_f1(drawn([0, 0], False, count)[0], multi_label=False).any()


def test_a_label_is_not_held_back_for_lacking_held_out_texts():
    logits, truth = drawn([0] * 50, False, 40)
    assert np.ptp(calibrate(logits, truth, np.full(50, 5), multi_label=False).shifts) == 0


def test_a_label_that_cannot_be_learnt_is_not_given_to_every_text():
    logits = np.full((100, 2), -3.0)
    assert not decisions(logits, offsets_for_f1(logits, multi_label=True), multi_label=True).any()
