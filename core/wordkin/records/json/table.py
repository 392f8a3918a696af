"""JSON Lines and JSON arrays as tables. A nested field is a column with a dotted name, such as `review.text`."""

import functools
import io
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from wordkin.records.column_names import TEXT_NAMES
from wordkin.records.json.records import JsonRecords
from wordkin.records.limits import sample_of
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import NoCorpusError, Source
from wordkin.records.table import TEXT, Table, folded

_DEEPEST = 50
_LONGEST_PREFIX = 200
_folded = functools.lru_cache(10_000)(folded)


class _Row(Sequence[Any]):
    """A row that holds only the cells its record has. Where the keys are ids, those are a few of very many."""

    def __init__(self, cells: dict[int, Any], width: int) -> None:
        self.cells, self._places = cells, range(width)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, place: Any) -> Any:
        return self.cells.get(self._places[place])


class _JsonTable(Table):
    def __init__(self, name: str, columns: list[str], head: list[_Row], rest: Iterator[_Row]) -> None:
        super().__init__(name, columns, iter(head))
        self._head, self._rows = head, itertools.chain(head, rest)

    @functools.cached_property
    def _by_column(self) -> dict[int, list[Any]]:
        cells = defaultdict(list)
        for row in self._head:
            for place, cell in row.cells.items():
                cells[place].append(cell)
        return cells

    def _sampled(self, place: int) -> list[Any]:
        return self._by_column.get(place, [])


def json_table(source: Source, text: io.TextIOWrapper, options: ReadingOptions) -> Table:
    found = JsonRecords(source, text, options)
    table = _table(source.name, _flat(found), options)
    # Settings are one object too. What tells them from a record, or from wrapped records, is the lack of text.
    if found.in_one_object and not source.named and not _has_text(table, found.of_strings, options):
        raise NoCorpusError(source, "is a JSON object with no text to read", "Name it to have it read.")
    return table


def _has_text(table: Table, of_strings: bool, options: ReadingOptions) -> bool:
    if options.named_columns:
        return any(name in table or name.isdecimal() for name in options.named_columns)
    return bool(table.prose_columns()) or (not of_strings and any(name in table for name in TEXT_NAMES))


def _table(name: str, records: Iterator[dict[str, Any]], options: ReadingOptions) -> Table:
    head, following = sample_of(records), list(itertools.islice(records, 1))
    # Records may spell one field differently, but two spellings within a record are two fields.
    spellings: dict[str, list[str]] = {}
    for record in head:
        for key in record:
            known = spellings.setdefault(_folded(key), [key])
            if key not in known and known[0] in record:
                known.append(key)
    if following and any(folded(wanted) in spellings for wanted in options.text_column):
        # A rare field may first appear further down.
        spellings |= {folded(wanted): [wanted] for wanted in options.text_column if folded(wanted) not in spellings}
    columns = [key for keys in spellings.values() for key in keys]
    place_of_spelling = {key: place for place, key in enumerate(columns)}
    place_of_name = {name: place_of_spelling[keys[0]] for name, keys in spellings.items()}

    def row(record: dict[str, Any]) -> _Row:
        cells = {}
        for key, value in record.items():
            if (place := place_of_spelling.get(key, place_of_name.get(_folded(key)))) is not None:
                cells[place] = value
        return _Row(cells, len(columns))

    return _JsonTable(name, columns, list(map(row, head)), map(row, itertools.chain(following, records)))


def flattened(record: dict[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    if depth > _DEEPEST:
        raise RecursionError
    flat: dict[str, Any] = {}
    for key, value in record.items():
        # An object with a very long name stays one cell, or each of its fields would repeat that name.
        if isinstance(value, dict) and len(prefix + key) <= _LONGEST_PREFIX:
            flat |= flattened(value, f"{prefix}{key}.", depth + 1)
        else:
            flat[prefix + key] = value
    return flat


def _flat(records: JsonRecords) -> Iterator[dict[str, Any]]:
    try:
        yield from (flattened(value) if isinstance(value, dict) else {TEXT: value} for value in records)
    except RecursionError as error:
        raise records.scanner.refusal("nested too deeply") from error
