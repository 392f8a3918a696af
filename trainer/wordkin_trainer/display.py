"""Showing a Python caller a run's progress and remarks: bars in a notebook or on a terminal, else plain lines."""

import contextlib
import logging
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import TextIO

# Not tqdm.auto: its widgets need ipywidgets, and are gone when the notebook is opened again.
from tqdm import tqdm  # type: ignore[import-untyped]

from wordkin_trainer.keywords import in_keywords
from wordkin_trainer.stages import PlainLines, Stage, Stages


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
    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__()
        self._say = say

    def emit(self, record: logging.LogRecord) -> None:
        self._say(record.getMessage())


@contextlib.contextmanager
def shown(wanted: bool) -> Iterator[Stages]:
    """While progress is shown, what wordkin logs is shown with it, and not passed on to the program's handlers."""
    if in_notebook := type(sys.stdout).__module__.startswith("ipykernel"):
        # The library that fetches a teacher asks for widgets, which it will not use.
        warnings.filterwarnings("ignore", "IProgress not found")
    # A notebook paints standard error red. Under pythonw there is none.
    stream = sys.stdout if in_notebook else sys.stderr
    if not (wanted and stream):
        yield Stages(PlainLines(lambda text: None))
        return

    def say(text: str) -> None:
        # No file's name may steer the terminal.
        tqdm.write("".join(one if one.isprintable() else ascii(one)[1:-1] for one in in_keywords(text)), stream)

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
