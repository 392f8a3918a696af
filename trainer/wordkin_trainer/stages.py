"""Following a run's progress from stage to stage, for whatever shows it."""

import time
from collections.abc import Callable
from datetime import timedelta
from typing import Protocol

from wordkin.progress import Progress

_SECONDS_BETWEEN_LINES = 5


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
            parts.append(f"{now.words:,} {now.unit}")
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
