"""A table's rows as documents."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import orjson

from wordkin.collections.adding.columns import Column, as_json
from wordkin.collections.document import Document, checked
from wordkin.errors import InputError
from wordkin.records.columns import folded
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import PassageTable
from wordkin.records.table import Remarks, Table, as_text, row_text

_log = Remarks(__name__)


class Rows:
    """Spooled to disk, so that all are checked before any is sent, and a pipe is read once."""

    def __init__(
        self, spool: IO[bytes], reading: ReadingOptions, id_column: str | None, metadata: Sequence[str]
    ) -> None:
        self._spool, self._reading, self._id_column, self._metadata = spool, reading, id_column, metadata
        self._columns: dict[str, Column] = defaultdict(Column)
        self._seen: dict[bytes, bytes] = {}
        self._equal = Counter[bytes]()
        self._count = self._repeats = self._without_text = self._blanks = 0

    def __len__(self) -> int:
        return self._count

    @property
    def has_text(self) -> bool:
        return self._count > self._without_text

    def __iter__(self) -> Iterator[Document]:
        columns = {key: column for key, column in self._columns.items() if column.has_values}
        self._spool.seek(0)
        for line in self._spool:
            id, text, metadata = orjson.loads(line)
            metadata = {key: columns[key].read(value) if key in columns else value for key, value in metadata.items()}
            yield Document(id, text, metadata)

    def take(self, table: Table) -> None:
        texts = table.text_columns(self._reading.text_column)
        ids = None if self._id_column is None else table.column(self._id_column, "--id-column")
        kept = {key: table.column(key, "--metadata") for key in self._metadata}
        others = [(folded(name), place) for place, name in enumerate(table.columns) if place not in texts]
        if ids is None:
            table.choose_all()
            if "id" in table and not isinstance(table, PassageTable):
                _log.info("Ids come from the content. To use the id column of %s, give --id-column id.", table.name)
        for number, row in enumerate(table.rows, 1):
            text = row_text(row, texts, trimmed=True).replace("\r\n", "\n")
            if ids is not None:
                id = as_text(row[ids]).strip()
            else:
                id = text and self._id_of(text, ((name, row[place]) for name, place in others))
            if not (id or text):
                self._blanks += 1
                continue
            values = {key: value for key, place in kept.items() if (value := as_json(row[place])) is not None}
            for key, value in () if table.typed else values.items():
                self._columns[key].note(value)
            try:
                self._add(id, text, values)
            except InputError as error:
                raise InputError(f"{table.name}, record {number:,}: {error} Nothing was added.") from None

    def warn(self) -> None:
        """Name whatever was not stored as it stands."""
        for key, column in self._columns.items():
            if column.has_values and column.texts:
                _log.warning("%s cells of %r stay text, such as %r.", f"{column.texts:,}", key, column.example[:40])
        for count, fault in (
            (self._repeats, "repeat an earlier row with its id, and are stored once"),
            (self._without_text, "have an id but no text, so no search will find them"),
            (self._blanks, "have no text, and were left out"),
        ):
            if count:
                _log.warning("%s rows %s.", f"{count:,}", fault)

    def _id_of(self, text: str, others: Iterable[tuple[str, Any]]) -> str:
        """From the row as it stands, and its number among equal rows. Stored documents have these ids for good.

        So it is the same whichever columns are kept, in whatever order rows and columns come, and in any format.
        """
        values = ((name, as_text(as_json(cell)).split()) for name, cell in others if cell is not None)
        cells = sorted(f"{name}\t{' '.join(words)}" for name, words in values if words)
        self._equal[content := _digest("\n".join([*cells, "", text]).encode(errors="replace"))] += 1
        return f"{content.hex()}-{self._equal[content]}"

    def _add(self, id: str, text: str, metadata: dict[str, Any]) -> None:
        if not id:
            raise InputError("It has no id. Give it one, or leave out --id-column.")
        checked(Document(id, text, metadata))
        line = orjson.dumps([id, text, metadata], option=orjson.OPT_APPEND_NEWLINE)
        if self._id_column is not None:
            if (key := _digest(id.encode())) in self._seen:
                if self._seen[key] != _digest(line):
                    raise InputError(
                        f"An earlier record has the id {id!r} with another text or metadata. Make the ids unique."
                    )
                self._repeats += 1
                return
            self._seen[key] = _digest(line)
        self._spool.write(line)
        self._count += 1
        self._without_text += not text


def _digest(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=12).digest()
