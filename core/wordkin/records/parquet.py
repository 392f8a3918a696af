"""Parquet."""

from collections.abc import Iterator, Sequence
from typing import IO, Any

from wordkin.extras import require
from wordkin.records.sources import Source
from wordkin.records.table import Table

_BATCH_ROWS = 1_024


def parquet_table(source: Source, file: IO[bytes]) -> Table:
    arrow, parquet = require("pyarrow", "Reading Parquet"), require("pyarrow.parquet", "Reading Parquet")

    def flattened(table: Any) -> Any:
        while any(map(arrow.types.is_struct, table.schema.types)):
            table = table.flatten()
        return table

    def wordless(kind: Any) -> bool:
        """Images and embeddings, which would take far longer to convert than the text beside them."""
        listed = getattr(kind, "value_type", None)
        return bool(arrow.types.is_binary(kind) or (listed is not None and arrow.types.is_floating(listed)))

    def rows() -> Iterator[Sequence[Any]]:
        with source.blamed():
            for batch in reader.iter_batches(_BATCH_ROWS):
                table = flattened(arrow.Table.from_batches([batch]))
                yield from zip(*(table.column(place).to_pylist() for place in kept), strict=True)

    with source.blamed():
        reader = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        schema = flattened(reader.schema_arrow.empty_table()).schema
    kept = [place for place, kind in enumerate(schema.types) if not wordless(kind)]
    return Table(source.name, [schema.names[place] for place in kept], rows())
