"""Writing to the terminal. Results go to standard output; progress and errors to standard error."""

import logging
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson
import regex
import typer
from rich.cells import cell_len
from rich.console import Console

from wordkin.folder.manifest import Manifest
from wordkin.heads.label_scores import LabelScores
from wordkin.kinds import describe

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

_CONTROL = regex.compile(r"[[\p{Cc}\p{Cs}]--\n]", regex.VERSION1)
_MOST_LABELS_SHOWN, _WEAKEST_SHOWN, _CONFUSIONS_SHOWN = 100, 20, 5


def harmless(text: str) -> str:
    """Escape control characters, so that no word or file name can steer the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str = "") -> None:
    typer.echo(harmless(text))


def remark(text: str, style: str | None = None) -> None:
    console.print(harmless(text), style=style)


def say_written(model: Manifest, folder: Path) -> None:
    say(f"Wrote {describe(model)['Vectors']} to {folder}.")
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


def say_json(content: Any) -> None:
    typer.echo(orjson.dumps(content, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY).decode())


def say_table(rows: Iterable[Sequence[str]], numeric: bool = True) -> None:
    """Columns padded to line up, and never cut or wrapped. If `numeric`, all but the first align right."""
    cells = [list(map(harmless, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = (gaps[i] + cell if i and numeric else cell + gaps[i] for i, cell in enumerate(row))
        say("  ".join(padded).rstrip())


class Remarks(logging.Handler):
    """Shows what the core and the trainer log."""

    def emit(self, record: logging.LogRecord) -> None:
        remark(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else None)
