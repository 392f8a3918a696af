"""Word pairs with human similarity ratings, such as WordSim-353 and SimLex-999."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import stats

from wordkin import InputError, Model
from wordkin.arrays import Doubles, Floats, unit
from wordkin.records.plain_text import numbered_lines
from wordkin_trainer.evaluation.analogies import rows_ignoring_case

_TOP_WORDS = 300_000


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
    rows, _ = rows_ignoring_case(model, _TOP_WORDS)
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


def _pairs(path: str | os.PathLike[str]) -> Iterator[tuple[str, str, float]]:
    started = False
    for place, line in numbered_lines(path):
        separator = next((mark for mark in "\t;," if mark in line), r"\s+")
        cells = [cell.strip(' "\n') for cell in re.split(separator, line.strip())]
        if not any(cells) or line.startswith("#"):
            continue
        if (rating := _rating(cells)) is not None:
            started = True
            yield cells[0], cells[1], rating
        elif started:
            raise InputError(f"{place}: expected two words and a rating, but found {line.strip()[:80]!r}.")


def _rating(cells: list[str]) -> float | None:
    try:
        rating = float(cells[2].replace(",", "."))
    except (IndexError, ValueError):
        return None
    return rating if math.isfinite(rating) else None
