"""Parquet, of which only the columns in use are decoded."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import IO, Any

from wordkin.extras import require
from wordkin.records.limits import SAMPLE_ROWS, sample_of
from wordkin.records.sources import Source
from wordkin.records.table import Table

# Few, since a long cell that repeats is stored once, and so does not show in the file's sizes.
_BATCH_ROWS = 64
_BATCH_BYTES = 1 << 23
_MICROSECONDS_END = len("2024-03-31T18:05:00.000000")


class ParquetTable(Table):
    def __init__(self, source: Source, file: IO[bytes]) -> None:
        require("pyarrow", "Reading Parquet")
        parquet = require("pyarrow.parquet", "Reading Parquet")
        with source.blamed():
            self._reader = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            schema = _flattened(self._reader.schema_arrow.empty_table()).schema
            groups = map(self._reader.metadata.row_group, range(self._reader.num_row_groups))
            row_bytes = max((group.total_byte_size // group.num_rows for group in groups if group.num_rows), default=0)
        super().__init__(source.name, [field.name for field in schema if not _wordless(field.type)], iter(()))
        self._source = source
        self._batch_rows = min(_BATCH_ROWS, 1 + _BATCH_BYTES // max(row_bytes, 1))

    def __len__(self) -> int:
        return min(int(self._reader.metadata.num_rows), SAMPLE_ROWS)

    @property
    def rows(self) -> Iterator[Sequence[Any]]:
        places = range(len(self.columns))
        for cells in self._batches(self._chosen or set(places)):
            yield from zip(*(cells.get(place, itertools.repeat(None)) for place in places), strict=False)

    def _sampled(self, place: int) -> list[Any]:
        return sample_of(cell for cells in self._batches({place}) for cell in cells[place])

    def _batches(self, wanted: set[int]) -> Iterator[dict[int, list[Any]]]:
        # Columns are asked for by name, which several may share.
        names = {self.columns[place] for place in wanted}
        places = [place for place, name in enumerate(self.columns) if name in names]
        with self._source.blamed():
            for batch in self._reader.iter_batches(self._batch_rows, columns=list(names), use_threads=False):
                table = _flattened(_arrow().Table.from_batches([batch]))
                named: dict[str, list[Any]] = defaultdict(list)
                for name, column in zip(table.column_names, table.columns, strict=True):
                    named[name] += [] if _wordless(column.type) else [column]
                columns = {place: named[self.columns[place]].pop(0) for place in places}
                yield {place: _cells(columns[place]) for place in wanted}


@functools.cache
def _arrow() -> Any:
    return require("pyarrow", "Reading Parquet")


def _flattened(table: Any) -> Any:
    while any(map(_arrow().types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _wordless(kind: Any) -> bool:
    """Whether a column holds images or embeddings, which are never offered as text."""
    types, listed = _arrow().types, getattr(kind, "value_type", None)
    return bool(types.is_binary(kind) or (listed is not None and types.is_floating(listed)))


def _cells(column: Any) -> list[Any]:
    """A column as Python's values. Those have no nanoseconds, so a moment that needs them becomes ISO 8601 text."""
    arrow, kind = _arrow(), _in_microseconds(column.type)
    if kind == column.type or not arrow.types.is_timestamp(kind):
        return list((column if kind == column.type else column.cast(kind, safe=False)).to_pylist())
    counts = column.cast(arrow.int64()).to_pylist()
    cells: list[Any] = arrow.array([count and count // 1_000 for count in counts], kind).to_pylist()
    for at, count in enumerate(counts):
        if count and count % 1_000:
            text = cells[at].isoformat(timespec="microseconds")
            cells[at] = f"{text[:_MICROSECONDS_END]}{count % 1_000:03}{text[_MICROSECONDS_END:]}"
    return cells


def _in_microseconds(kind: Any) -> Any:
    arrow = _arrow()
    if getattr(kind, "unit", None) == "ns":
        if arrow.types.is_timestamp(kind):
            return arrow.timestamp("us", kind.tz)
        return arrow.time64("us") if arrow.types.is_time(kind) else arrow.duration("us")
    fields = [kind.field(at) for at in range(kind.num_fields)]
    if (coarse := [field.with_type(_in_microseconds(field.type)) for field in fields]) == fields:
        return kind
    if arrow.types.is_map(kind):
        return arrow.map_(*coarse[0].type)
    return arrow.struct(coarse) if arrow.types.is_struct(kind) else arrow.large_list(*coarse)
