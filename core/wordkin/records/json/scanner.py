"""Reading JSON a value at a time, so that a file need not fit in memory."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from wordkin.errors import InputError
from wordkin.records import limits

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
            raise self.too_long()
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
                    self.passed, self._at = self.passed + end - self._at, end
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
        return InputError(
            f"{self._where()}: not a JSON record ({cause}). Give an array of objects, or one whole object a line."
        )

    def too_long(self) -> InputError:
        return limits.TooLongError(self._where())

    def _parts(self, closing: str) -> Iterator[None]:
        self._take("[{")
        if self.peek() == closing:
            self._take(closing)
            return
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

    def _where(self) -> str:
        return f"{self._name}, line {self._line_of(self._at)}"

    def _line_of(self, place: int) -> int:
        return self._line + self._buffer.count("\n", 0, place)
