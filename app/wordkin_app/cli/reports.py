"""Describing the model that a command has made, and its held-out scores."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from wordkin.folder.manifest import Manifest
from wordkin.heads.classifier import LabelScores
from wordkin.kinds import summary
from wordkin_app.cli.output import say, say_table

_MOST_LABELS_SHOWN, _WEAKEST_SHOWN, _CONFUSIONS_SHOWN = 100, 20, 5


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
