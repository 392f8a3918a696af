"""Telling paths from texts, so that nobody trains on the names of their files."""

import logging
import os
import re
import reprlib
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import Any

from wordkin.errors import InputError
from wordkin.records.columns import is_missing
from wordkin.records.sources import STANDARD_INPUT
from wordkin_trainer.in_memory.frames import is_frame

_log = logging.getLogger(__name__)

_JUDGED = 100
_LONGEST_PATH = 4_096
_SUFFIX = re.compile(
    r"\w\.(?:te?xt|md|rst|[ct]sv|(?:nd)?jsonl?|xlsx|parquet|pdf|docx?|html?|xml|eml|log|zip|gz|bz2|xz|zst)\Z",
    re.IGNORECASE,
)
_FOLDERS = re.compile(r"[\w.~:*-]*+(?:[/\\][\w.*-]*+)++", re.ASCII)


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
    first = list(islice(rest := iter(given), _JUDGED))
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
    """Only a plain list of strings is taken for paths. What is in a column or a stream never opens a file."""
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
