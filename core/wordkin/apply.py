"""Streaming a table of any length through a model, into a file of ids and the model's answers."""

import contextlib
import csv
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np
import orjson

from wordkin.destination import atomic_output
from wordkin.encoders.interface import Weighting
from wordkin.errors import InputError
from wordkin.extras import require
from wordkin.folder.capability import Columns
from wordkin.kinds import capabilities_of
from wordkin.model import Model
from wordkin.progress import Progress, Report, silent
from wordkin.records.limits import LONGEST_TEXT
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import DOCUMENTS, PassageTable, format_of, read_tables
from wordkin.records.sources import find_sources
from wordkin.records.table import Table, as_text, row_text

_BATCH_CHARACTERS = 4_000_000
ID = "id"
# The user has no table of a document's passages to look an id up in, so the output says what each one is.
_ORIGIN = {"source": "string", "heading": "string", "page": "int32", "passage": "string"}

_Write = Callable[[dict[str, Any]], None]
_Writer = Callable[[IO[bytes], dict[str, str], Columns, str], contextlib.AbstractContextManager[_Write]]
"""Takes the file, the Arrow types of the columns that tell a row, the columns of its answer, and the model's id."""

_FORMULA = re.compile(r"\s*[=@]|\s*[-+](?![\d.]*$)|[\t\r]")


@dataclass(frozen=True)
class Applied:
    noun: str
    """What was written, such as "labels"."""
    rows: int
    without_known_words: int
    """How many rows got a zero vector."""


def apply(
    model: Model,
    file: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    reading: ReadingOptions | None = None,
    id_column: str | None = None,
    weighting: Weighting | None = None,
    report: Report = silent,
) -> Applied:
    """A row's id comes from `id_column`, else from a column named id, else it is the row's number from 1."""
    reading, path = reading or ReadingOptions(), Path(out)
    *_, (capability, make) = ((one, one.columns) for one in capabilities_of(model.manifest) if one.columns)
    columns, sources = make(model.require(capability), weighting), find_sources([file])
    writer, rows, empty = _writer_for(path, columns), 0, 0
    has_documents = any(format_of(source, reading) in DOCUMENTS for source in sources)
    keys = {ID: "string"} | (_ORIGIN if has_documents else {})
    batches = _batches(read_tables(sources, reading), reading, id_column, columns.batch_size)
    with atomic_output(path, model.stored.folder, sources) as output, writer(output, keys, columns, model.id) as write:
        for batch in batches:
            answers = columns.answer(batch.texts)
            write({key: batch.column(key) for key in keys} | answers)
            rows += len(batch.texts)
            empty += sum(int((~one.any(axis=1)).sum()) for one in answers.values() if isinstance(one, np.ndarray))
            report(Progress("Applying", rows, unit="rows"))
        if not rows:
            raise InputError(f"{file} holds no rows.")
    return Applied(columns.noun, rows, empty)


@dataclass
class _Batch:
    ids: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    origins: dict[int, dict[str, Any]] = field(default_factory=dict)
    """Those of the rows that are a document's passages."""

    def column(self, key: str) -> list[Any]:
        return self.ids if key == ID else [self.origins.get(at, {}).get(key) for at in range(len(self.ids))]


def _batches(tables: Iterable[Table], reading: ReadingOptions, id_column: str | None, size: int) -> Iterator[_Batch]:
    batch, characters, number = _Batch(), 0, 0
    for table in tables:
        texts, are_passages = table.text_columns(reading.text_column), isinstance(table, PassageTable)
        ids = table.column(id_column or ID, "--id-column") if id_column or ID in table else None
        for row in table.rows:
            number += 1
            if len(text := row_text(row, texts)) > LONGEST_TEXT:
                raise InputError(
                    f"The text of row {number:,}, in {table.name}, is longer than {LONGEST_TEXT:,} characters. "
                    "Split it into several rows."
                )
            if are_passages:
                batch.origins[len(batch.ids)] = dict(zip(_ORIGIN, row[1:], strict=True))
            name = str(number) if ids is None else as_text(row[ids]).strip().encode(errors="replace").decode()
            batch.ids.append(name)
            batch.texts.append(text)
            if (characters := characters + len(name) + len(text)) >= _BATCH_CHARACTERS or len(batch.ids) == size:
                yield batch
                batch, characters = _Batch(), 0
    if batch.ids:
        yield batch


def _writer_for(path: Path, columns: Columns) -> _Writer:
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
def _json_lines(file: IO[bytes], keys: dict[str, str], columns: Columns, model_id: str) -> Iterator[_Write]:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    yield lambda batch: file.writelines(orjson.dumps(row, option=options) for row in _rows(batch))


@contextlib.contextmanager
def _csv(file: IO[bytes], keys: dict[str, str], columns: Columns, model_id: str) -> Iterator[_Write]:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def put(rows: Iterable[Iterable[object]]) -> None:
        cells = (
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
        )
        csv.writer(text := io.StringIO()).writerows(cells)
        file.write(text.getvalue().encode())

    put([(*keys, *columns.csv_header)])
    yield lambda batch: put((*map(row.get, keys), *cells) for row in _rows(batch) for cells in columns.csv_rows(row))


@contextlib.contextmanager
def _parquet(file: IO[bytes], keys: dict[str, str], columns: Columns, model_id: str) -> Iterator[_Write]:
    arrow, parquet = require("pyarrow", "Writing Parquet"), require("pyarrow.parquet", "Writing Parquet")
    schema = arrow.schema({**keys, **columns.parquet_types(arrow)}, metadata={"model_id": model_id})

    def converted(values: Any, column: Any) -> Any:
        """Ids and matrices are given as buffers, since `arrow.array` takes half a second to import pandas."""
        if isinstance(values, np.ndarray):
            flat = np.ascontiguousarray(values, np.float32)
            numbers = arrow.Array.from_buffers(arrow.float32(), flat.size, [None, arrow.py_buffer(flat)])
            return arrow.Array.from_buffers(column.type, len(values), [None], children=[numbers])
        if column.name != ID:
            return arrow.array(values, column.type)
        ends = np.cumsum([0, *map(len, ids := list(map(str.encode, values)))], dtype=np.int32)
        return arrow.StringArray.from_buffers(len(ids), arrow.py_buffer(ends), arrow.py_buffer(b"".join(ids)))

    def table(batch: dict[str, Any]) -> Any:
        return arrow.Table.from_arrays(list(map(converted, batch.values(), schema)), schema=schema)

    # Embeddings do not compress, and nobody looks rows up by their range.
    of_keys_alone = {"compression": dict.fromkeys(keys, "snappy"), "write_statistics": list(keys)}
    options = of_keys_alone if "embedding" in schema.names else {}
    with parquet.ParquetWriter(file, schema, use_dictionary=False, **options) as writer:
        yield lambda batch: writer.write_table(table(batch))
