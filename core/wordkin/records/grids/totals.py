"""Rows that sum up the records above them, as spreadsheets and reports have."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from wordkin.records import cells
from wordkin.records.table import as_text

_LABEL = re.compile(
    r"((grand|sub|overall)[- ]?)?(totals?|sum|average|avg|mean|median|count|gesamt\w*|(zwischen)?summe|mittelwert"
    r"|totale|totaal|totalt|totaux|moyenne|promedio|suma|razem|toplam|итого|всего|合計|合计|总计|總計|小计|小計|平均|합계)\b",
    re.IGNORECASE,
)
_LONGEST_LABEL = 40
_FEWEST_ADDED = 3


class Totals:
    """Tells such rows from records, by a sample of the table's first rows."""

    def __init__(self, sample: Sequence[Sequence[Any]]) -> None:
        self._last = _texts(sample[-1]) if sample else []
        records = {at: _texts(row) for at, row in enumerate(sample) if not is_labelled_total(row)}
        columns = list(enumerate(zip(*records.values(), strict=True)))
        numeric = [place for place, column in columns if cells.are_numbers(column)]
        self._ids = {*numeric, *(place for place, column in columns if cells.are_serial(column))}
        self._filled = {place for place, column in columns if all(column)}
        self._worded = {place for place, column in columns if any(column) and not any(map(cells.is_number, column))}
        self._sampled = len(sample)
        # For each column of numbers, the sum of the records above each row.
        self._sums = {
            place: [0, *accumulate(_amount(records[at][place]) if at in records else 0 for at in range(len(sample)))]
            for place in numeric
        }

    def is_total(self, row: Sequence[Any], above: int) -> bool:
        """Judge a row that `is_labelled_total`. "Total" may be an answer too, so something must bear it out."""
        texts = _texts(row)
        label, *figures = (place for place, text in enumerate(texts) if text)
        if label in self._ids:
            return True
        if not (figures and _LABEL.fullmatch(texts[label].rstrip(" :.")) and _are_figures(texts[label + 1 :])):
            return False
        has_gap = any(not texts[place] for place in self._filled)
        has_figure_under_words = any(cells.is_number(texts[place]) for place in self._worded)
        return has_gap or has_figure_under_words or (above > 1 and self._adds_up(texts, above))

    def ends_in_bare_sums(self) -> bool:
        """Whether the sample's last row has only figures, one of which adds up its column."""
        above = self._sampled - 1
        return above >= _FEWEST_ADDED and _are_figures(self._last) and self._adds_up(self._last, above)

    def _adds_up(self, texts: list[str], above: int) -> bool:
        """Below the sample, all that is known of a sum is that it is larger than the sample's."""
        if above > self._sampled:
            return any(_amount(texts[place]) > sums[-1] > 0 for place, sums in self._sums.items())
        pairs = ((_amount(texts[place]), sums[above]) for place, sums in self._sums.items())
        return any(total and math.isclose(figure, total, rel_tol=1e-3) for figure, total in pairs)


def is_labelled_total(row: Sequence[Any]) -> bool:
    """Whether a row begins with a word such as Total, and has no more prose after it."""
    for place, cell in enumerate(row):
        if cell not in (None, ""):
            if not (isinstance(cell, str) and len(cell) <= _LONGEST_LABEL and _LABEL.match(cell.lstrip())):
                return False
            return len(row) > 1 and all(cells.word_count(as_text(other)[:200]) < 2 for other in row[place + 1 :])
    return False


def _texts(row: Sequence[Any]) -> list[str]:
    return [as_text(cell)[:200].strip() for cell in row]


def _are_figures(texts: Sequence[str]) -> bool:
    return all(cells.is_number(text) or cells.is_missing(text) for text in texts)


def _amount(text: str) -> float:
    """A mark before the last one or two digits is a decimal one, and any other groups thousands."""
    plain = re.sub(r"[^\d.,-]|[.,](?=\d{3}\b)", "", text[:_LONGEST_LABEL]).replace(",", ".")
    return float(plain) if re.fullmatch(r"-?\d+(\.\d+)?", plain) else 0
