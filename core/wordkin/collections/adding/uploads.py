"""A CSV file that comes as one string, as from a browser. It is read as `wordkin add` reads a file."""

import contextlib
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from wordkin.collections.adding.rows import Rows
from wordkin.collections.document import Document, require_unicode
from wordkin.errors import InputError, TooLargeError
from wordkin.records.columns import folded
from wordkin.records.delimited import delimited_table
from wordkin.records.options import ReadingOptions
from wordkin.records.table import Table, as_text, kept_remarks

MOST_ROWS = 100_000
# Each document repeats the names of the columns, so a small file could become a huge batch.
_ROWS_TIMES_HEADER = 50_000_000
_SHOWN_ROWS, _SHOWN_CHARACTERS = 5, 200
_NAME = "The file"
_ABOUT_A_FLAG = re.compile(r"(?<=\.) [^.]* --\w[^.]*\.$")


@dataclass(frozen=True)
class Preview:
    columns: list[str]
    """Each goes by its number if it has no name of its own."""
    text_column: list[str]
    """The column that is plainly the text, if one is."""
    rows: list[list[str]]
    """The first few, with long cells cut short."""
    remarks: list[str]


def preview(csv: str, header: bool | None) -> Preview:
    with kept_remarks() as remarks:
        table, texts = _table(csv, header), list[int]()
        with kept_remarks(), contextlib.suppress(InputError):
            texts = table.text_columns([])
        rows = [
            [as_text(cell)[:_SHOWN_CHARACTERS] for cell in row] for row in itertools.islice(table.rows, _SHOWN_ROWS)
        ]
    uses = Counter(map(folded, table.columns))
    names = [name if uses[folded(name)] == 1 else str(number) for number, name in enumerate(table.columns, 1)]
    return Preview(names, [names[place] for place in texts], rows, _without_flags(remarks))


def documents_in(
    csv: str, header: bool | None, text_column: Sequence[str], metadata: Sequence[str]
) -> tuple[list[Document], list[str]]:
    """Gives a document for each row, and the reader's remarks."""
    with kept_remarks() as remarks:
        rows = Rows(io.BytesIO(), ReadingOptions(text_column=list(text_column)), None, metadata)
        whole = _table(csv, header)
        most = min(MOST_ROWS, _ROWS_TIMES_HEADER // len(",".join(whole.columns)))
        table = Table(_NAME, whole.columns, _at_most(most, whole.rows))
        table.typed = False
        rows.take(table)
        rows.warn()
    if not rows.has_text:
        raise InputError("No row has any text in that column. Choose another.", "text_column")
    return list(rows), _without_flags(remarks)


def _table(csv: str, header: bool | None) -> Table:
    require_unicode(csv, "csv")
    if "\0" in csv:
        raise InputError("The file is not text in this encoding. Choose another, or save it as UTF-8 CSV.", "csv")
    text = io.TextIOWrapper(io.BytesIO(csv.encode()), "utf-8-sig")
    if not (table := delimited_table(_NAME, text, ReadingOptions(header=header))):
        raise InputError("The file has no rows.", "csv")
    return table


def _at_most(most: int, rows: Iterator[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    yield from itertools.islice(rows, most)
    if next(rows, None) is not None:
        raise TooLargeError(f"The file has over {most:,} rows. Store it with `wordkin add`.", "csv")


def _without_flags(remarks: list[str]) -> list[str]:
    return [_ABOUT_A_FLAG.sub("", remark).replace(f" of {_NAME}", f" of {_NAME.lower()}") for remark in remarks]
