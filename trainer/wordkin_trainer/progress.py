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
from typing import Protocol, TextIO

# Not tqdm.auto: its widgets need ipywidgets, and are gone when the notebook is opened again.
from tqdm import tqdm  # type: ignore[import-untyped]

from wordkin.support.progress import Progress, harmless

_SECONDS_BETWEEN_LINES = 5
_YELLOW = "\x1b[33m{}\x1b[0m"


class Stage:
    def __init__(self, first: Progress) -> None:
        self.latest = first
        self._began, self._words_before = time.monotonic(), first.words

    def advance(self, progress: Progress) -> None:
        if progress.loss is not None and self.latest.loss is None:
            # The first job may have waited seconds for the compiler, which would wreck the estimate.
            self._began, self._words_before = time.monotonic(), progress.words
        self.latest = progress

    def describe(self) -> str:
        now, parts = self.latest, []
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


class Screen(Protocol):
    def draw(self, stage: Stage) -> None:
        """Show how far a stage has come. The first call, and each after `finish`, is for a new stage."""

    def finish(self, stage: Stage) -> None: ...


class PlainLines:
    """A line every few seconds, and one at the end of each stage."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say, self._unsaid, self._said_at = say, False, time.monotonic()

    def draw(self, stage: Stage) -> None:
        self._unsaid = True
        if time.monotonic() - self._said_at >= _SECONDS_BETWEEN_LINES:
            self.finish(stage)

    def finish(self, stage: Stage) -> None:
        if self._unsaid:
            self._say(f"{stage.latest.stage}: {stage.describe()}".removesuffix(": "))
        self._unsaid, self._said_at = False, time.monotonic()


class Stages:
    """A `Report` that draws on a screen. A stage ends when the next begins, or at `finish`."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._stage: Stage | None = None

    def __call__(self, progress: Progress) -> None:
        if self._stage is None or self._stage.latest.stage != progress.stage:
            self.finish()
            self._stage = Stage(progress)
        self._stage.advance(progress)
        self._screen.draw(self._stage)

    def finish(self) -> None:
        if self._stage:
            self._screen.finish(self._stage)
        self._stage = None


class _Bars:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._bar: tqdm | None = None

    def draw(self, stage: Stage) -> None:
        now = stage.latest
        if self._bar is None:
            # Left to find the size, tqdm draws nothing on a terminal that reports none, as a container's may.
            columns, rows = shutil.get_terminal_size((120, 24))
            self._bar = tqdm(
                desc=now.stage, bar_format="{desc}", miniters=0, ncols=columns - 1, nrows=rows, file=self._stream
            )
        self._bar.total = now.total
        self._bar.bar_format = "{desc} " + ("|{bar:16}| " if now.total else "") + stage.describe()
        self._bar.update(min(now.words, now.total or now.words) - self._bar.n)

    def finish(self, stage: Stage) -> None:
        if self._bar is not None:
            self._bar.n = self._bar.total or self._bar.n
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
        yield Stages(PlainLines(lambda text: None))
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
        yield (report := Stages(bars if in_notebook or stream.isatty() else PlainLines(say)))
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
