"""JSON Lines. A nested field is a column with a dotted name, such as `review.text`."""

import functools
import io
import itertools
import json
from collections.abc import Iterator
from typing import Any

from wordkin.errors import InputError
from wordkin.records.options import ReadingOptions
from wordkin.records.table import SAMPLE_ROWS, TEXT, Table, plain

_DEEPEST = 50
_plain = functools.lru_cache(10_000)(plain)


def json_table(name: str, text: io.TextIOWrapper, options: ReadingOptions) -> Table:
    records = _records(name, text)
    head = list(itertools.islice(records, SAMPLE_ROWS))
    # Records may spell one field differently, but two spellings within a record are two fields.
    spellings: dict[str, list[str]] = {}
    for record in head:
        for key in record:
            known = spellings.setdefault(_plain(key), [key])
            if key not in known and known[0] in record:
                known.append(key)
    if len(head) == SAMPLE_ROWS and any(plain(wanted) in spellings for wanted in options.text_column):
        # A rare field may first appear further down.
        spellings |= {plain(wanted): [wanted] for wanted in options.text_column if plain(wanted) not in spellings}
    columns = [key for keys in spellings.values() for key in keys]
    place_of_spelling = {key: place for place, key in enumerate(columns)}
    place_of_name = {name: place_of_spelling[keys[0]] for name, keys in spellings.items()}

    def row(record: dict[str, Any]) -> list[Any]:
        cells: list[Any] = [None] * len(columns)
        for key, value in record.items():
            if (place := place_of_spelling.get(key, place_of_name.get(_plain(key)))) is not None:
                cells[place] = value
        return cells

    return Table(name, columns, map(row, itertools.chain(head, records)))


def flattened(record: dict[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    if depth > _DEEPEST:
        raise RecursionError
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= flattened(value, f"{prefix}{key}.", depth + 1) if isinstance(value, dict) else {prefix + key: value}
    return flat


def _records(name: str, text: io.TextIOWrapper) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(text, 1):
        if not (line := line.strip().lstrip("\ufeff")):
            continue
        try:
            value = json.loads(line, strict=False)
            if isinstance(value, list) and any(not isinstance(item, str) for item in value):
                raise ValueError("it is an array")
            yield flattened(value) if isinstance(value, dict) else {TEXT: value}
        except (ValueError, RecursionError) as error:
            cause = "nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
            raise InputError(
                f"{name}, line {number}: not a JSON record ({cause}). Each line takes one whole object; "
                "`jq -c '.[]'` turns a JSON array into that."
            ) from error
