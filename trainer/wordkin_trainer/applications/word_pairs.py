"""The pairs of words that an alignment starts from, as rows of the two models."""

import logging
import os

import numpy as np

from wordkin import InputError, Model
from wordkin.arrays import Ints
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_file
from wordkin.records.table import as_text
from wordkin.words.lexicon import in_any_case

FEWEST_PAIRS = 20
_COMMON_WORDS = 50_000

_log = logging.getLogger(__name__)


def listed_pairs(file: str | os.PathLike[str], reading: ReadingOptions, source: Model, target: Model) -> Ints:
    """Read a bilingual word list. A header is harmless: it is one more pair that the models do not know."""
    listed = []
    for table in read_file(file, reading.model_copy(update={"header": False})):
        for row in table.rows:
            cells = [cell for cell in (as_text(cell).strip() for cell in row) if cell]
            if len(cells) == 1:
                splits = (cells[0].split(mark) for mark in ("\t", ";", ",", None))
                cells = next((parts for parts in splits if len(parts) > 1), cells)
            # pandas and R number the rows.
            cells = cells[1:] if len(cells) > 2 and cells[0].isdecimal() and not cells[1].isdecimal() else cells
            listed += [(cells[0].strip(), cells[1].strip())] if len(cells) > 1 else []
    pairs = _known(listed, source, target)
    if (turned := len(_known(listed, target, source))) > 2 * len(pairs) and turned >= FEWEST_PAIRS:
        raise InputError(f"{file} seems to have the target's words first. Swap its columns, or the two models.")
    if len(np.unique(pairs[:, 0])) < FEWEST_PAIRS:
        raise InputError(
            f"The models know both words of only {len(pairs)} of the {len(listed):,} pairs in {file}. Give at least "
            f"{FEWEST_PAIRS} different source words, and if you can thousands, each on a line before its translation."
        )
    _log.info("The models know %s of the %s pairs.", f"{len(pairs):,}", f"{len(listed):,}")
    return pairs


def identical_pairs(source: Model, target: Model) -> Ints:
    spelt = {word.lower(): row for row, word in reversed(list(enumerate(target.vocabulary.words(_COMMON_WORDS))))}
    words = enumerate(source.vocabulary.words(_COMMON_WORDS))
    pairs = np.array([(row, spelt[word.lower()]) for row, word in words if word.lower() in spelt], np.int64)
    if len(pairs) < FEWEST_PAIRS:
        raise InputError(
            f"Only {len(pairs)} words are spelt alike in the two models. Give a word list with --dictionary."
        )
    _log.info("Starting from %s words that are spelt alike.", f"{len(pairs):,}")
    return pairs


def _known(listed: list[tuple[str, str]], source: Model, target: Model) -> Ints:
    rows = dict.fromkeys(
        (in_any_case(source.lexicon.row, first), in_any_case(target.lexicon.row, second)) for first, second in listed
    )
    return np.array([pair for pair in rows if None not in pair], np.int64).reshape(-1, 2)
