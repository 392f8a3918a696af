"""The files that `apply` writes, a batch of columns at a time."""

import contextlib
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import orjson

from wordkin.errors import InputError
from wordkin.extras import require
from wordkin.folder.capability import Columns

ID = "id"

_Write = Callable[[dict[str, Any]], None]
Writer = Callable[[IO[bytes], Columns, str], contextlib.AbstractContextManager[_Write]]
"""Takes the file, the columns and the model's id."""

_FORMULA = re.compile(r"\s*[=@]|\s*[-+](?![\d.]*$)|[\t\r]")


def writer_for(path: Path, columns: Columns) -> Writer:
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if path.suffix.lower() == ".parquet":
        return _parquet
    if suffixes & {".jsonl", ".ndjson"}:
        return _json_lines
    if columns.csv_header and ".csv" in suffixes:
        return _csv
    endings = f"{'.csv, ' if columns.csv_header else ''}.parquet or .jsonl"
    raise InputError(f"Cannot write {columns.noun} to {path}. End its name in {endings}.")


def _rows(batch: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))


@contextlib.contextmanager
def _json_lines(file: IO[bytes], columns: Columns, model_id: str) -> Iterator[_Write]:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    yield lambda batch: file.writelines(orjson.dumps(row, option=options) for row in _rows(batch))


@contextlib.contextmanager
def _csv(file: IO[bytes], columns: Columns, model_id: str) -> Iterator[_Write]:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def put(rows: Iterable[Iterable[object]]) -> None:
        cells = (
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
        )
        csv.writer(text := io.StringIO()).writerows(cells)
        file.write(text.getvalue().encode())

    put([(ID, *columns.csv_header)])
    yield lambda batch: put((row[ID], *cells) for row in _rows(batch) for cells in columns.csv_rows(row))


@contextlib.contextmanager
def _parquet(file: IO[bytes], columns: Columns, model_id: str) -> Iterator[_Write]:
    arrow, parquet = require("pyarrow", "Writing Parquet"), require("pyarrow.parquet", "Writing Parquet")
    schema = arrow.schema({ID: arrow.string(), **columns.parquet_types(arrow)}, metadata={"model_id": model_id})

    def converted(values: Any) -> Any:
        is_matrix = isinstance(values, np.ndarray)
        return arrow.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1]) if is_matrix else values

    with parquet.ParquetWriter(file, schema, use_dictionary=False) as writer:
        yield lambda batch: writer.write_table(arrow.table(list(map(converted, batch.values())), schema=schema))
