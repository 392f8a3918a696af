"""Analogy questions in the format of word2vec's `questions-words.txt`."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wordkin import InputError, Model
from wordkin.arrays import Floats, Ints, row_blocks
from wordkin.records.plain_text import numbered_lines

TOP_WORDS = 30_000


@dataclass(frozen=True)
class Score:
    name: str
    questions: int
    answered: int
    """Questions whose four words are all among the model's top words."""
    correct: int
    accuracy: float | None
    coverage: float


@dataclass(frozen=True)
class AnalogyReport:
    total: Score
    sections: list[Score]
    top_words: int


def evaluate_analogies(model: Model, path: str | os.PathLike[str], top_words: int = TOP_WORDS) -> AnalogyReport:
    """3CosAdd by exact search, with questions and answers taken from the `top_words` most frequent words."""
    rows, stand_ins = rows_ignoring_case(model, top_words)
    sections: dict[str, list[list[int]]] = {}
    for section, words in _questions(path):
        sections.setdefault(section, []).append([rows.get(word.upper(), -1) for word in words])
    if not sections:
        raise InputError(f"{path} holds no questions. Each line takes four words: Athens Greece Oslo Norway.")
    units, scores = model.lexicon.vectors.units[:top_words], []
    for name, listed in sections.items():
        questions = np.array(listed)
        known = questions[(questions >= 0).all(axis=1)]
        scores.append(_score(name, len(questions), len(known), _count_correct(units, np.array(stand_ins), known)))
    totals = np.sum([(score.questions, score.answered, score.correct) for score in scores], axis=0)
    return AnalogyReport(_score("total", *totals.tolist()), scores, top_words)


def _count_correct(units: Floats, stand_ins: Ints, questions: Ints) -> int:
    correct = 0
    variants = np.flatnonzero(stand_ins != np.arange(len(units)))
    for block in row_blocks(len(questions), len(units)):
        a, b, c, expected = questions[block].T
        scores = (units[b] - units[a] + units[c]) @ units.T
        for asked in (a, b, c):
            scores[np.arange(len(asked)), asked] = -np.inf
            question, variant = np.nonzero(asked[:, None] == stand_ins[variants])
            scores[question, variants[variant]] = -np.inf
        correct += int(np.count_nonzero(stand_ins[scores.argmax(axis=1)] == expected))
    return correct


def _score(name: str, questions: int, answered: int, correct: int) -> Score:
    return Score(name, questions, answered, correct, correct / answered if answered else None, answered / questions)


def _questions(path: str | os.PathLike[str]) -> Iterator[tuple[str, list[str]]]:
    section = "questions"
    for place, line in numbered_lines(path):
        words = line.split()
        if not words or line.startswith("#"):
            continue
        if words[0].startswith(":"):
            section = line.strip().removeprefix(":").strip()
        elif len(words) == 4:
            yield section, words
        else:
            raise InputError(f"{place}: expected four words or `: section`, but found {line.strip()[:80]!r}.")


def rows_ignoring_case(model: Model, top_words: int) -> tuple[dict[str, int], list[int]]:
    """Give the row of each upper-cased spelling among the top words, and each row's stand-in.

    Test sets are written without regard to case, so of `Paris` and `paris` the more frequent stands for both.
    """
    rows: dict[str, int] = {}
    return rows, [rows.setdefault(word.upper(), row) for row, word in enumerate(model.vocabulary.words(top_words))]
