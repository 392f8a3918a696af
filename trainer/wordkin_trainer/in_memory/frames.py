"""A DataFrame of pandas or Polars, read as a file's table is. Neither library is imported."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from wordkin.errors import InputError
from wordkin.records.events import sequences
from wordkin.records.options import ReadingOptions
from wordkin.records.table import Table


def is_frame(given: Any) -> bool:
    return hasattr(type(given), "columns")


def is_missing(value: Any) -> bool:
    """Whether it is None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def table_of(frame: Any) -> Table:
    rows = ([_plain(cell) for cell in row] for row in _rows(frame))
    return Table("the DataFrame", [str(name) for name in frame.columns], rows)


def texts_in(frame: Any, reading: ReadingOptions) -> Iterator[Any]:
    """The cells of the text columns, or for a table of events each user's items as a token list."""
    if not (table := table_of(frame)):
        raise InputError("The DataFrame is empty, so there is no text to train on.")
    if reading.event_columns:
        return map(str.split, sequences([table], reading))
    places = table.text_columns(reading.text_column)
    return (row[place] for row in table.rows for place in places)


def _rows(frame: Any) -> Any:
    if hasattr(type(frame), "itertuples"):
        return frame.itertuples(index=False, name=None)
    if hasattr(type(frame), "iter_rows"):
        return frame.iter_rows()
    raise TypeError(f"A {type(frame).__name__} cannot be read as a table. Give its column of text as a list.")


def _plain(cell: Any) -> Any:
    return None if is_missing(cell) else cell.tolist() if isinstance(cell, np.ndarray) else cell
