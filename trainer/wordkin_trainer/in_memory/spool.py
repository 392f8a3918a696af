"""Texts that can be read only once, kept in a scratch file. There they can be read again, and hashed."""

import contextlib
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from wordkin.errors import InputError
from wordkin.progress import Progress, Report
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import Source
from wordkin_trainer.corpus.scratch import Scratch
from wordkin_trainer.in_memory.frames import is_frame, texts_in
from wordkin_trainer.in_memory.lines import Lines

_COLUMN_OPTIONS = {"text_column", "user_column", "item_column", "time_column", "time_format"}
_TEXTS_PER_REPORT = 100


class Spool:
    def __init__(self, texts: Iterable[Any], reading: ReadingOptions, folder: Path | None, report: Report) -> None:
        heeded = _COLUMN_OPTIONS if is_frame(texts) else {"paragraphs"}
        for name in sorted(reading.model_dump(exclude_defaults=True).keys() - heeded):
            kinds = "files and DataFrames" if name in _COLUMN_OPTIONS else "files"
            raise InputError(f"`{name}` is an option for {kinds}, which these texts are not. Leave it out.", name)
        self._lines = Lines(texts_in(texts, reading) if is_frame(texts) else texts)
        self.holds_tokens = self._lines.are_tokens
        self._folder, self._report = folder, report
        self._files = contextlib.ExitStack()
        self._source: Source | None = None

    def source(self) -> Source:
        """The texts are taken at the first call, by when the run has made its folder and checked its options."""
        if self._source is None:
            file = self._files.enter_context(Scratch(self._folder)).file()
            self._source = Source("the texts", lambda: _rewound(file), True, self._write(file), plain=True)
        return self._source

    def close(self) -> None:
        self._files.close()

    def _write(self, file: IO[bytes]) -> tuple[int, int]:
        """Gives the size and the hash of what was written."""
        digest = hashlib.sha256()
        # Formats are known by their first bytes, and none begins with a space.
        file.write(b" ")
        for count, line in enumerate(self._lines, 1):
            file.write(encoded := line.encode(errors="replace") + b"\n")
            digest.update(encoded)
            if count % _TEXTS_PER_REPORT == 1:
                self._report(Progress("Gathering", count, unit="texts"))
        self._report(Progress("Gathering", count, unit="texts"))
        file.flush()
        return file.tell(), int.from_bytes(digest.digest())


@contextlib.contextmanager
def _rewound(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """The file from its start, as a stream that its reader may close."""
    with open(file.fileno(), "rb", closefd=False) as stream:
        stream.seek(0)
        yield stream
