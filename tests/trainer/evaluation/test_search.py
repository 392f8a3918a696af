import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.stats import permutation_test

from wordkin.errors import ModelFolderError
from wordkin_trainer import evaluate, tune
from wordkin_trainer.evaluation.search import figures, p_value
from wordkin_trainer.questions import Answer


def answers(*groups, gains=(1, 1, 1)):
    return [Answer(frozenset(group), gain) for group, gain in zip(groups, gains, strict=False)]


@pytest.mark.parametrize(
    ("hits", "right", "expected"),
    [
        ([1, 2], answers([1], [2]), (1, 1, 1)),
        ([], answers([1]), (0, 0, 0)),
        ([*range(10), 99], answers([99]), (0, 0, 0)),
        ([5, 6, 1], answers([1], [2]), (0.5 / (1 + 1 / np.log2(3)), 0.5, 1 / 3)),
        ([1, 2, 3], answers([1, 2], [3]), (1.5 / (1 + 1 / np.log2(3)), 1, 1)),
        ([1, 2], answers([1], [2], gains=[1, 3]), ((1 + 3 / np.log2(3)) / (3 + 1 / np.log2(3)), 1, 1)),
    ],
)
def test_ndcg_recall_and_reciprocal_rank(hits, right, expected):
    assert figures(hits, right) == pytest.approx(expected)


@pytest.mark.parametrize("shift", [0, 0.4, 1])
def test_the_p_value_is_that_of_the_exact_test(shift):
    differences = np.random.default_rng(0).normal(shift, size=12)
    exact = permutation_test([differences], np.mean, permutation_type="samples", n_resamples=np.inf).pvalue
    assert p_value(differences) == pytest.approx(exact, abs=0.015)


def test_a_version_is_compared_with_the_one_before(varied_model, jargon, pages, tmp_path, caplog):
    folder = shutil.copytree(varied_model.stored.folder, tmp_path / "model")
    with pytest.raises(ModelFolderError, match="no earlier"):
        evaluate(folder, jargon, documents=pages, against="previous", progress=False)
    tune(jargon[:72], folder, folder, documents=pages, progress=False)
    found = evaluate(folder, jargon[70:], documents=pages, against="previous", progress=False)
    assert "tuned on 2 of these 26 questions" in caplog.text
    assert found.against.scores == evaluate(varied_model, jargon[70:], documents=pages, progress=False).scores
    verdicts = {one.mode: (one.ndcg > 0.5, one.may_be_chance) for one in found.against.differences}
    assert verdicts == {"keyword": (False, True), "centroid": (True, False), "hybrid": (True, False)}
    assert len(found.against.better) > 20
    back = evaluate(varied_model, jargon[70:], documents=pages, against=folder, progress=False)
    assert [one.question for one in back.against.worse] == [one.question for one in found.against.better]


def test_one_better_question_may_be_chance(varied_model, jargon, pages, tmp_path):
    tuned = tune(jargon[:1], varied_model, tmp_path / "tuned", documents=pages, progress=False)
    found = evaluate(tuned, jargon[:1], documents=pages, against=varied_model, progress=False).against
    assert (found.differences[-1].may_be_chance, [one.rank for one in found.better]) == (True, [1])


def test_the_worst_questions_come_first_and_make_a_frame(varied_model, jargon, pages):
    easy = {"query": pages[5]["text"], "answer": "p5"}
    frame = pd.DataFrame(evaluate(varied_model, [easy, *jargon[:5]], documents=pages, progress=False))
    assert frame["ndcg"].is_monotonic_increasing
    assert frame.iloc[-1].tolist() == [easy["query"], 1, 1, easy["query"]]
