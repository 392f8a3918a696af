"""Streaming a table of any length through a model, into a file of the model's answers."""

import codecs
import csv
import json
import os
import pickle
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np
import orjson

from wordkin.encoders.interface import Weighting
from wordkin.errors import InputError
from wordkin.folder.reading import Columns
from wordkin.formats.destination import atomic_output
from wordkin.kinds import capabilities_of
from wordkin.model import Model
from wordkin.records.limits import LONGEST_TEXT
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import DOCUMENTS, PassageTable, format_of, read_tables
from wordkin.records.sources import find_sources, scratch_file
from wordkin.records.table import Table, as_text, row_text
from wordkin.records.values import as_json
from wordkin.support.lazy import require
from wordkin.support.progress import Progress, Report, silent

_BATCH_CHARACTERS = 4_000_000
ID = "id"
# The user has no table of a document's passages to look an id up in, so the output says what each one is.
_ORIGIN = {"source": "string", "heading": "string", "page": "int32", "passage": "string"}
_MOST_COLUMNS = 16_000
"""A spreadsheet takes few more."""
_ARROW_TYPES: dict[str, set[type]] = {"int64": {int}, "double": {int, float}, "bool": {bool}}
_FORMULA = re.compile(r"\s*[=@]|\s*[-+](?![\d.]*$)|[\t\r]")


@dataclass(frozen=True)
class Applied:
    noun: str
    """What was written, such as "labels"."""
    rows: int
    without_known_words: int
    """How many rows got a zero vector."""


@dataclass
class _Layout:
    """The output's columns: those that tell a row, its answer, and those kept from the input. Types are Arrow's."""

    keys: dict[str, str]
    answer: Columns
    model_id: str
    kept: dict[str, str] = field(default_factory=dict)
    is_ascii: bool = True


@dataclass
class _Batch:
    texts: list[str] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)
    """Each text's cells, by their names in the output."""

    def columns(self, names: Iterable[str]) -> dict[str, list[Any]]:
        return {name: [row.get(name) for row in self.rows] for name in names}


_Output = Iterable[dict[str, Any]]
"""The output, a batch at a time, each as its columns."""


def apply(
    model: Model,
    file: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    reading: ReadingOptions | None = None,
    id_column: str | None = None,
    keep_columns: bool | None = None,
    weighting: Weighting | None = None,
    report: Report = silent,
) -> Applied:
    """Write the model's answer for each row of a file.

    A row's id comes from `id_column`, else from a column named id, else it is the row's number from 1.
    With `keep_columns`, which is the default for CSV, the input's other columns follow the answer.
    """
    reading = reading or ReadingOptions()
    capability = [one for one in capabilities_of(model.manifest) if one.columns][-1]
    assert capability.columns
    columns = capability.columns(model.require(capability), weighting)
    sources = find_sources([file])
    write = _writer_for(Path(out), columns)
    has_documents = any(format_of(source, reading) in DOCUMENTS for source in sources)
    layout = _Layout({ID: "string"} | (_ORIGIN if has_documents else {}), columns, model.id)
    keeps = write is _csv if keep_columns is None else keep_columns
    rows = empty = 0

    def answered(batches: Iterable[_Batch]) -> _Output:
        nonlocal rows, empty
        for batch in batches:
            answers = columns.answer(batch.texts)
            yield batch.columns(layout.keys) | answers | batch.columns(layout.kept)
            rows += len(batch.texts)
            empty += sum(int((~one.any(axis=1)).sum()) for one in answers.values() if isinstance(one, np.ndarray))
            report(Progress("Applying", rows, unit="rows"))

    with atomic_output(Path(out), model.stored.folder, sources) as output, scratch_file() as spool:
        batches = _batches(read_tables(sources, reading), reading, id_column, layout, keeps)
        write(output, layout, answered(_surveyed(batches, layout, spool) if keeps else batches))
        if not rows:
            raise InputError(f"{file} holds no rows.")
    return Applied(columns.noun, rows, empty)


def _batches(
    tables: Iterable[Table], reading: ReadingOptions, id_column: str | None, layout: _Layout, keeps: bool
) -> Iterator[_Batch]:
    batch, characters, number = _Batch(), 0, 0
    for table in tables:
        texts = table.text_columns(reading.text_column)
        are_passages = isinstance(table, PassageTable)
        ids = table.column(id_column or ID, "--id-column") if id_column or ID in table else None
        kept = _kept_columns(table, ids, layout) if keeps and not are_passages else {}
        for row in table.rows:
            number += 1
            if len(text := row_text(row, texts)) > LONGEST_TEXT:
                raise InputError(
                    f"The text of row {number:,}, in {table.name}, is longer than {LONGEST_TEXT:,} characters. "
                    "Split it into several rows."
                )
            cells = {ID: str(number) if ids is None else _cell(as_text(row[ids]).strip())}
            if are_passages:
                cells |= zip(_ORIGIN, row[1:], strict=True)
            characters += len(cells[ID]) + len(text)
            for name, place in kept.items():
                cells[name] = _cell(row[place])
                characters += len(str(cells[name])) + 1
            batch.rows.append(cells)
            batch.texts.append(text)
            if characters >= _BATCH_CHARACTERS or len(batch.texts) == layout.answer.batch_size:
                yield batch
                batch, characters = _Batch(), 0
    if batch.texts:
        yield batch


def _kept_columns(table: Table, ids: int | None, layout: _Layout) -> dict[str, int]:
    """Name a table's other columns apart from each other and from the answer's, and add them to the layout."""
    table.choose_all()
    taken = {*layout.keys, *layout.answer.csv_header, *layout.answer.answer([""])}
    places: dict[str, int] = {}
    for place, name in enumerate(map(_cell, table.columns)):
        while name.lower() in taken:
            name = f"input_{name}"
        if place != ids:
            taken.add(name.lower())
            places[name] = place
    layout.kept |= dict.fromkeys(places, "string")
    if len(layout.kept) > _MOST_COLUMNS:
        raise InputError(f"The input has over {_MOST_COLUMNS:,} columns. Leave them out with --no-keep-columns.")
    return places


def _cell(cell: Any) -> Any:
    """Convert a cell to what every format can hold: text, a number, a boolean or None."""
    value = cell if isinstance(cell, str) else as_json(cell)
    if isinstance(value, list | dict) or (isinstance(value, int) and abs(value) >= 2**63):
        value = json.dumps(value, ensure_ascii=False)
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _surveyed(batches: Iterator[_Batch], layout: _Layout, spool: IO[bytes]) -> Iterator[_Batch]:
    """Read all the input aside first, since a header must name and type the columns of every file."""
    count = 0
    types = defaultdict[str, set[type]](set)
    for batch in batches:
        for name, cells in batch.columns(layout.kept).items():
            types[name].update(type(cell) for cell in cells if cell is not None)
            layout.is_ascii &= "".join(map(str, [name, *cells])).isascii()
        pickle.dump(batch, spool)
        count += 1
    for name, held in types.items():
        layout.kept[name] = next((type for type, takes in _ARROW_TYPES.items() if held and held <= takes), "string")
    spool.seek(0)
    return (pickle.load(spool) for _ in range(count))


def _writer_for(path: Path, columns: Columns) -> Callable[[IO[bytes], _Layout, _Output], None]:
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if path.suffix.lower() == ".parquet":
        return _parquet
    if suffixes & {".jsonl", ".ndjson"}:
        return _json_lines
    if columns.csv_header and ".csv" in suffixes:
        return _csv
    endings = f"{'.csv, ' if columns.csv_header else ''}.parquet or .jsonl"
    raise InputError(f"Cannot write {columns.noun} to {path}. End its name in {endings}.")


def _rows(output: _Output) -> Iterator[dict[str, Any]]:
    for batch in output:
        yield from (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))


def _json_lines(file: IO[bytes], layout: _Layout, output: _Output) -> None:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    file.writelines(orjson.dumps(row, option=options) for row in _rows(output))


def _csv(file: IO[bytes], layout: _Layout, output: _Output) -> None:
    """Write CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""
    writer = csv.writer(codecs.getwriter("utf-8")(file))

    def put(*cells: object) -> None:
        writer.writerow([f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in cells])

    if not layout.is_ascii:
        # Excel takes a file for UTF-8 only by this mark.
        file.write(codecs.BOM_UTF8)
    put(*layout.keys, *layout.answer.csv_header, *layout.kept)
    for row in _rows(output):
        for answer in layout.answer.csv_rows(row):
            put(*map(row.get, layout.keys), *answer, *map(row.get, layout.kept))


def _parquet(file: IO[bytes], layout: _Layout, output: _Output) -> None:
    arrow = require("pyarrow", "Writing Parquet")
    parquet = require("pyarrow.parquet", "Writing Parquet")
    keys = layout.keys
    schema = arrow.schema(keys | layout.answer.parquet_types(arrow) | layout.kept, {"model_id": layout.model_id})

    def converted(values: Any, column: Any) -> Any:
        """Ids and matrices are given as buffers, since `arrow.array` takes half a second to import pandas."""
        if isinstance(values, np.ndarray):
            flat = np.ascontiguousarray(values, np.float32)
            numbers = arrow.Array.from_buffers(arrow.float32(), flat.size, [None, arrow.py_buffer(flat)])
            return arrow.Array.from_buffers(column.type, len(values), [None], children=[numbers])
        if layout.kept.get(column.name) == "string":
            values = [None if value is None else as_text(value) for value in values]
        elif layout.kept.get(column.name) == "double":
            values = [None if value is None else float(value) for value in values]
        if column.name != ID:
            return arrow.array(values, column.type)
        ids = list(map(str.encode, values))
        ends = np.cumsum([0, *map(len, ids)], dtype=np.int32)
        return arrow.StringArray.from_buffers(len(ids), arrow.py_buffer(ends), arrow.py_buffer(b"".join(ids)))

    # Embeddings do not compress, and nobody looks rows up by their range.
    of_keys_alone = {"compression": dict.fromkeys(keys | layout.kept, "snappy"), "write_statistics": list(keys)}
    options = of_keys_alone if "embedding" in schema.names else {}
    with parquet.ParquetWriter(file, schema, use_dictionary=False, **options) as writer:
        for batch in output:
            writer.write_table(arrow.Table.from_arrays(list(map(converted, batch.values(), schema)), schema=schema))
