"""A user's file as documents. The whole file is checked before the first document is given out."""

import contextlib
import datetime
import decimal
import hashlib
import logging
import math
import os
import re
import tempfile
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import IO, Any

import orjson

from wordkin.collections.document import Document, checked
from wordkin.errors import InputError
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_file
from wordkin.records.table import Table, as_text, row_text

# A comma before three digits may be a decimal mark or a thousands mark, so it makes no number.
_NUMBER = re.compile(r"-?\d+(?:(?:\.\d+|,(?!\d{3}$)\d+)(?:[eE][-+]?\d\d?)?)?", re.ASCII)
# A postcode or a card number is a label: as a number it would lose digits.
_LABEL = re.compile(r"-?(?:0\d+|\d{16,})", re.ASCII)
_TRUTH = {"true": True, "false": False}
_log = logging.getLogger(__name__)


class Column:
    """Infers a text column's type, so that a CSV file filters as the same workbook would.

    It holds numbers or booleans if most of its cells read so and none is a label.
    """

    def __init__(self) -> None:
        self._values = self.texts = 0
        self._labels = False
        self.example = ""

    def note(self, cell: str) -> None:
        self._labels |= bool(_LABEL.fullmatch(cell))
        if isinstance(self.read(cell), str):
            self.texts, self.example = self.texts + 1, self.example or cell
        else:
            self._values += 1

    @property
    def has_values(self) -> bool:
        return self._values > self.texts and not self._labels

    @staticmethod
    def read(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        plain = unicodedata.normalize("NFKC", cell[:100]).lower()
        return as_json(float(plain.replace(",", "."))) if _NUMBER.fullmatch(plain) else _TRUTH.get(plain, cell)


def as_json(cell: Any) -> Any:
    """Convert a cell to a JSON value, or to None if it is empty."""
    match cell:
        case str():
            return cell.strip() or None
        case decimal.Decimal():
            return as_json(float(cell))
        case float():
            return None if math.isnan(cell) else int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
        case datetime.datetime() if cell.time() == datetime.time():
            # A spreadsheet gives a plain date as its midnight.
            return cell.date().isoformat()
        case list() | tuple():
            return [item if isinstance(item, str) else as_json(item) for item in cell]
        case dict():
            return {str(key): item if isinstance(item, str) else as_json(item) for key, item in cell.items()}
        case None | int():
            return cell
    return as_text(cell)


class FileDocuments:
    """A file's documents, spooled to disk so that each takes little memory and a pipe is read once."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._columns: dict[str, Column] = defaultdict(Column)
        self._seen: dict[bytes, bytes] = {}
        self.repeats = 0
        """Rows left out for being the same as an earlier one."""
        self.without_text = 0
        """Documents that have an id and an empty text."""
        self.blanks = 0
        """Rows left out for having neither a text nor an id."""

    def __len__(self) -> int:
        return len(self._seen)

    def __iter__(self) -> Iterator[Document]:
        columns = {key: column for key, column in self._columns.items() if column.has_values}
        for key, column in columns.items():
            if column.texts:
                _log.warning("%s cells of %r stay text, such as %r.", f"{column.texts:,}", key, column.example[:40])
        self._spool.seek(0)
        for line in self._spool:
            id, text, metadata = orjson.loads(line)
            metadata = {key: columns[key].read(value) if key in columns else value for key, value in metadata.items()}
            yield checked({"id": id, "text": text, "metadata": metadata})

    def take(self, table: Table, reading: ReadingOptions, id_column: str | None, metadata: Sequence[str]) -> None:
        texts = table.text_columns(reading.text_column)
        ids = None if id_column is None else table.column(id_column, "--id-column")
        kept = {key: table.column(key, "--metadata") for key in metadata}
        if ids is None and "id" in table:
            _log.info("Ids come from the content. To use the id column of %s, give --id-column id.", table.name)
        for number, row in enumerate(table.rows, 1):
            text = row_text(row, texts, trimmed=True)
            id = None if ids is None else as_text(row[ids]).strip()
            values = {key: value for key, place in kept.items() if (value := as_json(row[place])) is not None}
            for key, value in () if table.typed else values.items():
                self._columns[key].note(value)
            try:
                self._add(id, text.replace("\r\n", "\n"), values)
            except InputError as error:
                raise InputError(f"{table.name}, record {number:,}: {error} Nothing was added.") from None

    def _add(self, id: str | None, text: str, metadata: dict[str, Any]) -> None:
        if not (id or text):
            self.blanks += 1
            return
        if id == "":
            raise InputError("It has no id. Give it one, or leave out --id-column.")
        document = checked({"id": id, "text": text, "metadata": metadata})
        line = orjson.dumps([id, text, metadata], option=orjson.OPT_APPEND_NEWLINE)
        key, content = _digest(document.id.encode()), _digest(line)
        if key not in self._seen:
            self._seen[key] = content
            self._spool.write(line)
            self.without_text += not text
        elif self._seen[key] == content:
            self.repeats += 1
        else:
            raise InputError(f"An earlier record has the id {id!r} with another text or metadata. Make the ids unique.")


@contextlib.contextmanager
def read_documents(
    file: str | os.PathLike[str],
    *,
    reading: ReadingOptions | None = None,
    id_column: str | None = None,
    metadata: Sequence[str] = (),
) -> Iterator[FileDocuments]:
    """Ids come from `id_column`, or else from the content. Only the columns named in `metadata` are kept."""
    reading = reading or ReadingOptions()
    with tempfile.TemporaryFile() as spool:
        documents = FileDocuments(spool)
        for table in read_file(file, reading):
            documents.take(table, reading, id_column, metadata)
        if len(documents) == documents.without_text:
            raise InputError(f"{file} holds no text.")
        yield documents


def _digest(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=12).digest()
