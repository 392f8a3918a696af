"""A CSV file that comes as one string, as from a browser. It is read as `wordkin add` reads a file."""

import contextlib
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wordkin.collections.document import Document, require_unicode
from wordkin.collections.ingest.files import key_of
from wordkin.collections.ingest.sync import AddOptions, Sync
from wordkin.collections.ingest.target import Target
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
_FLAG = re.compile(r"(?<= )--(prune|keep|decimal|time-format|text-column|id-column|metadata)\b")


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
        table, texts = _table(csv, ReadingOptions(header=header)), list[int]()
        with kept_remarks(), contextlib.suppress(InputError):
            texts = table.text_columns([])
        rows = [
            [as_text(cell)[:_SHOWN_CHARACTERS] for cell in row] for row in itertools.islice(table.rows, _SHOWN_ROWS)
        ]
    uses = Counter(map(folded, table.columns))
    names = [name if uses[folded(name)] == 1 else str(number) for number, name in enumerate(table.columns, 1)]
    return Preview(names, [names[place] for place in texts], rows, _without_flags(remarks))


def read_csv(
    csv: str, source: str, target: Target | None, options: AddOptions
) -> tuple[Sync, list[Document], list[str]]:
    """Compare a file with a collection, or with none. Gives the rows to store, and the reader's remarks too."""
    require_unicode(source, "source")
    with kept_remarks() as remarks, _in_fields():
        sync, table = Sync(target, options, io.BytesIO()), _table(csv, options.reading)
        most = min(MOST_ROWS, _ROWS_TIMES_HEADER // len(",".join(table.columns)))
        table.stop_at(most, TooLargeError(f"The file has over {most:,} rows. Store it with `wordkin add`.", "csv"))
        key = key_of(Path("upload:"), source or csv)
        alike = [file for file in sync.stored.files if file.source == source]
        earlier = [file for file in alike if file.key == key]
        if not sync.read_rows([table], key, source, earlier, alike):
            raise InputError("No row has any text in that column. Choose another.", "text_column")
        sync.settle()
    return sync, list(sync.outbox), _without_flags(remarks)


@contextlib.contextmanager
def _in_fields() -> Iterator[None]:
    """Have an error name a request's fields, and not the command's options."""
    try:
        yield
    except InputError as error:
        error.args = (_FLAG.sub(lambda flag: f"`{flag[1].replace('-', '_')}`", str(error)),)
        raise


def _table(csv: str, reading: ReadingOptions) -> Table:
    require_unicode(csv, "csv")
    if "\0" in csv:
        raise InputError("The file is not text in this encoding. Choose another, or save it as UTF-8 CSV.", "csv")
    text = io.TextIOWrapper(io.BytesIO(csv.encode()), "utf-8-sig")
    if not (table := delimited_table(_NAME, text, reading)):
        raise InputError("The file has no rows.", "csv")
    return table


def _without_flags(remarks: list[str]) -> list[str]:
    return [_ABOUT_A_FLAG.sub("", remark).replace(f" of {_NAME}", f" of {_NAME.lower()}") for remark in remarks]
