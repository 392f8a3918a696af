import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

from wordkin_trainer.applications.classifier import label_scores, overall_scores


def test_the_scores_are_scikit_learns():
    truth, given = np.random.default_rng(0).random((2, 200, 4)) < [0.1, 0.3, 0.5, 0.8]
    found = [list(score.model_dump().values()) for score in label_scores(truth, given, "abcd").labels.values()]
    assert np.transpose(found) == pytest.approx(np.array(precision_recall_fscore_support(truth, given)), abs=1e-4)
    expected = [*(f1_score(truth, given, average=mean) for mean in ("micro", "macro")), accuracy_score(truth, given)]
    assert list(overall_scores(truth, given, multi_label=True).values()) == pytest.approx([*expected, 200], abs=1e-4)


def test_confusions_come_commonest_first():
    truth, given = np.eye(3, dtype=bool)[[[0, 1, 1, 1, 2], [2, 0, 0, 1, 2]]]
    assert [tuple(one.model_dump().values()) for one in label_scores(truth, given, "abc").confusions] == [
        ("b", "a", 2),
        ("a", "c", 1),
    ]
