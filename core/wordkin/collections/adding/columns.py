"""A table's cells as metadata."""

import datetime
import decimal
import math
import re
import unicodedata
from typing import Any

from wordkin.records.table import as_text

# A comma before three digits may be a decimal mark or a thousands mark, so it makes no number.
_NUMBER = re.compile(r"-?\d+(?:(?:\.\d+|,(?!\d{3}$)\d+)(?:[eE][-+]?\d\d?)?)?", re.ASCII)
# A postcode or a card number is a label: as a number it would lose digits.
_LABEL = re.compile(r"-?(?:0\d+|\d{16,})", re.ASCII)
_TRUTH = {"true": True, "false": False}


class Column:
    """Infers a text column's type, so that a CSV file filters as the same workbook would.

    It holds numbers or booleans if most of its cells read so and none is a label.
    """

    def __init__(self) -> None:
        self._values = self.texts = 0
        self._labels = False
        self.example = ""

    def note(self, cell: str) -> None:
        self._labels |= bool(_LABEL.fullmatch(cell))
        if isinstance(self.read(cell), str):
            self.texts, self.example = self.texts + 1, self.example or cell
        else:
            self._values += 1

    @property
    def has_values(self) -> bool:
        return self._values > self.texts and not self._labels

    @staticmethod
    def read(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        plain = unicodedata.normalize("NFKC", cell[:100]).lower()
        return as_json(float(plain.replace(",", "."))) if _NUMBER.fullmatch(plain) else _TRUTH.get(plain, cell)


def as_json(cell: Any) -> Any:
    """Convert a cell to a JSON value, or to None if it is empty."""
    match cell:
        case str():
            return cell.strip() or None
        case decimal.Decimal():
            return as_json(float(cell))
        case float():
            return None if math.isnan(cell) else int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
        case datetime.datetime() if cell.time() == datetime.time():
            # A spreadsheet gives a plain date as its midnight.
            return cell.date().isoformat()
        case list() | tuple():
            return [item if isinstance(item, str) else as_json(item) for item in cell]
        case dict():
            return {str(key): item if isinstance(item, str) else as_json(item) for key, item in cell.items()}
        case None | int():
            return cell
    return as_text(cell)
