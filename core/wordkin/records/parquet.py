"""Parquet, of which only the columns in use are decoded."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import IO, Any

from wordkin.errors import InputError
from wordkin.records.limits import SAMPLE_ROWS, sample_of
from wordkin.records.sources import Source
from wordkin.records.table import Table, as_text
from wordkin.support.lazy import require

# Few, since a long cell that repeats is stored once, and so does not show in the file's sizes.
_BATCH_ROWS = 64
_BATCH_BYTES = 1 << 23
_MICROSECONDS_END = len("2024-03-31T18:05:00.000000")

_Field = tuple[str, int]
"""Columns are asked for by name, which several may share: a name, and which of those so named is meant."""


class ParquetTable(Table):
    def __init__(self, source: Source, file: IO[bytes], encoding: str) -> None:
        require("pyarrow", "Reading Parquet")
        parquet = require("pyarrow.parquet", "Reading Parquet")
        self._source, self._encoding = source, encoding
        with source.blamed():
            self._reader = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            schema = _flattened(_arrow().Table.from_batches([], self._reader.schema_arrow)).schema
            groups = map(self._reader.metadata.row_group, range(self._reader.num_row_groups))
            row_bytes = max((group.total_byte_size // group.num_rows for group in groups if group.num_rows), default=0)
        self._batch_rows = min(_BATCH_ROWS, 1 + _BATCH_BYTES // max(row_bytes, 1))
        seen: dict[str, Iterator[int]] = defaultdict(itertools.count)
        fields = {(field.name, next(seen[field.name])): field.type for field in schema}
        self._fields = [field for field, kind in fields.items() if self._has_words(field, kind)]
        super().__init__(source.name, [name for name, _ in self._fields], iter(()))
        self.rows = self._chosen_cells()

    def __len__(self) -> int:
        return min(int(self._reader.metadata.num_rows), SAMPLE_ROWS)

    def _chosen_cells(self) -> Iterator[Sequence[Any]]:
        places = range(len(self.columns))
        for cells in self._batches(self._chosen or set(places)):
            yield from zip(*(cells.get(place, itertools.repeat(None)) for place in places), strict=False)

    def _sampled(self, place: int) -> list[Any]:
        return sample_of(cell for cells in self._batches({place}) for cell in cells[place])

    def _batches(self, wanted: set[int]) -> Iterator[dict[int, list[Any]]]:
        for columns in self._columns([self._fields[place] for place in wanted]):
            yield {place: self._cells(place, column) for place, column in zip(wanted, columns, strict=True)}

    def _columns(self, fields: list[_Field]) -> Iterator[list[Any]]:
        names = list({name for name, _ in fields})
        with self._source.blamed():
            for batch in self._reader.iter_batches(self._batch_rows, columns=names, use_threads=False):
                table = _flattened(_arrow().Table.from_batches([batch]))
                yield [table.column(table.schema.get_all_field_indices(name)[nth]) for name, nth in fields]

    def _cells(self, place: int, column: Any) -> list[Any]:
        with self._source.blamed():
            cells = _values(column)
        try:
            return [_decoded(cell, self._encoding, "strict") for cell in cells] if _is_binary(column.type) else cells
        except UnicodeError as error:
            raise InputError(
                f"Column {self.columns[place]!r} of {self.name} is not {self._encoding} text. "
                "Name its encoding with --encoding.",
                "encoding",
            ) from error

    def _has_words(self, field: _Field, kind: Any) -> bool:
        """Whether a column may be text, unlike images and embeddings. Hive and Impala store strings as binary too."""
        if not _is_binary(kind):
            return not (hasattr(kind, "value_type") and _arrow().types.is_floating(kind.value_type))
        filled = (list(filter(None, column.to_pylist())) for [column] in self._columns([field]))
        texts = [as_text(_decoded(cell, self._encoding, "replace"))[:1_000] for cell in next(filter(None, filled), [])]
        joined = "".join(texts)
        return bool(joined) and "\0" not in joined and 5 * joined.count("\ufffd") < len(joined)


@functools.cache
def _arrow() -> Any:
    return require("pyarrow", "Reading Parquet")


def _flattened(table: Any) -> Any:
    while any(map(_arrow().types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _is_binary(kind: Any) -> bool:
    """Whether a type is bytes, or a list or dictionary of them."""
    return _is_binary(kind.value_type) if hasattr(kind, "value_type") else "binary" in str(kind).partition("<")[0]


def _decoded(cell: Any, encoding: str, errors: str) -> Any:
    if isinstance(cell, list):
        return [_decoded(item, encoding, errors) for item in cell]
    return cell.decode(encoding, errors) if isinstance(cell, bytes) else cell


def _values(column: Any) -> list[Any]:
    """A column as Python's values. Those have no nanoseconds, so a moment that needs them becomes ISO 8601 text."""
    arrow = _arrow()
    kind = _in_microseconds(column.type)
    if kind == column.type:
        return list(column.to_pylist())
    if not arrow.types.is_timestamp(kind):
        return list(column.cast(kind, safe=False).to_pylist())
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
