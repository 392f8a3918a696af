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
from wordkin.kinds import describe

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

_CONTROL = regex.compile(r"[[\p{Cc}\p{Cs}]--\n]", regex.VERSION1)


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
