"""Naming the files of a folder that are left out, without burying the names that matter."""

import contextlib
import logging
from collections import Counter
from collections.abc import Iterator
from typing import Self

from wordkin.records.sources import NoCorpusError, Source

_log = logging.getLogger(__name__)

_NAMED = 5
# Whoever put these in the folder meant them to be read.
_ALWAYS_NAMED = {".pdf", ".docx", ".doc"}


class Skipped:
    """Names the first few skipped files of each suffix. On leaving its `with` block, it counts the rest."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for suffix, count in self._counts.items():
            if (more := count - _NAMED) > 0 and suffix not in _ALWAYS_NAMED:
                files, kind = "files" if more > 1 else "file", f"ending in {suffix}" if suffix else "with no suffix"
                _log.warning("Skipped %s more %s %s.", f"{more:,}", files, kind)

    @contextlib.contextmanager
    def if_no_corpus(self, source: Source) -> Iterator[None]:
        """Skip the rest of the block on a `NoCorpusError`, unless the user named this very file."""
        try:
            yield
        except NoCorpusError as error:
            if source.named:
                raise
            self._counts[source.suffix] += 1
            if self._counts[source.suffix] <= _NAMED or source.suffix in _ALWAYS_NAMED:
                _log.warning("Skipped %s: it %s.", source.name, error.reason)
