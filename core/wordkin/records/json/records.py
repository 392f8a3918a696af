"""Where the records of a JSON file are: one after another, in an array, or somewhere within one object."""

import logging
from collections.abc import Generator, Iterable, Iterator
from typing import Any, TextIO

from wordkin.errors import InputError
from wordkin.records import limits
from wordkin.records.cells import are_prose
from wordkin.records.json.scanner import TOO_LONG, Scanner
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import NoCorpusError, Source
from wordkin.records.table import as_text, folded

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

    def __iter__(self) -> Iterator[Any]:
        scanner, by_line = self.scanner, self._source.suffix in (".jsonl", ".ndjson")
        if not (opening := scanner.peek()):
            return
        first = scanner.value_within(_HELD) if opening == "[" or (opening == "{" and not by_line) else scanner.value()
        if first is TOO_LONG and opening == "[":
            yield from self._checked(scanner.items())
        elif first is TOO_LONG:
            self.in_one_object = True
            held, streamed = yield from self._walk("", False)
            yield from () if streamed else self._within(held)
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
        """An array of strings on a line of its own is one text, cut into tokens."""
        is_many = isinstance(value, list) and not all(isinstance(item, str) for item in value)
        return self._checked(value) if is_many else [value]

    def _checked(self, items: Iterable[Any], columns: Any = None) -> Iterator[Any]:
        """pandas may write each row as an array, and the names of the columns once."""
        for item in items:
            if isinstance(item, list) and isinstance(columns, list) and len(item) == len(columns):
                yield dict(zip(map(as_text, columns), item, strict=True))
            elif isinstance(item, dict | str):
                self.of_strings = self.of_strings or isinstance(item, str)
                yield item
            elif item is not None:
                fault = "is a JSON array of arrays or numbers, not of records"
                raise NoCorpusError(self._source, fault, "Write each record as an object.")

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
        """A record may have an array too, such as its tags. It also has the text, or most of the characters."""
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
        scanner, held, size = self.scanner, _Object(), 0
        for key in scanner.names():
            path, opening, before = prefix + key, scanner.peek(), scanner.passed
            walks = opening == "[" or (opening == "{" and path.count(".") < _DEEPEST_WRAPPER)
            value = scanner.value_within(_HELD) if walks else scanner.value()
            if value is not TOO_LONG:
                held[key], size = value, size + scanner.passed - before
            elif opening == "{":
                held[key], streamed = yield from self._walk(f"{path}.", streamed)
            elif not streamed and self._is_wanted(path):
                streamed = True
                yield from self._checked(scanner.items(), held.get("columns"))
            else:
                self._skipped(path, sum(1 for _ in scanner.items()))
            if size > limits.LONGEST_TEXT:
                raise scanner.too_long()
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
    return ({"id": key} | part for key, part in whole.items()) if all(map(_has_digit, whole)) else None


def _has_digit(key: str) -> bool:
    return any(map(str.isdecimal, key))
