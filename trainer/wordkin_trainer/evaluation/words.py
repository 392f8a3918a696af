"""Scoring word vectors on public test sets, by the same rules as gensim, so that figures compare.

Analogies are in the format of word2vec's `questions-words.txt`. Similarities are word pairs with human ratings, such as
WordSim-353 and SimLex-999.
"""

import csv
import logging
import math
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

from wordkin import InputError, Model
from wordkin.records.delimited import separator_of
from wordkin.records.limits import SAMPLE_ROWS
from wordkin.records.options import ReadingOptions
from wordkin.records.plain_text import numbered_lines
from wordkin.support.arrays import Doubles, Floats, Ints, row_blocks, unit

TOP_WORDS = 30_000

_WORDS_IN_PAIRS = 300_000
_LONGEST_LINE = 100_000

_log = logging.getLogger(__name__)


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
    units = model.lexicon.vectors.units[:top_words]
    scores = []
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


@dataclass(frozen=True)
class SimilarityReport:
    name: str
    pairs: int
    answered: int
    spearman: float | None
    pearson: float | None
    coverage: float


def evaluate_similarity(model: Model, path: str | os.PathLike[str]) -> SimilarityReport:
    """How well cosines follow the ratings, over the pairs for whose words the model has vectors."""
    rows, _ = rows_ignoring_case(model, _WORDS_IN_PAIRS)
    units = model.lexicon.vectors.units

    def direction(word: str) -> Floats | None:
        if (row := rows.get(word.upper())) is not None:
            return unit(units[row])
        [vector] = model.vectors(word) if model.lexicon.speller else [None]
        return None if vector is None else unit(vector)

    pairs = [(direction(a), direction(b), rating) for a, b, rating in _pairs(path)]
    if not pairs:
        raise InputError(f"{path} holds no word pairs. Each line takes two words and a rating: tiger cat 7.35.")
    known = [(a @ b, rating) for a, b, rating in pairs if a is not None and b is not None]
    cosines, ratings = np.array(known, np.float64).reshape(-1, 2).T
    return SimilarityReport(
        name=Path(path).name,
        pairs=len(pairs),
        answered=len(known),
        spearman=_correlation(stats.rankdata(cosines), stats.rankdata(ratings)),
        pearson=_correlation(cosines, ratings),
        coverage=len(known) / len(pairs),
    )


def _correlation(x: Doubles, y: Doubles) -> float | None:
    return float(np.corrcoef(x, y)[0, 1]) if len(set(x)) > 1 and len(set(y)) > 1 else None


class _Layout(NamedTuple):
    separator: str | None
    words: int
    rating: int


def _pairs(path: str | os.PathLike[str]) -> Iterator[tuple[str, str, float]]:
    """Read rated word pairs. The rating is the first number after the words, where most lines have it."""
    lines = [(place, line) for place, line in numbered_lines(path) if line.strip(' \t\n;|,"') and line[0] != "#"]
    mark = separator_of([line[:_LONGEST_LINE] for _, line in lines[:SAMPLE_ROWS]], ReadingOptions())
    # Among spaces, a comma is a decimal one.
    layouts = Counter(filter(None, (_layout(line, mark) or _layout(line, None) for _, line in lines)))
    if not layouts:
        return
    [(layout, _)] = layouts.most_common(1)
    started = past_header = False
    for place, line in lines:
        cells = [*_cells(line, layout.separator), *[""] * (layout.rating + 1)]
        words, rating = cells[layout.words : layout.words + 2], _rating(cells[layout.rating])
        if all(words) and rating is not None:
            started = True
            yield words[0], words[1], rating
        elif started and rating is None:
            raise InputError(f"{place}: expected two words and a rating, but found {line.strip()[:80]!r}.")
        elif started or past_header:
            _log.warning("%s is not two words and a rating, and is left out.", place)
        past_header = past_header or bool(cells[layout.rating])


def _layout(line: str, separator: str | None) -> _Layout | None:
    is_number = [_rating(cell) is not None for cell in _cells(line, separator)]
    # A row's number may come before the words.
    words = int(is_number[:3] == [True, False, False] and any(is_number[3:]))
    rating = next((place for place in range(words + 2, len(is_number)) if is_number[place]), None)
    return None if rating is None else _Layout(separator, words, rating)


def _cells(line: str, separator: str | None) -> list[str]:
    line = line[:_LONGEST_LINE].strip(" \n")
    cells = next(csv.reader([line], delimiter=",")) if separator == "," else line.split(separator)
    return [cell.strip(' "') for cell in cells]


def _rating(cell: str) -> float | None:
    try:
        rating = float(cell.replace(",", "."))
    except ValueError:
        return None
    return rating if math.isfinite(rating) else None
