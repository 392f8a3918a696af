"""Streaming a table of any length through a model, into a file of ids and embeddings, labels or entities."""

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wordkin.encoders.interface import Weighting
from wordkin.errors import InputError
from wordkin.kinds import capabilities_of
from wordkin.model import Model
from wordkin.progress import Progress, Report, silent
from wordkin.records.destination import replacing
from wordkin.records.limits import LONGEST_TEXT, take
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_tables
from wordkin.records.sources import find_sources
from wordkin.records.table import Table, as_text, row_text
from wordkin.records.writers import ID, writer_for

_BATCH_CHARACTERS = 4_000_000


@dataclass(frozen=True)
class Applied:
    noun: str
    """What was written, such as "labels"."""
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
    weighting: Weighting | None = None,
    report: Report = silent,
) -> Applied:
    """A row's id comes from `id_column`, else from a column named id, else it is the row's number from 1."""
    reading, path = reading or ReadingOptions(), Path(out)
    *_, (capability, make) = ((one, one.columns) for one in capabilities_of(model.manifest) if one.columns)
    columns, sources = make(model.require(capability), weighting), find_sources([file])
    writer, records = writer_for(path, columns), _records(read_tables(sources, reading), reading, id_column)
    rows = empty = 0
    with replacing(path, model.stored.folder, sources) as output, writer(output, columns, model.id) as write:
        while batch := take(records, columns.batch_size, _BATCH_CHARACTERS):
            answers = columns.answer([text for _, text in batch])
            write({ID: [name for name, _ in batch], **answers})
            rows += len(batch)
            empty += sum(int((~one.any(axis=1)).sum()) for one in answers.values() if isinstance(one, np.ndarray))
            report(Progress("Applying", rows, unit="rows"))
        if not rows:
            raise InputError(f"{file} holds no rows.")
    return Applied(columns.noun, rows, empty)


def _records(tables: Iterable[Table], reading: ReadingOptions, id_column: str | None) -> Iterator[tuple[str, str]]:
    numbers = itertools.count(1)
    for table in tables:
        texts = table.text_columns(reading.text_column)
        ids = table.column(id_column or ID, "--id-column") if id_column or ID in table else None
        for row, number in zip(table.rows, numbers, strict=False):
            name = str(number) if ids is None else as_text(row[ids]).strip().encode(errors="replace").decode()
            if len(text := row_text(row, texts)) > LONGEST_TEXT:
                raise InputError(
                    f"The text of row {number:,}, in {table.name}, is longer than {LONGEST_TEXT:,} characters. "
                    "Split it into several rows."
                )
            yield name, text
