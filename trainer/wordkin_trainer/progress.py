"""Showing a run's progress and remarks: bars in a notebook or on a terminal, else plain lines."""

import contextlib
import logging
import os
import shutil
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import TextIO

# Not tqdm.auto: its widgets need ipywidgets, and are gone when the notebook is opened again.
from tqdm import tqdm  # type: ignore[import-untyped]

from wordkin.support.progress import Progress, harmless

_SECONDS_BETWEEN_LINES = 5
_YELLOW = "\x1b[33m{}\x1b[0m"


class Stages:
    """A `Report` that times each stage, for a subclass to show. A stage ends when the next begins, or at `finish`."""

    def __init__(self) -> None:
        self._latest: Progress | None = None
        self._began = 0.0
        self._words_before = 0

    def __call__(self, progress: Progress) -> None:
        if self._latest and self._latest.stage != progress.stage:
            self.finish()
        # The clock starts again at the first loss, since the first job may have waited seconds for the compiler.
        if self._latest is None or (progress.loss is not None and self._latest.loss is None):
            self._began = time.monotonic()
            self._words_before = progress.words
        self._latest = progress
        self._draw(progress)

    def finish(self) -> None:
        if self._latest:
            self._draw_last(self._latest)
        self._latest = None

    def _draw(self, now: Progress) -> None: ...

    def _draw_last(self, now: Progress) -> None: ...

    def _describe(self, now: Progress) -> str:
        parts = []
        speed = (now.words - self._words_before) / max(time.monotonic() - self._began, 1e-3)
        if now.epoch:
            parts.append(f"epoch {now.epoch[0]}/{now.epoch[1]}")
        elif now.words:
            parts.append(f"{now.words:,} {now.unit.removesuffix('s') if now.words == 1 else now.unit}")
        if speed:
            parts.append(f"{speed:,.0f} {now.unit}/s")
        if now.loss is not None:
            parts.append(f"loss {now.loss:.3f}")
        if speed and now.total:
            parts.append(f"{timedelta(seconds=round((now.total - now.words) / speed))} left")
        return ", ".join(parts)


class _PlainLines(Stages):
    """A line every few seconds, and one at the end of each stage."""

    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__()
        self._say = say
        self._has_news = False
        self._said_at = time.monotonic()

    def _draw(self, now: Progress) -> None:
        self._has_news = True
        if time.monotonic() - self._said_at >= _SECONDS_BETWEEN_LINES:
            self._draw_last(now)

    def _draw_last(self, now: Progress) -> None:
        if self._has_news:
            self._say(f"{now.stage}: {self._describe(now)}".removesuffix(": "))
        self._has_news = False
        self._said_at = time.monotonic()


class _Bars(Stages):
    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream = stream
        self._bar: tqdm | None = None

    def _draw(self, now: Progress) -> None:
        if self._bar is None:
            # Left to find the size, tqdm draws nothing on a terminal that reports none, as a container's may.
            columns, rows = shutil.get_terminal_size((120, 24))
            self._bar = tqdm(
                desc=now.stage, bar_format="{desc}", miniters=0, ncols=columns - 1, nrows=rows, file=self._stream
            )
        self._bar.total = now.total
        self._bar.bar_format = "{desc} " + ("|{bar:16}| " if now.total else "") + self._describe(now)
        self._bar.update(min(now.words, now.total or now.words) - self._bar.n)

    def _draw_last(self, now: Progress) -> None:
        if self._bar is not None and now.total:
            self._bar.n = now.total
        self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


class _Remarks(logging.Handler):
    def __init__(self, say: Callable[[str, bool], None]) -> None:
        super().__init__()
        self._say = say

    def emit(self, record: logging.LogRecord) -> None:
        self._say(record.getMessage(), record.levelno >= logging.WARNING)


@contextlib.contextmanager
def shown_progress(wanted: bool = True, reword: Callable[[str], str] = str) -> Iterator[Stages]:
    """While progress is shown, what wordkin logs is shown with it, and not passed on to the program's handlers."""
    if in_notebook := type(sys.stdout).__module__.startswith("ipykernel"):
        # The library that fetches a teacher asks for widgets, which it will not use.
        warnings.filterwarnings("ignore", "IProgress not found")
    # A notebook paints standard error red. Under pythonw there is none.
    stream = sys.stdout if in_notebook else sys.stderr
    if not (wanted and stream):
        yield Stages()
        return

    def say(text: str, is_warning: bool = False) -> None:
        text = harmless(reword(text))
        is_coloured = is_warning and stream.isatty() and not os.environ.get("NO_COLOR")
        tqdm.write(_YELLOW.format(text) if is_coloured else text, stream)

    with (
        _diverted(logging.getLogger("wordkin"), _Remarks(say)),
        _diverted(logging.getLogger("wordkin_trainer"), _Remarks(say)),
        contextlib.closing(_Bars(stream)) as bars,
    ):
        report = bars if in_notebook or stream.isatty() else _PlainLines(say)
        yield report
        report.finish()


@contextlib.contextmanager
def _diverted(logger: logging.Logger, handler: logging.Handler) -> Iterator[None]:
    handlers, propagate, level = logger.handlers, logger.propagate, logger.level
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.handlers, logger.propagate = handlers, propagate
        logger.setLevel(level)
