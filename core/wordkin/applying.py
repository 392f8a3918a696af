"""Streaming a table of any length through a model, into a file of ids and embeddings, labels or entities."""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from wordkin.documents import DEFAULT_WEIGHTING, Weighting
from wordkin.errors import InputError
from wordkin.model import Model
from wordkin.progress import Progress, Report, silent
from wordkin.records.limits import LONGEST_TEXT, take
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_tables
from wordkin.records.sources import find_sources
from wordkin.records.table import Table, as_text, row_text
from wordkin.replacing import replacing
from wordkin.writing_rows import ID, Columns, writer_for

_BATCH = 4_096
_BATCH_CHARACTERS = 4_000_000
_BATCH_SCORES = 500_000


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
    writer, sources = writer_for(path, model.manifest), find_sources([file])
    records = _records(read_tables(sources, reading), reading, id_column)
    labels = model.manifest.labelling.labels if model.manifest.labelling else []
    most = min(_BATCH, _BATCH_SCORES // max(len(labels), 1))
    rows = empty = 0
    with replacing(path, model.stored.folder, sources) as output, writer(output, model.manifest) as write:
        while batch := take(records, most, _BATCH_CHARACTERS):
            columns, zeros = _answers(model, [text for _, text in batch], weighting)
            write({ID: [name for name, _ in batch], **columns})
            rows, empty = rows + len(batch), empty + zeros
            report(Progress("Applying", rows, unit="rows"))
        if not rows:
            raise InputError(f"{file} holds no rows.")
    return Applied(rows, empty)


def _answers(model: Model, texts: list[str], weighting: Weighting) -> tuple[Columns, int]:
    if model.manifest.kind == "classifier":
        found = model.classify(texts)
        return {"label": [one.label for one in found], "scores": [one.scores for one in found]}, 0
    if model.manifest.kind == "tagger":
        whole = [text.encode(errors="replace").decode() for text in texts]
        return {"entities": [list(map(dataclasses.asdict, entities)) for entities in model.tag(whole)]}, 0
    embedded = model.embed(texts, weighting)
    return {"embedding": embedded.vectors}, len(embedded.empty)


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
