"""Streaming a table of any length through a model, into a file of ids and embeddings."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import orjson

from wordkin.arrays import Floats
from wordkin.documents import DEFAULT_WEIGHTING, Weighting
from wordkin.errors import InputError
from wordkin.extras import require
from wordkin.model import Model
from wordkin.progress import Progress, Report, silent
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_tables
from wordkin.records.sources import find_sources
from wordkin.records.table import Table, as_text
from wordkin.replacing import replacing

_BATCH = 4_096
_ID = "id"

_Write = Callable[[list[str], Floats], None]


@dataclass(frozen=True)
class Applied:
    rows: int
    without_known_words: int
    """Rows that got a zero vector."""


def apply(
    model: Model,
    file: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    reading: ReadingOptions | None = None,
    id_column: str | None = None,
    weighting: Weighting = DEFAULT_WEIGHTING,
    report: Report = silent,
) -> Applied:
    """A row's id comes from `id_column`, else from a column named id, else it is the row's number from 1."""
    reading, path = reading or ReadingOptions(), Path(out)
    writer = _parquet if path.suffix.lower() == ".parquet" else _json_lines
    if writer is _json_lines and not {".jsonl", ".ndjson"} & {suffix.lower() for suffix in path.suffixes[-2:]}:
        raise InputError(f"Cannot tell what to write to {path}. End its name in .parquet or .jsonl.")
    sources = find_sources([file])
    if path.exists() and any(source.path and source.path.samefile(path) for source in sources):
        raise InputError(f"{path} is also the input, which would be lost. Choose another --out.")
    records = _records(read_tables(sources, reading), reading, id_column)
    rows = empty = words = 0
    with replacing(path) as output, writer(output, model) as write:
        while batch := list(itertools.islice(records, _BATCH)):
            embedded = model.embed([text for _, text in batch], weighting)
            write([name for name, _ in batch], embedded.vectors)
            rows, empty, words = rows + len(batch), empty + len(embedded.empty), words + embedded.tokens
            report(Progress("Embedding", words))
        if not rows:
            raise InputError(f"{file} holds no rows.")
    return Applied(rows, empty)


def _records(tables: Iterable[Table], reading: ReadingOptions, id_column: str | None) -> Iterator[tuple[str, str]]:
    numbers = itertools.count(1)
    for table in tables:
        texts = table.text_columns(reading.text_column)
        ids = table.column(id_column or _ID, "--id-column") if id_column or _ID in table else None
        for row, number in zip(table.rows, numbers, strict=False):
            name = str(number) if ids is None else as_text(row[ids]).strip().encode(errors="replace").decode()
            yield name, "\n".join(as_text(row[place]) for place in texts)


@contextlib.contextmanager
def _json_lines(file: IO[bytes], model: Model) -> Iterator[_Write]:
    def write(ids: list[str], vectors: Floats) -> None:
        for name, vector in zip(ids, vectors, strict=True):
            file.write(orjson.dumps({_ID: name, "embedding": vector}, option=orjson.OPT_SERIALIZE_NUMPY) + b"\n")

    yield write


@contextlib.contextmanager
def _parquet(file: IO[bytes], model: Model) -> Iterator[_Write]:
    arrow, parquet = require("pyarrow", "Writing Parquet"), require("pyarrow.parquet", "Writing Parquet")
    fields = {_ID: arrow.string(), "embedding": arrow.list_(arrow.float32(), model.dim)}
    schema = arrow.schema(fields, metadata={"model_id": model.id})
    with parquet.ParquetWriter(file, schema, use_dictionary=False) as writer:
        yield lambda ids, vectors: writer.write_table(
            arrow.table([ids, arrow.FixedSizeListArray.from_arrays(vectors.ravel(), model.dim)], schema=schema)
        )
