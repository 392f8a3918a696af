"""Writing to the terminal. Results go to standard output; progress and errors to standard error."""

import functools
import logging
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import orjson
import typer
from rich.cells import cell_len

from wordkin.support.progress import harmless

if TYPE_CHECKING:
    from rich.console import Console


@functools.cache
def _console() -> "Console":
    from rich.console import Console  # Slow to import, and a query seldom has a remark to make.

    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str = "") -> None:
    typer.echo(harmless(text))


def remark(text: str, style: str | None = None) -> None:
    _console().print(harmless(text), style=style)


def say_json(content: Any) -> None:
    typer.echo(orjson.dumps(content, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY).decode())


def say_table(rows: Iterable[Sequence[str]], numeric: bool = True) -> None:
    """Print padded columns, never cut or wrapped. If `numeric`, all but the first align right."""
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
