"""Training on text that a program holds: strings, token lists, and DataFrames of pandas or Polars.

Neither library is imported. Paths are told from texts, so that nobody trains on the names of their files.
"""

import contextlib
import hashlib
import logging
import os
import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, repeat
from numbers import Integral, Real
from pathlib import Path
from typing import IO, Any

import numpy as np

from wordkin.errors import InputError
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import sequences
from wordkin.records.sources import STANDARD_INPUT, Source
from wordkin.records.table import Table, as_text, is_missing
from wordkin.support.arguments import is_frame, is_null
from wordkin.support.progress import Progress, Report
from wordkin.text.tokenizer import JOINER
from wordkin_trainer.corpus.word_ids import Scratch

_log = logging.getLogger(__name__)

_JUDGED = 100
_LONGEST_PATH = 4_096
_SUFFIX = re.compile(
    r"\w\.(?:te?xt|md|rst|[ct]sv|(?:nd)?jsonl?|xlsx|parquet|pdf|docx?|html?|xml|eml|log|zip|gz|bz2|xz|zst)\Z",
    re.IGNORECASE,
)
_FOLDERS = re.compile(r"[\w.~:*-]*+(?:[/\\][\w.*-]*+)++", re.ASCII)

_COLUMN_OPTIONS = {"text_column", "user_column", "item_column", "time_column", "time_format"}
_TEXTS_PER_REPORT = 100


def paths_or_texts(given: Any) -> tuple[list[str | os.PathLike[str]], Iterable[Any] | None]:
    """Give the paths and None, or else no paths and all the texts."""
    if isinstance(given, str) and not (_exists(given) or given == STANDARD_INPUT):
        raise InputError(
            f"There is no file or folder {_quoted(given)}. Check the path. "
            "If this is the text itself, give a list of its passages, such as `text.splitlines()`."
        )
    if isinstance(given, str | os.PathLike):
        return [given], None
    if is_frame(given):
        return [], given
    if isinstance(given, Mapping):
        raise TypeError("`texts` is a mapping, whose keys would be read. Give its `.values()`, or one of them.")
    if isinstance(given, bytes) or not (hasattr(given, "__iter__") or hasattr(given, "__getitem__")):
        raise TypeError(f"`texts` must be paths, or an iterable of strings or token lists, not {type(given).__name__}.")
    rest = iter(given)
    first = list(islice(rest, _JUDGED))
    if not _are_paths(first):
        return [], chain(first, rest)
    if not any(isinstance(item, os.PathLike) for item in first):
        _require_files(given)
        _log.info("The strings name files or folders, so those are read.")
    paths = [*first, *rest]
    if others := [path for path in paths if not isinstance(path, str | os.PathLike)]:
        raise TypeError(f"`texts` holds paths, and also {reprlib.repr(others[0])}. Give only paths, or only texts.")
    return paths, None


def _are_paths(items: list[Any]) -> bool:
    """Whether any is a path object, or half of the different strings look like names."""
    # A non-answer such as "." or "N/A" looks like one by chance.
    strings = {item for item in items if isinstance(item, str) and any(map(str.isalnum, item)) and not is_missing(item)}
    has_path = any(isinstance(item, os.PathLike) for item in items)
    return has_path or 2 * sum(map(_is_name, strings)) >= len(strings) > 0


def _is_name(string: str) -> bool:
    if len(string) > _LONGEST_PATH:
        return False
    name = string.strip()
    ends_in_link = "://" in name and " " in name
    return _exists(name) or bool(_FOLDERS.fullmatch(name) or (_SUFFIX.search(name) and not ends_in_link))


def _require_files(names: Iterable[Any]) -> None:
    """Refuse names that are no files. Only a plain list is taken for paths, never a column or a stream."""
    otherwise = "If they are the texts themselves, give them in a DataFrame, with --text-column."
    if not isinstance(names, list | tuple):
        raise InputError(f"The strings look like names of files. To read those, give `map(Path, names)`. {otherwise}")
    if missing := [name for name in names if isinstance(name, str) and not _exists(name)]:
        raise InputError(
            f"The strings look like names of files, but there is no {_quoted(missing[0])}. Check the path. {otherwise}"
        )


def _exists(name: str) -> bool:
    return os.path.exists(name)  # noqa: PTH110  Path takes "" for ".", and raises on a long text


def _quoted(string: str) -> str:
    return repr(string if len(string) <= 200 else string[:60] + "...")


def table_of(frame: Any) -> Table:
    if hasattr(type(frame), "itertuples"):
        rows = frame.itertuples(index=False, name=None)
    elif hasattr(type(frame), "iter_rows"):
        rows = frame.iter_rows()
    else:
        raise TypeError(f"A {type(frame).__name__} cannot be read as a table. Give its column of text as a list.")
    return Table("the DataFrame", list(map(str, frame.columns)), (list(map(_plain, row)) for row in rows))


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.ndarray):
        return cell.tolist()
    return None if is_null(cell) else cell


def _texts_in(frame: Any, reading: ReadingOptions) -> Iterator[Any]:
    """The cells of the text columns, or for a table of events each user's items as a token list."""
    if not (table := table_of(frame)):
        raise InputError("The DataFrame is empty, so there is no text to train on.")
    if reading.event_columns:
        return map(str.split, sequences([table], reading))
    places = table.text_columns(reading.text_column)
    return (row[place] for row in table.rows for place in places)


class _Lines:
    """Turns each text into one line, to be read once. The first decides whether all are strings or token lists."""

    def __init__(self, texts: Iterable[Any]) -> None:
        rest = iter(texts)
        absent, first = next(((at, text) for at, text in enumerate(rest) if not is_null(text)), (0, None))
        if first is None:
            raise InputError("There are no texts, or all are missing. If they come from a generator, make it anew.")
        self.are_tokens = _is_list(first)
        self._texts = chain(repeat(None, absent), [first], rest)
        self._missing = self._joined = 0
        self._first_joined = ""

    def __iter__(self) -> Iterator[str]:
        for place, text in enumerate(self._texts):
            # A file of text may not hold a NUL.
            yield self._line(text, place).replace("\n", " ").replace("\r", " ").replace("\0", " ")
        if self._missing:
            _log.warning("Skipped %s missing text%s (None or NaN).", f"{self._missing:,}", "s" * (self._missing > 1))
        if self._joined:
            counted = f"{self._joined:,} token{'s' * (self._joined > 1)}"
            _log.warning("In %s, white space became %s, as in %r.", counted, JOINER, self._first_joined[:80])

    def _line(self, text: Any, place: int) -> str:
        if isinstance(text, str) and not (self.are_tokens and text):
            return text
        if is_null(text):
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
        return " ".join(self._token(token, place) for token in tokens if not is_null(token))

    def _token(self, token: Any, place: int) -> str:
        if not (isinstance(token, str | Integral) or (isinstance(token, float) and token.is_integer())):
            raise TypeError(
                f"Text {place} has a token of type {type(token).__name__}: {reprlib.repr(token)}. "
                "A token must be a string or a whole number."
            )
        words = as_text(token).split()
        if len(words) > 1:
            self._joined += 1
            self._first_joined = self._first_joined or JOINER.join(words)
        return JOINER.join(words)


def _is_list(text: Any) -> bool:
    return isinstance(text, Iterable) and not isinstance(text, str | bytes | Mapping)


class Spool(contextlib.ExitStack):
    """Keeps a program's texts in a scratch file, which a run reads as it would any other."""

    def __init__(self, texts: Iterable[Any], reading: ReadingOptions, folder: Path | None, report: Report) -> None:
        super().__init__()
        heeded = _COLUMN_OPTIONS if is_frame(texts) else {"paragraphs"}
        for name in sorted(reading.model_dump(exclude_defaults=True).keys() - heeded):
            kinds = "files and DataFrames" if name in _COLUMN_OPTIONS else "files"
            raise InputError(f"`{name}` is an option for {kinds}, which these texts are not. Leave it out.", name)
        self._lines = _Lines(_texts_in(texts, reading) if is_frame(texts) else texts)
        self.holds_tokens = self._lines.are_tokens
        self._folder, self._report = folder, report

    def written(self) -> Source:
        """Write the texts. That waits until the run has made its folder and checked its options, and happens once."""
        file = self.enter_context(Scratch(self._folder)).file()
        digest = hashlib.sha256()
        # Formats are known by their first bytes, and none begins with a space.
        file.write(b" ")
        for count, line in enumerate(self._lines, 1):
            encoded = line.encode(errors="replace") + b"\n"
            file.write(encoded)
            digest.update(encoded)
            if count % _TEXTS_PER_REPORT == 1:
                self._report(Progress("Gathering", count, unit="texts"))
        self._report(Progress("Gathering", count, unit="texts"))
        file.flush()
        stamp = file.tell(), int.from_bytes(digest.digest())
        return Source("the texts", lambda: _rewound(file), True, stamp, plain=True)


@contextlib.contextmanager
def _rewound(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """The file from its start, as a stream that its reader may close."""
    with open(file.fileno(), "rb", closefd=False) as stream:
        stream.seek(0)
        yield stream
