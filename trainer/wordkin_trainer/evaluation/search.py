"""Scoring search on questions whose right answers are known, and comparing two models on them."""

import contextlib
import logging
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

import wordkin
from wordkin import InputError, Model
from wordkin.collections.results import Mode
from wordkin.collections.search.options import Searchable
from wordkin.encoders.files import ENCODER
from wordkin.support.arrays import Doubles, slices
from wordkin.support.progress import Progress, Report, silent
from wordkin_trainer.questions import DEPTH, DISCOUNTS, Answer, Questions

MODES: tuple[Mode, ...] = "keyword", "centroid", "hybrid"
CHANCE = 0.05
"""A difference may be chance if luck alone gives so large a one more often than this."""

_SHUFFLES = 10_000
_ADDED_AT_ONCE = 5_000
_EXCERPT = 200

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModeScore:
    """Means over the questions, of the first ten hits."""

    mode: Mode
    ndcg: float
    recall: float
    mrr: float


@dataclass(frozen=True)
class QuestionScore:
    """How well hybrid search answered one question."""

    question: str
    ndcg: float
    rank: int | None
    """The rank of the first right answer; None if it is not among the first ten."""
    first_hit: str | None
    """How the text of the first hit begins."""


@dataclass(frozen=True)
class Difference:
    """This model's nDCG@10 less the other's."""

    mode: Mode
    ndcg: float
    p_value: float
    may_be_chance: bool


@dataclass(frozen=True)
class Change:
    question: str
    ndcg: float
    """As in `Difference`, by hybrid search."""
    rank: int | None
    other_rank: int | None


@dataclass(frozen=True)
class Comparison:
    scores: list[ModeScore]
    """The other model's."""
    differences: list[Difference]
    better: list[Change]
    worse: list[Change]
    """In both lists the largest change comes first."""


@dataclass(frozen=True)
class Evaluation:
    documents: int
    scores: list[ModeScore]
    questions: list[QuestionScore]
    """The worst comes first."""
    against: Comparison | None

    def __iter__(self) -> Iterator[QuestionScore]:
        return iter(self.questions)


class _Run(NamedTuple):
    figures: dict[Mode, Doubles]
    """For each question its nDCG, recall and reciprocal rank."""
    questions: list[QuestionScore]

    @property
    def scores(self) -> list[ModeScore]:
        return [ModeScore(mode, *own.mean(axis=0).tolist()) for mode, own in self.figures.items()]


def evaluate_search(
    searched: Model | Searchable, questions: Questions, against: Model | None = None, report: Report = silent
) -> Evaluation:
    """Score each mode of search. A model gets the documents in a temporary collection; a collection must hold them."""
    run = _run(searched, questions, report)
    worst_first = sorted(run.questions, key=lambda one: one.ndcg)
    comparison = _compared(run, _run(against, questions, report)) if against else None
    return Evaluation(len(questions.documents), run.scores, worst_first, comparison)


def figures(hits: Sequence[int], answers: Sequence[Answer]) -> tuple[float, float, float]:
    """nDCG, recall and reciprocal rank. An answer counts once, at the first of its documents."""
    gains = np.zeros(DEPTH)
    left = sorted(answers, key=lambda answer: -answer.gain)
    ideal = [answer.gain for answer in left[:DEPTH]]
    for rank, hit in enumerate(hits[:DEPTH]):
        if found := [answer for answer in left if hit in answer.documents]:
            gains[rank] = found[0].gain
            left = [answer for answer in left if answer not in found]
    reciprocal = 1 / (int(np.argmax(gains > 0)) + 1) if gains.any() else 0
    return float(gains @ DISCOUNTS / (ideal @ DISCOUNTS[: len(ideal)])), 1 - len(left) / len(answers), reciprocal


def p_value(differences: Doubles) -> float:
    """How often random signs on the questions' differences give a mean as far from 0 (Fisher's randomisation test)."""
    changed = differences[differences != 0]
    random = np.random.default_rng(0)
    as_far = 0
    for some in slices(_SHUFFLES, 500):
        sums = random.choice([-1, 1], (some.stop - some.start, len(changed))) @ changed
        as_far += int((np.abs(sums) >= abs(changed.sum()) - 1e-9).sum())
    return as_far / _SHUFFLES


def _run(searched: Model | Searchable, questions: Questions, report: Report) -> _Run:
    places = {document.id: place for place, document in enumerate(questions.documents)}
    rows: dict[Mode, list[tuple[float, float, float]]] = {mode: [] for mode in MODES}
    scored = []
    with _collection(searched, questions, report) as collection:
        for done, (question, answers) in enumerate(questions.answers.items(), 1):
            for mode in MODES:
                hits = collection.search(question, k=DEPTH, mode=mode, matches=False).results
                rows[mode].append(figures([places.get(hit.id, -1) for hit in hits], answers))
            ndcg, _, reciprocal = rows["hybrid"][-1]
            rank = round(1 / reciprocal) if reciprocal else None
            scored.append(QuestionScore(question, ndcg, rank, hits[0].text[:_EXCERPT] if hits else None))
            report(Progress("Asking", done, len(questions.answers), unit="questions"))
    return _Run({mode: np.array(own) for mode, own in rows.items()}, scored)


@contextlib.contextmanager
def _collection(searched: Model | Searchable, questions: Questions, report: Report) -> Iterator[Searchable]:
    if isinstance(searched, Searchable):
        yield searched
        return
    if (tuned := searched.require(ENCODER).tuned) and (seen := int(tuned.has_seen(questions.answers).sum())):
        _log.warning(
            "%s was tuned on %s of these %s questions, so it will score lower on new ones.",
            *(searched.name, f"{seen:,}", f"{len(questions.answers):,}"),
        )
    documents = questions.documents
    with tempfile.TemporaryDirectory() as folder, wordkin.open_store(Path(folder, "store.db")) as store:
        collection = store.create("documents", searched)
        for some in slices(len(documents), _ADDED_AT_ONCE):
            try:
                collection.upsert({"id": one.id, "text": one.text} for one in documents[some])
            except InputError as error:
                raise InputError(f"{error} Check --id-column.") from None
            report(Progress("Adding", some.stop, len(documents), unit="documents"))
        yield collection


def _compared(run: _Run, other: _Run) -> Comparison:
    differences = []
    for mode in MODES:
        gains = run.figures[mode][:, 0] - other.figures[mode][:, 0]
        p = p_value(gains)
        differences.append(Difference(mode, float(gains.mean()), p, p > CHANCE))
    pairs = zip(run.questions, other.questions, strict=True)
    changes = [Change(ours.question, ours.ndcg - theirs.ndcg, ours.rank, theirs.rank) for ours, theirs in pairs]
    changes.sort(key=lambda change: -abs(change.ndcg))
    better, worse = ([change for change in changes if sign * change.ndcg > 1e-9] for sign in (1, -1))
    return Comparison(other.scores, differences, better, worse)
