"""Scoring the labels that held-out texts were given against their true ones."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from wordkin.arrays import Doubles, Ints
from wordkin.heads.classifier import Marks
from wordkin.heads.label_scores import Confusion, LabelScore, LabelScores

_CONFUSIONS_KEPT = 20


def overall_scores(truth: Marks, given: Marks, multi_label: bool) -> dict[str, float]:
    """Macro F1 is the mean over the labels that some text has or was given."""
    right, either = (truth & given).sum(axis=0), truth.sum(axis=0) + given.sum(axis=0)
    exact, macro = (truth == given).all(axis=1).mean(), _ratio(2 * right, either).sum() / max((either > 0).sum(), 1)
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
