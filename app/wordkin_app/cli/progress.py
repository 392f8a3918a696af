"""Showing a run's progress: bars on a terminal, plain lines anywhere else."""

import contextlib
from collections.abc import Iterator

from rich.progress import BarColumn, TaskID, TextColumn
from rich.progress import Progress as RichBars

from wordkin.progress import Report
from wordkin_app.cli.output import console, remark
from wordkin_trainer.stages import PlainLines, Stage, Stages


class _Bars:
    def __init__(self, bars: RichBars) -> None:
        self._bars, self._tasks = bars, dict[Stage, TaskID]()

    def draw(self, stage: Stage) -> None:
        if stage not in self._tasks:
            self._tasks[stage] = self._bars.add_task(stage.latest.stage, total=stage.latest.total, details="")
        self._bars.update(self._tasks[stage], completed=stage.latest.words, details=stage.describe())

    def finish(self, stage: Stage) -> None:
        self._bars.update(self._tasks[stage], total=1, completed=1)


@contextlib.contextmanager
def shown_progress() -> Iterator[Report]:
    columns = TextColumn("{task.description}"), BarColumn(16), TextColumn("{task.fields[details]}")
    with RichBars(*columns, console=console()) if console().is_terminal else contextlib.nullcontext() as bars:
        yield (report := Stages(_Bars(bars) if bars else PlainLines(remark)))
        report.finish()
