"""From strings or token lists to lines of text, one passage each."""

import logging
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, repeat
from numbers import Integral, Real
from typing import Any

from wordkin.errors import InputError
from wordkin.records.table import as_text
from wordkin.text.phrases import JOINER
from wordkin_trainer.in_memory.frames import is_missing

_log = logging.getLogger(__name__)


class Lines:
    """Iterate once. The first text decides whether all are strings or token lists."""

    def __init__(self, texts: Iterable[Any]) -> None:
        rest = iter(texts)
        absent, first = next(((at, text) for at, text in enumerate(rest) if not is_missing(text)), (0, None))
        if first is None:
            raise InputError("There are no texts, or all are missing. If they come from a generator, make it anew.")
        self.are_tokens = _is_list(first)
        self._texts = chain(repeat(None, absent), [first], rest)
        self._missing, self._joined, self._first_joined = 0, 0, ""

    def __iter__(self) -> Iterator[str]:
        for place, text in enumerate(self._texts):
            # A file of text may not hold a NUL.
            yield self._line(text, place).replace("\n", " ").replace("\r", " ").replace("\0", " ")
        if self._missing:
            _log.warning("Skipped %s missing text%s (None or NaN).", f"{self._missing:,}", "s" * (self._missing > 1))
        if self._joined:
            _log.warning(
                "In %s token%s, white space became %s, as in %r.",
                *(f"{self._joined:,}", "s" * (self._joined > 1), JOINER, self._first_joined[:80]),
            )

    def _line(self, text: Any, place: int) -> str:
        if isinstance(text, str) and not (self.are_tokens and text):
            return text
        if is_missing(text):
            self._missing += 1
            return ""
        if self.are_tokens and _is_list(text):
            return self._of_tokens(list(text), place)
        # A spreadsheet gives a number for an answer such as 42.
        if isinstance(text, Real) and not self.are_tokens:
            return as_text(text)
        if isinstance(text, str) or _is_list(text):
            advice = "Give only strings, or only token lists."
        elif isinstance(text, Mapping):
            advice = 'Give one field of each, as in `(row["text"] for row in rows)`.'
        else:
            advice = "Decode it first." if isinstance(text, bytes) else "Give strings or token lists."
        raise TypeError(f"Text {place} is of type {type(text).__name__}: {reprlib.repr(text)}. {advice}")

    def _of_tokens(self, tokens: list[Any], place: int) -> str:
        if all(isinstance(token, str) for token in tokens) and (line := " ".join(tokens)).split() == tokens:
            return line
        return " ".join(self._token(token, place) for token in tokens if not is_missing(token))

    def _token(self, token: Any, place: int) -> str:
        if not (isinstance(token, str | Integral) or (isinstance(token, float) and token.is_integer())):
            raise TypeError(
                f"Text {place} has a token of type {type(token).__name__}: {reprlib.repr(token)}. "
                "A token must be a string or a whole number."
            )
        joined = JOINER.join(words := as_text(token).split())
        if len(words) > 1:
            self._joined, self._first_joined = self._joined + 1, self._first_joined or joined
        return joined


def _is_list(text: Any) -> bool:
    return isinstance(text, Iterable) and not isinstance(text, str | bytes | Mapping)
