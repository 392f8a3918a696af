"""JSON Lines and JSON arrays as tables. A nested field is a column with a dotted name, such as `review.text`."""

import functools
import itertools
import json
import logging
import re
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any, TextIO

from wordkin.errors import InputError
from wordkin.records import limits
from wordkin.records.limits import sample_of
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import NoCorpusError, Source
from wordkin.records.table import TEXT, TEXT_NAMES, Table, are_prose, as_text, folded

TOO_LONG = object()

_CHUNK = 1 << 16
# A value that the buffer cuts short fails, or seems to end, within this many characters of the cut.
_MARGIN = 16
_NEXT = re.compile(r"[^\s\ufeff]")
_decode = json.JSONDecoder(strict=False).raw_decode


class Scanner:
    def __init__(self, name: str, text: TextIO) -> None:
        self.passed = 0
        """How many characters the values taken so far hold."""
        self._name, self._text = name, text
        self._buffer, self._at, self._line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not space, or "" at the end."""
        while not (found := _NEXT.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def value(self) -> Any:
        if (value := self.value_within(limits.LONGEST_TEXT)) is TOO_LONG:
            raise limits.TooLongError(self.where())
        return value

    def value_within(self, characters: int) -> Any:
        """Take the next value. If it is longer than that, leave it, and give TOO_LONG."""
        self.peek()
        ended = False
        while True:
            held = len(self._buffer) - self._at
            try:
                value, end = _decode(self._buffer, self._at)
                if end - self._at > characters:
                    return TOO_LONG
                if ended or end + _MARGIN < len(self._buffer):
                    self.passed += end - self._at
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                if ended or not (error.msg.startswith("Unterminated") or error.pos + _MARGIN > len(self._buffer)):
                    raise self.refusal(f"{error.msg.removesuffix(' at')} at line {self._line_of(error.pos)}") from error
                if held > characters:
                    return TOO_LONG
            except ValueError as error:
                raise self.refusal("a number has too many digits") from error
            ended = not self._read_more(min(held, characters - held))

    def items(self) -> Iterator[Any]:
        """The values of the array that comes next."""
        return (self.value() for _ in self._parts("]"))

    def names(self) -> Iterator[str]:
        """The names in the object that comes next. Take each one's value before the next name."""
        for _ in self._parts("}"):
            if not isinstance(key := self.value(), str):
                raise self.refusal("Expecting a name in double quotes")
            self._take(":")
            yield key

    def refusal(self, cause: str) -> InputError:
        advice = "Give an array of objects, or one whole object a line."
        return InputError(f"{self.where()}: not a JSON record ({cause}). {advice}")

    def _parts(self, closing: str) -> Iterator[None]:
        self._take("[{")
        if self.peek() != closing:
            yield
        while self._take("," + closing) == ",":
            yield

    def _take(self, marks: str) -> str:
        if not (mark := self.peek()) or mark not in marks:
            raise self.refusal(f"Expecting {' or '.join(map(repr, marks))}" if mark else "the file is cut short")
        self._at += 1
        return mark

    def _read_more(self, characters: int = 0) -> bool:
        self._line = self._line_of(self._at)
        more = self._text.read(max(characters, _CHUNK))
        self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def where(self) -> str:
        return f"{self._name}, line {self._line_of(self._at)}"

    def _line_of(self, place: int) -> int:
        return self._line + self._buffer.count("\n", 0, place)


_log = logging.getLogger(__name__)

_HELD = 1 << 21
"""A value of more characters than this is streamed, if it is an array, or else looked into."""
_DEEPEST_WRAPPER = 5
_ABOUT_THE_TABLE = {"columns", "index", "schema.fields", "schema.primaryKey"}

_Object = dict[str, Any]


class JsonRecords:
    def __init__(self, source: Source, text: TextIO, options: ReadingOptions) -> None:
        self.scanner = Scanner(source.name, text)
        self.in_one_object = False
        """Whether the file is a single object. It is known once a record has been taken."""
        self.of_strings = False
        """Whether the records include bare strings."""
        self._source, self._options = source, options

    def __iter__(self) -> Iterator[_Object]:
        """Yield each record, flattened. One that is no object becomes the field `text`."""
        try:
            for value in self._values():
                yield _flattened(value) if isinstance(value, dict) else {TEXT: value}
        except RecursionError as error:
            raise self.scanner.refusal("nested too deeply") from error

    def _values(self) -> Iterator[Any]:
        scanner = self.scanner
        by_line = self._source.suffix in (".jsonl", ".ndjson")
        if not (opening := scanner.peek()):
            return
        first = scanner.value_within(_HELD) if opening == "[" or (opening == "{" and not by_line) else scanner.value()
        if first is TOO_LONG and opening == "[":
            yield from self._checked(scanner.items())
        elif first is TOO_LONG:
            self.in_one_object = True
            held, streamed = yield from self._walk("", False)
            if not streamed:
                yield from self._within(held)
        elif by_line or scanner.peek():
            yield from self._on_a_line(first)
        elif isinstance(first, dict):
            self.in_one_object = True
            yield from self._within(first)
        else:
            yield from self._checked(first if isinstance(first, list) else [first])
        while scanner.peek():
            yield from self._on_a_line(scanner.value())

    def _on_a_line(self, value: Any) -> Iterable[Any]:
        """The records in one line's value. An array of strings is one text, cut into tokens."""
        is_many = isinstance(value, list) and not all(isinstance(item, str) for item in value)
        return self._checked(value) if is_many else [value]

    def _checked(self, items: Iterable[Any], columns: Any = None) -> Iterator[Any]:
        """Yield an array's records. pandas may write each as an array, and the names of the `columns` once."""
        for item in items:
            if isinstance(item, list) and isinstance(columns, list) and len(item) == len(columns):
                yield dict(zip(map(as_text, columns), item, strict=True))
            elif isinstance(item, dict | str):
                self.of_strings = self.of_strings or isinstance(item, str)
                yield item
            elif item is not None:
                fault = "is a JSON array of arrays or numbers, not of records"
                raise NoCorpusError(self._source.name, fault, "Write each record as an object.")

    def _within(self, whole: _Object) -> Iterable[Any]:
        """The records of an object that is in memory: its columns, the largest array in it, or else itself."""
        if (rows := _as_rows(whole)) is not None:
            return rows
        arrays = {path: items for path, items in _arrays(whole) if self._is_wanted(path)}
        if self._options.sheet and not arrays:
            listed = ", ".join(repr(path) for path, _ in _arrays(whole)) or "none"
            raise InputError(f"{self._source.name} has no array {self._options.sheet!r}. For --sheet it has: {listed}.")
        if not arrays:
            return [] if [] in whole.values() and not _strings(whole) else [whole]
        path = max(arrays, key=lambda path: limits.characters_in(arrays[path]))
        if not self._options.sheet and self._is_a_record(whole, arrays[path]):
            return [whole]
        self._name_the_skipped(whole, but=path)
        return self._checked(arrays[path], whole.get("columns"))

    def _is_a_record(self, whole: _Object, largest: list[Any]) -> bool:
        """Whether an object is one record: it has the text, or more characters than its array, such as its tags."""
        wanted = {name.partition(".")[0] for name in self._options.wanted_names}
        if any(folded(key) in wanted and value is not largest for key, value in whole.items()):
            return True
        if any(isinstance(item, list) for item in largest):
            return "columns" not in whole
        beside = list(_strings(whole).values())
        are_tags = all(isinstance(item, str) for item in largest) and not are_prose(largest)
        return bool(beside) and (are_tags or limits.characters_in(beside) > limits.characters_in(largest))

    def _walk(self, prefix: str, streamed: bool) -> Generator[Any, None, tuple[_Object, bool]]:
        """Stream the first long array of a long object. Return the rest of the object, and whether there was one."""
        scanner = self.scanner
        held = _Object()
        size = 0
        for key in scanner.names():
            path = prefix + key
            opening = scanner.peek()
            before = scanner.passed
            walks = opening == "[" or (opening == "{" and path.count(".") < _DEEPEST_WRAPPER)
            value = scanner.value_within(_HELD) if walks else scanner.value()
            if value is not TOO_LONG:
                held[key] = value
                size += scanner.passed - before
            elif opening == "{":
                held[key], streamed = yield from self._walk(f"{path}.", streamed)
            elif not streamed and self._is_wanted(path):
                streamed = True
                yield from self._checked(scanner.items(), held.get("columns"))
            else:
                self._skipped(path, sum(1 for _ in scanner.items()))
            if size > limits.LONGEST_TEXT:
                raise limits.TooLongError(scanner.where())
        if streamed and not prefix:
            self._name_the_skipped(held, but=None)
        return held, streamed

    def _is_wanted(self, path: str) -> bool:
        return folded(path) == folded(self._options.sheet) if self._options.sheet else path not in _ABOUT_THE_TABLE

    def _name_the_skipped(self, whole: _Object, but: str | None) -> None:
        for path, items in _arrays(whole):
            if path != but:
                self._skipped(path, len(items))
        if texts := [key for key, text in _strings(whole).items() if are_prose([text])]:
            _log.warning("Skipped %s of %s, beside its array.", ", ".join(map(repr, texts[:5])), self._source.name)

    def _skipped(self, path: str, count: int) -> None:
        if self._is_wanted(path):
            _log.warning("Skipped the array %r of %s, of length %d. --sheet reads it.", path, self._source.name, count)


def _arrays(whole: _Object, prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    """The arrays that could be records, by their dotted names."""
    for key, value in whole.items():
        if isinstance(value, list) and any(isinstance(item, dict | list | str) for item in value[:10]):
            yield prefix + key, value
        elif isinstance(value, dict) and prefix.count(".") < _DEEPEST_WRAPPER:
            yield from _arrays(value, f"{prefix}{key}.")


def _strings(whole: _Object) -> dict[str, str]:
    return {key: value for key, value in whole.items() if isinstance(value, str)}


def _as_rows(whole: _Object) -> Iterable[_Object] | None:
    """The rows of an object that holds a table by column, as pandas writes by default, or by the rows' ids."""
    parts = list(whole.values())
    if not parts or "columns" in whole:
        return None
    if len(parts) > 1 and all(isinstance(part, list) and 1 < len(part) == len(parts[0]) for part in parts):
        plain = not any(isinstance(part[0], dict) for part in parts)
        return (dict(zip(whole, row, strict=True)) for row in zip(*parts, strict=True)) if plain else None
    if not all(isinstance(part, dict) and part and part.keys() == parts[0].keys() for part in parts):
        return None
    if all(key.isdecimal() for key in parts[0]):
        return ({name: part[key] for name, part in whole.items()} for key in parts[0])
    are_ids = all(re.search(r"\d", key) for key in whole)
    return ({"id": key} | part for key, part in whole.items()) if are_ids else None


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
        self._head = head
        self.rows = itertools.chain(head, rest)

    @functools.cached_property
    def _by_column(self) -> dict[int, list[Any]]:
        cells = defaultdict(list)
        for row in self._head:
            for place, cell in row.cells.items():
                cells[place].append(cell)
        return cells

    def _sampled(self, place: int) -> list[Any]:
        return self._by_column.get(place, [])


def json_table(source: Source, text: TextIO, options: ReadingOptions) -> Table:
    found = JsonRecords(source, text, options)
    table = _table(source.name, iter(found), options)
    # Settings are one object too. What tells them from a record, or from wrapped records, is the lack of text.
    if found.in_one_object and not source.named and not _has_text(table, found.of_strings, options):
        raise NoCorpusError(source.name, "is a JSON object with no text to read", "Name it to have it read.")
    return table


def _has_text(table: Table, of_strings: bool, options: ReadingOptions) -> bool:
    if options.named_columns:
        return any(name in table or name.isdecimal() for name in options.named_columns)
    return bool(table.prose_columns()) or (not of_strings and any(name in table for name in TEXT_NAMES))


def _table(name: str, records: Iterator[dict[str, Any]], options: ReadingOptions) -> Table:
    head = sample_of(records)
    following = list(itertools.islice(records, 1))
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


def _flattened(record: _Object, prefix: str = "", depth: int = 0) -> _Object:
    if depth > _DEEPEST:
        raise RecursionError
    flat: dict[str, Any] = {}
    for key, value in record.items():
        # An object with a very long name stays one cell, or each of its fields would repeat that name.
        if isinstance(value, dict) and len(prefix + key) <= _LONGEST_PREFIX:
            flat |= _flattened(value, f"{prefix}{key}.", depth + 1)
        else:
            flat[prefix + key] = value
    return flat
