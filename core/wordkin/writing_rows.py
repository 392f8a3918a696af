"""The files that `apply` writes, a batch of columns at a time."""

import contextlib
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any

import orjson

from wordkin.errors import InputError
from wordkin.extras import require
from wordkin.folder.manifest import Manifest

ID = "id"

Columns = dict[str, Any]
_Write = Callable[[Columns], None]

_ENTITY = ("text", "label", "start", "end")
_FORMULA = re.compile(r"\s*[=@]|\s*[-+](?![\d.]*$)|[\t\r]")


def writer_for(path: Path, model: Manifest) -> Callable[[IO[bytes], Manifest], AbstractContextManager[_Write]]:
    suffixes, labels = {suffix.lower() for suffix in path.suffixes[-2:]}, model.kind != "words"
    if path.suffix.lower() == ".parquet":
        return _parquet
    if suffixes & {".jsonl", ".ndjson"}:
        return _json_lines
    if labels and ".csv" in suffixes:
        return _csv
    raise InputError(f"Cannot tell what to write to {path}. End its name in {'.csv, ' * labels}.parquet or .jsonl.")


def _rows(columns: Columns) -> Iterator[dict[str, Any]]:
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


@contextlib.contextmanager
def _json_lines(file: IO[bytes], model: Manifest) -> Iterator[_Write]:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    yield lambda columns: file.writelines(orjson.dumps(row, option=options) for row in _rows(columns))


@contextlib.contextmanager
def _csv(file: IO[bytes], model: Manifest) -> Iterator[_Write]:
    """A row for each label or entity. Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def put(rows: Iterable[Iterable[object]]) -> None:
        cells = (
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
        )
        csv.writer(text := io.StringIO()).writerows(cells)
        file.write(text.getvalue().encode())

    if model.kind == "classifier":
        put([(ID, "label", "probability")])
        yield lambda columns: put(
            (row[ID], row["label"], round(row["scores"][row["label"]], 4)) for row in _rows(columns)
        )
    else:
        put([(ID, *_ENTITY)])
        yield lambda columns: put((row[ID], *one.values()) for row in _rows(columns) for one in row["entities"])


@contextlib.contextmanager
def _parquet(file: IO[bytes], model: Manifest) -> Iterator[_Write]:
    arrow, parquet = require("pyarrow", "Writing Parquet"), require("pyarrow.parquet", "Writing Parquet")
    text, labels = arrow.string(), model.labelling.labels if model.labelling else []
    fields = {
        "words": {"embedding": arrow.list_(arrow.float32(), model.dim)},
        "classifier": {"label": text, "scores": arrow.struct(dict.fromkeys(labels, arrow.float64()))},
        "tagger": {"entities": arrow.list_(arrow.struct(zip(_ENTITY, [text] * 2 + [arrow.int64()] * 2, strict=True)))},
    }[model.kind]
    schema = arrow.schema({ID: text, **fields}, metadata={"model_id": model.model_id})

    def write(columns: Columns) -> None:
        if "embedding" in columns:
            columns["embedding"] = arrow.FixedSizeListArray.from_arrays(columns["embedding"].ravel(), model.dim)
        writer.write_table(arrow.table(columns, schema=schema))

    with parquet.ParquetWriter(file, schema, use_dictionary=False) as writer:
        yield write
