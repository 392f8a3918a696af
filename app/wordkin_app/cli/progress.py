"""Showing a run's progress: bars on a terminal, plain lines anywhere else."""

import contextlib
import time
from collections.abc import Iterator
from datetime import timedelta

from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bars

from wordkin.progress import Progress, Report
from wordkin_app.cli.output import console, remark

_SECONDS_BETWEEN_LINES = 5


class _Stage:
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
            parts.append(f"{now.words:,} {now.unit}")
        if speed:
            parts.append(f"{speed:,.0f} {now.unit}/s")
        if now.loss is not None:
            parts.append(f"loss {now.loss:.3f}")
        if speed and now.total:
            parts.append(f"{timedelta(seconds=round((now.total - now.words) / speed))} left")
        return ", ".join(parts)


class _Display:
    """Draws a bar for each stage, or without `bars` prints a line every few seconds."""

    def __init__(self, bars: Bars | None) -> None:
        self._bars = bars
        self._stage: _Stage | None = None
        self._unsaid, self._said_at = False, time.monotonic()

    def __call__(self, progress: Progress) -> None:
        if self._stage is None or self._stage.latest.stage != progress.stage:
            self.flush()
            self._stage = _Stage(progress)
            if self._bars:
                self._bars.add_task(progress.stage, total=progress.total, details="")
        self._stage.advance(progress)
        self._unsaid = True
        if self._bars:
            self._bars.update(self._bars.task_ids[-1], completed=progress.words, details=self._stage.describe())
        elif time.monotonic() - self._said_at >= _SECONDS_BETWEEN_LINES:
            self.flush()

    def flush(self) -> None:
        if self._bars:
            for task in self._bars.task_ids:
                self._bars.update(task, total=1, completed=1)
        elif self._stage and self._unsaid:
            remark(f"{self._stage.latest.stage}: {self._stage.describe()}".removesuffix(": "))
        self._unsaid, self._said_at = False, time.monotonic()


@contextlib.contextmanager
def shown_progress() -> Iterator[Report]:
    columns = TextColumn("{task.description}"), BarColumn(16), TextColumn("{task.fields[details]}")
    with Bars(*columns, console=console) if console.is_terminal else contextlib.nullcontext() as bars:
        yield (report := _Display(bars))
        report.flush()
