"""Showing a run's progress, and describing the model that it made."""

import contextlib
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from rich.progress import BarColumn, TaskID, TextColumn
from rich.progress import Progress as RichBars

from wordkin.folder.manifest import Manifest
from wordkin.heads.classifier import LabelScores
from wordkin.kinds import summary
from wordkin.support.progress import Report
from wordkin_app.cli.output import console, remark, say, say_table
from wordkin_trainer.progress import PlainLines, Stage, Stages

_MOST_LABELS_SHOWN, _WEAKEST_SHOWN, _CONFUSIONS_SHOWN = 100, 20, 5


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


def say_written(model: Manifest, folder: Path) -> None:
    say(f"Wrote {summary(model)} to {folder}.")
    say(f"Serve it with: wordkin serve {shlex.quote(str(folder))}")


def say_held_out(scores: Mapping[str, float]) -> None:
    figures = (
        f"{name} {value:{'.3f' if isinstance(value, float) and value <= 1 else ','}}" for name, value in scores.items()
    )
    say(f"Held out: {', '.join(figures)}.")


def say_label_scores(model: Manifest, folder: Path, in_full: bool = False) -> None:
    """A classifier's labels, from the best to the weakest, and its commonest confusions."""
    if (scores := LabelScores.of(model)) is None:
        return
    labels = sorted(scores.labels.items(), key=lambda item: (not item[1].support, -item[1].f1))
    if len(labels) > _MOST_LABELS_SHOWN and not in_full:
        command = shlex.join(["wordkin", "info", str(folder), "--labels"])
        say(f"The weakest of {len(labels):,} labels. For them all, run: {command}")
        labels = [(label, score) for label, score in labels if score.support][-_WEAKEST_SHOWN:]
    rows = [("Label", "Precision", "Recall", "F1", "Support")]
    for label, score in labels:
        precision, recall, f1 = (
            f"{n:.3f}" if score.support else "-" for n in (score.precision, score.recall, score.f1)
        )
        rows.append((label, precision, recall, f1, f"{score.support:,}"))
    say_table(rows)
    if confusions := scores.confusions[: None if in_full else _CONFUSIONS_SHOWN]:
        say()
        pairs = ((f"{one.label} taken for {one.taken_for}", f"{one.texts:,}") for one in confusions)
        say_table([("Commonest confusions", "Texts"), *pairs])
    say()
